import { hash } from "node:crypto";

const BASE = "main";

/** Commits in memory. Each has its parents and its whole tree, which maps a file to its content. */
function createCommits() {
  const commits = new Map();
  const treeOf = (sha) => commits.get(sha).tree;
  const contains = (tip, sha) => commits.get(tip).ancestors.includes(sha);
  const mergeBase = (one, other) => commits.get(one).ancestors.find((sha) => contains(other, sha));

  function add(parents, tree, more) {
    const sha = hash("sha1", String(commits.size));
    const older = [...new Set(parents.flatMap((parent) => commits.get(parent).ancestors))];
    const ancestors = [sha, ...older.sort((a, b) => commits.get(b).serial - commits.get(a).serial)];
    commits.set(sha, { parents, tree, ancestors, serial: commits.size, ...more });
    return sha;
  }

  /** Undefined when both sides have changed a file. */
  function mergedTree(one, other) {
    const [old, ours, theirs] = [mergeBase(one, other), one, other].map(treeOf);
    const files = Object.keys(old);
    if (files.some((file) => new Set([old[file], ours[file], theirs[file]]).size === 3)) return undefined;
    return Object.fromEntries(files.map((file) => [file, ours[file] === old[file] ? theirs[file] : ours[file]]));
  }

  const edit = (parent, file) => add([parent], { ...treeOf(parent), [file]: commits.size });
  return { get: (sha) => commits.get(sha), treeOf, contains, mergeBase, mergedTree, add, edit };
}

/**
 * One ticket's git and forge in memory, with the truth about them that the product has to find out. The forge protects
 * nothing: it merges whatever is asked of it, provided only that the SHA is the head.
 */
export function createSimulation(branch) {
  const commits = createCommits();
  const root = commits.add([], { mine: 0, theirs: 0, other: 0 });
  const start = commits.edit(root, "other");
  const truth = {
    start,
    /** The worktree's head, the commit that it is in the middle of merging, and whether its files have been edited. */
    local: commits.edit(start, "mine"),
    merging: undefined,
    edited: false,
    /** The heads that the worktree was put back from. */
    replaced: [],
    /** The forge's branches, and the base as it was last fetched. */
    tips: { [BASE]: start },
    fetchedBase: start,
    pull: undefined,
    ci: new Map(),
    changesRequested: false,
    /** What the next review, CI run, merge of the base and request to merge will do. */
    next: {},
    /** Each commit that passed the checks, and each that a review approved, with the base that it was compared to. */
    tested: new Set(),
    reviewed: new Map(),
    /** Whether the user wants to be asked, and what they said of each commit that they were shown. */
    needsApproval: true,
    decisions: [],
    /** The state of everything at the moment of the merge. */
    merged: undefined,
  };

  function take(name) {
    const planned = truth.next[name];
    truth.next[name] = undefined;
    return planned;
  }

  function moveBranch(sha) {
    truth.tips[branch] = sha;
    if (!truth.ci.has(sha)) truth.ci.set(sha, take("ci") ?? "passed");
  }

  const repository = {
    resolve: async (ref) => (ref.endsWith("^{tree}") ? JSON.stringify(commits.treeOf(ref.slice(0, 40))) : undefined),
    isAncestor: async (ancestor, descendant) => commits.contains(descendant, ancestor),
    mergeBase: async (one, other) => commits.mergeBase(one, other.startsWith("refs/") ? truth.fetchedBase : other),
    mergeTree: async (one, other) => JSON.stringify(commits.mergedTree(one, other)),
    diff: async (from, to) => `from ${from} to ${to}`,
    changedFiles: async (from, to) =>
      Object.keys(commits.treeOf(to)).filter((file) => commits.treeOf(from)[file] !== commits.treeOf(to)[file]),
    branches: async () => ({ tips: new Map(Object.entries(truth.tips)), default: BASE }),
    branchOnceHad: async (_branch, sha) => [truth.local, ...truth.replaced].some((tip) => commits.contains(tip, sha)),
    readCommits: async () => [],
    createRef: async () => {},
    async fetch(_remote, name) {
      if (name === BASE) truth.fetchedBase = truth.tips[BASE];
      return truth.tips[name];
    },
    async push(_remote, _branch, sha) {
      const isForward = !truth.tips[branch] || commits.contains(sha, truth.tips[branch]);
      if (isForward) moveBranch(sha);
      return isForward;
    },
  };

  const worktree = {
    status: async () => ({
      branch,
      head: truth.local,
      merging: Boolean(truth.merging),
      changed: truth.edited ? ["mine"] : [],
      untracked: [],
      ignored: [],
    }),
    stage: async () => {},
    conflictMarkers: async () => [],
    wasCommittedHere: () => false,
    draft: async () => truth.local,
    snapshot: async () => truth.local,
    async restore(_branch, sha) {
      truth.replaced.push(truth.local);
      truth.local = sha;
    },
    async commit() {
      const { local, merging } = truth;
      const edited = commits.edit(local, "mine");
      truth.local = merging ? commits.add([local, merging], commits.treeOf(edited)) : edited;
      Object.assign(truth, { merging: undefined, edited: false });
      return truth.local;
    },
    async merge(sha) {
      const tree = commits.mergedTree(truth.local, sha);
      if (commits.contains(sha, truth.local)) truth.local = sha;
      else if (!tree) truth.merging = sha;
      else if (!commits.contains(truth.local, sha)) {
        // A merge driver can slip anything in.
        const isExact = !take("driver");
        const isCatchUp = isExact && sha === truth.tips[BASE];
        truth.local = commits.add([truth.local, sha], isExact ? tree : { ...tree, mine: `${truth.local} and more` }, {
          isCatchUp,
        });
      }
      return Boolean(tree);
    },
  };

  async function readPull() {
    const head = truth.tips[branch];
    const mergeable = commits.mergedTree(head, truth.tips[BASE]) ? "yes" : "conflict";
    return { number: 1, url: "pull/1", author: "owner", branch, head, mergeable, ...truth.pull };
  }

  const forge = {
    readPull,
    findPull: async () => truth.pull && readPull(),
    createPull: async ({ title, body }) => void (truth.pull = { title, body, state: "open", draft: false, base: BASE }),
    editPull: async (_number, text) => void Object.assign(truth.pull, text),
    visibility: async () => "private",
    listReviews: async () => [],
    listComments: async () => [],
    changesRequestedBy: async () => (truth.changesRequested ? ["reviewer"] : []),
    async readChecks({ head }) {
      const state = truth.ci.get(head);
      return state === "none" ? [] : [{ name: "ci", state, url: null, readLog: async () => "" }];
    },
    async merge(_number, { sha }) {
      if (take("race")) moveBranch(commits.edit(truth.tips[branch], "theirs"));
      const head = truth.tips[branch];
      if (sha && sha !== head) return { kind: "head_moved" };
      const { pull, changesRequested, tips, ci } = truth;
      truth.merged = { ...pull, head, changesRequested, baseTip: tips[BASE], ci: ci.get(head) };
      pull.state = "merged";
      return { kind: "merged" };
    },
  };

  async function runCheck() {
    truth.tested.add(truth.local);
    return { code: 0, log: "" };
  }

  async function runAgent({ phase, prompt }) {
    if (phase === "code") {
      truth.edited = true;
      return { kind: "finished", result: { summary: "Edited it." } };
    }
    const [, from, to] = /```diff\nfrom (\w+) to (\w+)/.exec(prompt);
    const verdict = take("rejection") ? "changes" : "approve";
    if (verdict === "approve") truth.reviewed.set(to, from);
    return { kind: "finished", result: { verdict, findings: [] } };
  }

  return { truth, commits, moveBranch, repository, worktree, forge, runCheck, runAgent };
}
