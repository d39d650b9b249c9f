import { readFileSync } from "node:fs";
import { git, rawGit, tryGit } from "./git.js";

const closingWords = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)\b/gi;

export const accounts = ["owner", "reviewer", "stranger"];

let lastId = 1000;
export const nextId = () => ++lastId;

export const now = () => new Date().toISOString();

/**
 * A real bare repository, and what every forge keeps beside it. A subclass supplies `fullName`, `pullRefs`,
 * `nextNumber(isPull)`, `webUrlOf(item)` and `queueMethod`.
 */
export class FakeRepository {
  id = nextId();
  archived = false;
  /** Issues and pull requests. Only the latter have a `branch`. */
  items = [];
  /** The pull requests that are waiting in a merge queue, first in line first. */
  mergeQueue = [];
  /** Maps each branch to its SHA. */
  tips = new Map();
  onPush = () => {};
  #turns = Promise.resolve();

  constructor({ serverUrl, name, owner = "owner", directory, isPrivate }) {
    Object.assign(this, { serverUrl, name, owner, directory, visibility: isPrivate ? "private" : "public" });
  }

  async importFrom(source) {
    const options = [
      "--quiet",
      "--bare",
      "--no-hardlinks",
      "--template=",
      `--config=receive.hideRefs=${this.pullRefs}`,
    ];
    await git(source, "clone", ...options, ".", this.directory);
    this.defaultBranch = readFileSync(`${this.directory}/HEAD`, "utf8").trim().replace("ref: refs/heads/", "");
    await this.followBranches();
  }

  git = (...args) => git(this.directory, ...args);

  isNamed = (fullName) => fullName.toLowerCase() === this.fullName.toLowerCase();

  /** Pushes and API calls take turns, so each sees branches and pull requests that agree. */
  inTurn(work) {
    const result = this.#turns.then(work);
    this.#turns = result.catch(() => {});
    return result;
  }

  permissionOf(account) {
    return { owner: "admin", reviewer: "write" }[account] ?? (this.visibility === "private" ? "none" : "read");
  }

  mayPush = (account) => ["admin", "write"].includes(this.permissionOf(account));

  get pulls() {
    return this.items.filter((item) => item.branch);
  }

  get issues() {
    return this.items.filter((item) => !item.branch);
  }

  pull = (number) => this.pulls.find((item) => item.number === Number(number));
  issue = (number) => this.issues.find((item) => item.number === Number(number));

  addItem(fields) {
    const number = this.nextNumber(Boolean(fields.branch));
    const lists = { comments: [], labels: [], assignees: [], blockers: [] };
    const item = { id: nextId(), number, state: "open", updatedAt: now(), ...lists, ...fields };
    this.items.push(item);
    return item;
  }

  change = (item, fields) => Object.assign(item, fields, { updatedAt: now() });

  addComment(item, fields) {
    const comment = { id: nextId(), createdAt: now(), ...fields };
    this.change(item, { comments: [...item.comments, comment] });
    return comment;
  }

  /** With a `forkId`, the branch is a fork's copy of ours as it is now. */
  async addPull(fields) {
    const pull = this.addItem({ reviews: [], reviewers: [], events: [], draft: false, ...fields });
    await this.#follow(pull);
    return pull;
  }

  /** From another repository on the same server. */
  async addForkPull(fork, fields) {
    await this.git("fetch", "--quiet", fork.directory, fields.branch);
    return this.addPull({ ...fields, forkId: fork.id, head: fork.tips.get(fields.branch) });
  }

  hasOpenPull = (branch, base) =>
    this.pulls.some((pull) => pull.state === "open" && pull.branch === branch && pull.base === base && !pull.forkId);

  contains = async (tip, sha) => (await tryGit(this.directory, "merge-base", "--is-ancestor", sha, tip)) !== undefined;

  /** Brings pull requests up to date with the branches, and returns the branches that moved. */
  async followBranches() {
    const before = this.tips;
    const lines = await this.git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads");
    this.tips = new Map(lines.split("\n").map((line) => line.split(" ")));
    for (const pull of this.pulls) if (pull.state === "open") await this.#follow(pull);
    return [...this.tips]
      .filter(([branch, sha]) => before.get(branch) !== sha)
      .map(([branch, sha]) => ({ branch, sha }));
  }

  async #follow(pull) {
    const [head, baseSha] = [(pull.forkId && pull.head) || this.tips.get(pull.branch), this.tips.get(pull.base)];
    if (head !== pull.head) this.dequeue(pull);
    if (!head || !baseSha) pull.state = "closed";
    else if (head !== pull.head || baseSha !== pull.baseSha) {
      if (head !== pull.head) this.change(pull, { head });
      Object.assign(pull, { baseSha, mergeable: null });
      await this.git("update-ref", `${this.pullRefs}/${pull.number}/head`, head);
      if (await this.contains(baseSha, head)) this.#recordMerge(pull, baseSha, "");
    }
  }

  enqueue(pull) {
    this.mergeQueue.push(pull);
    pull.events.push({ id: nextId(), queued: true });
  }

  dequeue(pull) {
    if (this.mergeQueue.includes(pull)) pull.events.push({ id: nextId(), queued: false });
    this.mergeQueue = this.mergeQueue.filter((each) => each !== pull);
  }

  /** Merges whatever is queued, in order. One that conflicts is ejected. */
  async processQueue() {
    for (const pull of this.mergeQueue) {
      this.dequeue(pull);
      if (pull.state === "open") await this.merge(pull, this.queueMethod(pull), pull.title);
    }
  }

  /** The tree that merging would give. Undefined for a conflict. */
  mergedTree = (pull) => tryGit(this.directory, "merge-tree", "--write-tree", pull.baseSha, pull.head);

  /** Returns the base's new tip, or undefined for a conflict. */
  async merge(pull, method, message) {
    const commit = await this.commitFor(pull, method, message);
    if (!commit) return undefined;
    await this.git("update-ref", `refs/heads/${pull.base}`, commit, pull.baseSha);
    this.#recordMerge(pull, commit, await this.git("log", "--format=%B", `${pull.baseSha}..${commit}`));
    await this.followBranches();
    return commit;
  }

  /** Beside the usual three methods there are GitLab's "fast-forward", and its "squash, then merge". */
  async commitFor(pull, method, message) {
    if (method === "fast-forward") return pull.head;
    if (method === "rebase") return this.#rebase(pull);
    const tree = await this.mergedTree(pull);
    if (!tree) return undefined;
    const commit = async (...parents) => {
      const args = ["commit-tree", tree, ...parents.flatMap((sha) => ["-p", sha])];
      return (await rawGit(this.directory, args, { input: message })).toString().trim();
    };
    if (method === "squash") return commit(pull.baseSha);
    return commit(pull.baseSha, method === "merge" ? pull.head : await commit(pull.baseSha));
  }

  async #rebase(pull) {
    const worktree = `${this.directory}.rebase`;
    await this.git("worktree", "add", "--quiet", "--detach", worktree, pull.head);
    const rebased = await tryGit(worktree, "rebase", "--quiet", "--force-rebase", pull.baseSha);
    const commit = rebased === undefined ? undefined : await git(worktree, "rev-parse", "HEAD");
    await this.git("worktree", "remove", "--force", worktree);
    return commit;
  }

  #recordMerge(pull, mergeCommit, messages) {
    this.change(pull, { state: "closed", mergeCommit, mergeable: null });
    if (pull.base !== this.defaultBranch) return;
    for (const [, number] of `${pull.body}\n${messages}`.matchAll(closingWords)) {
      const issue = this.issue(number);
      if (issue) this.change(issue, { state: "closed" });
    }
  }
}
