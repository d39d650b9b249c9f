import { git, rawGit, tryGit } from "./git.js";

const closingWords = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)\b/gi;

let lastId = 1000;
export const nextId = () => ++lastId;

/** The state of one repository of the fake: a real bare repository, and everything that GitHub keeps beside it. */
export class Repository {
  id = nextId();
  archived = false;
  mergeMethods = ["squash", "merge", "rebase"];
  /** Issues and pull requests, which share one run of numbers. */
  items = [];
  checkRuns = [];
  workflowRuns = [];
  statuses = [];
  /** Each maps a branch to its required checks, as `{ context, app }`. */
  protections = new Map();
  rulesets = new Map();
  /** Maps each branch to its SHA. */
  tips = new Map();
  onPush = () => {};
  #queue = Promise.resolve();

  constructor({ serverUrl, name, directory, isPrivate }) {
    Object.assign(this, { serverUrl, name, directory, isPrivate, fullName: `owner/${name}` });
  }

  async importFrom(source) {
    await git(source, "clone", "--quiet", "--bare", "--no-hardlinks", ".", this.directory);
    await this.git("config", "receive.hideRefs", "refs/pull");
    this.defaultBranch = await this.git("branch", "--show-current");
    await this.followBranches();
  }

  git = (...args) => git(this.directory, ...args);

  /** Pushes and API calls take turns, so each sees branches and pull requests that agree. */
  inTurn(work) {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  permissionOf(account) {
    return { owner: "admin", reviewer: "write" }[account] ?? (this.isPrivate ? "none" : "read");
  }

  mayPush = (account) => ["admin", "write"].includes(this.permissionOf(account));

  get pulls() {
    return this.items.filter((item) => item.branch);
  }

  item = (number) => this.items[number - 1];

  addItem(fields) {
    const item = { id: nextId(), number: this.items.length + 1, state: "open", comments: [], ...fields };
    this.items.push(item);
    return item;
  }

  async addPull(fields) {
    const pull = this.addItem({ reviews: [], draft: false, ...fields });
    await this.#follow(pull);
    return pull;
  }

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
    const [head, baseSha] = [this.tips.get(pull.branch), this.tips.get(pull.base)];
    if (!head || !baseSha) pull.state = "closed";
    else if (head !== pull.head || baseSha !== pull.baseSha) {
      Object.assign(pull, { head, baseSha, mergeable: null });
      await this.git("update-ref", `refs/pull/${pull.number}/head`, head);
      if (await this.contains(baseSha, head)) this.#recordMerge(pull, baseSha, "");
    }
  }

  /** The tree that merging would give. Undefined for a conflict. */
  mergedTree = (pull) => tryGit(this.directory, "merge-tree", "--write-tree", pull.baseSha, pull.head);

  /** Returns the base's new tip, or undefined for a conflict. */
  async merge(pull, method, message) {
    const commit = await (method === "rebase" ? this.#rebase(pull) : this.#commitMerge(pull, method, message));
    if (!commit) return undefined;
    await this.git("update-ref", `refs/heads/${pull.base}`, commit, pull.baseSha);
    this.#recordMerge(pull, commit, await this.git("log", "--format=%B", `${pull.baseSha}..${commit}`));
    await this.followBranches();
    return commit;
  }

  async #commitMerge(pull, method, message) {
    const tree = await this.mergedTree(pull);
    if (!tree) return undefined;
    const parents = (method === "merge" ? [pull.baseSha, pull.head] : [pull.baseSha]).flatMap((sha) => ["-p", sha]);
    return (await rawGit(this.directory, ["commit-tree", tree, ...parents], { input: message })).toString().trim();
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
    Object.assign(pull, { state: "closed", mergeCommit, mergeable: null });
    if (pull.base !== this.defaultBranch) return;
    for (const [, number] of `${pull.body}\n${messages}`.matchAll(closingWords)) {
      const issue = this.item(number);
      if (issue) issue.state = "closed";
    }
  }

  /** Like GitHub's `filter=latest`, this keeps the newest of each name within a suite, and no further. */
  latestCheckRuns(sha) {
    const runs = this.checkRuns.filter((run) => run.sha === sha);
    return [...new Map(runs.map((run) => [`${run.suite} ${run.name}`, run])).values()].reverse();
  }

  latestStatuses(sha) {
    const statuses = this.statuses.filter((status) => status.sha === sha);
    return [...new Map(statuses.map((status) => [status.context, status])).values()];
  }

  /** The first required check that stands in a merge's way. */
  unmetRequirement({ base, head }) {
    return [...(this.protections.get(base) ?? []), ...(this.rulesets.get(base) ?? [])].find(({ context, app }) => {
      const run = this.latestCheckRuns(head).find((each) => each.name === context && (!app || each.app.id === app));
      const status = this.latestStatuses(head).find((each) => each.context === context);
      const results = [run && run.conclusion, status?.state].filter((result) => result !== undefined);
      return results.length === 0 || results.some((result) => !["success", "neutral", "skipped"].includes(result));
    });
  }
}
