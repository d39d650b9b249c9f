export interface Remote {
  name: string;
  /** For an HTTP remote. Git gets the token through its environment, and offers it to that origin alone. */
  credential?: { origin: string; token: string } | undefined;
}

/** None of these runs a git hook. Hooks are project code, so workflows run them with an agent's environment. */
export interface Git {
  version(): Promise<string>;
  /** The main checkout of the repository that holds a directory. */
  findRoot(directory: string): Promise<string | undefined>;
  /** Makes a repository whose first commit holds the directory's files. `author` becomes its own identity. */
  create(directory: string, author?: { name: string; email: string }): Promise<void>;
  /** The checkout that holds a directory. */
  describeCheckout(
    directory: string,
  ): Promise<{ top: string; gitDirectory: string; branch: string | undefined } | undefined>;
  /** The same git, whose commits are made in this name. */
  as(identity: { name: string; email: string }): Git;
  repository(path: string): GitRepository;
  /** The git directory is named because an agent could rewrite the worktree's `.git` file. */
  worktree(path: string, gitDirectory: string): GitWorktree;
}

export interface GitConfig {
  /** URLs by remote name, as they are written, without `insteadOf`. */
  remotes: ReadonlyMap<string, string>;
  hooksPath: string | undefined;
  /** Where the hooks are when `hooksPath` does not say. */
  defaultHooks: string;
  hasIdentity: boolean;
}

export interface FileAdditions {
  path: string;
  isNew: boolean;
  /** The added lines, and the number that each has in the file. */
  text: string;
  lines: number[];
}

/** All that a commit makes public. `people` are its author and its committer. */
export interface CommitContents {
  sha: string;
  people: { name: string; email: string }[];
  message: string;
  /** A large file comes in several parts. */
  files(): AsyncIterable<FileAdditions>;
}

export interface GitRepository {
  config(): Promise<GitConfig>;
  /** The full SHA that a ref names. */
  resolve(ref: string): Promise<string | undefined>;
  /** Local branches, or a remote's, with the default among them. */
  branches(remote?: Remote): Promise<{ tips: ReadonlyMap<string, string>; default: string | undefined }>;
  /** Updates the remote-tracking branch and returns its tip. Undefined when the remote has no such branch. */
  fetch(remote: Remote, branch: string): Promise<string | undefined>;
  /** Fetches the commits of any ref, and gives them no name here. */
  fetchCommits(remote: Remote, ref: string): Promise<void>;
  /** False when the remote branch has commits that `sha` lacks. With a `lease`, false unless it is at that commit. */
  push(remote: Remote, branch: string, sha: string, lease?: string): Promise<boolean>;
  /** Throws if the remote cannot be reached, or would not let this user push. */
  rehearsePush(remote: Remote, branch: string, sha: string): Promise<void>;
  /** The commits up to `sha`, less those that the `known` revisions reach. */
  readCommits(sha: string, known: readonly string[]): Promise<CommitContents[]>;
  /** Without submodules, and from the repository's path down. */
  trackedFiles(): Promise<string[]>;
  /** Whether a commit is in the branch now, or was at some time that git remembers. */
  branchOnceHad(branch: string, sha: string): Promise<boolean>;
  /** The directory in which a branch is checked out, or is being rebased. */
  checkoutOf(branch: string): Promise<string | undefined>;
  /** Checks out a commit that may be hostile, leaving its submodules alone. Returns the git directory. */
  addReadingWorktree(path: string, sha: string): Promise<string>;
  /** Deletes a branch, here or on a remote, only while its tip is `sha`. */
  deleteBranch(branch: string, sha: string, remote?: Remote): Promise<void>;
  /** A worktree that has the branch checked out follows it. */
  renameBranch(from: string, to: string): Promise<void>;
  /** Fast-forwards a branch, and the checkout that has it if there is one. Fails rather than overwrite an edit. */
  advanceBranch(branch: string, from: string, to: string): Promise<void>;
  /** Checks out `branch`, creating it at `start` if it is new, or else `start` alone. `isFresh` means at `start`. */
  addWorktree(path: string, start: string, branch?: string): Promise<{ gitDirectory: string; isFresh: boolean }>;
  /** Fills a worktree that `addWorktree` left empty. This is the slow part, and needs no turn at the repository. */
  populate(path: string): Promise<void>;
  /** Deletes everything in it. Decide what would be lost first. */
  removeWorktree(path: string): Promise<void>;
  /** False, too, when either commit is unknown here. */
  isAncestor(ancestor: string, descendant: string): Promise<boolean>;
  mergeBase(one: string, other: string): Promise<string | undefined>;
  /** The tree that merging the two gives. Undefined when they conflict. */
  mergeTree(one: string, other: string): Promise<string | undefined>;
  commitTree(tree: string, parents: readonly string[], message: string): Promise<string>;
  changedFiles(from: string, to: string, globs?: readonly string[]): Promise<string[]>;
  diff(from: string, to: string, options?: { without?: readonly string[] }): Promise<string>;
  /** Files in the main checkout that git does not track, and that match a glob or a line of `.worktreeinclude`. */
  untrackedMatching(globs: readonly string[]): Promise<string[]>;
  /** The names of refs under a prefix, and of stashes that were made on a branch. */
  refsUnder(prefix: string): Promise<string[]>;
  stashesOn(branch: string): Promise<string[]>;
  createRef(ref: string, sha: string): Promise<void>;
  /** Empty when the commit has no such file. */
  readFile(sha: string, path: string): Promise<string>;
}

export interface WorktreeStatus {
  head: string;
  /** Undefined when the head is detached. */
  branch: string | undefined;
  /** A merge has stopped for its conflicts to be resolved. */
  merging: boolean;
  /** Git has unmerged files, as a cherry-pick or a stash can leave too. */
  hasConflicts: boolean;
  /** Tracked files that differ from the head. */
  changed: string[];
  /** One entry a file, except that a nested repository is one entry, ending in a slash. */
  untracked: string[];
  /** An ignored directory is one entry, ending in a slash. */
  ignored: string[];
}

export interface GitWorktree {
  status(): Promise<WorktreeStatus>;
  /** Stages exactly these paths, whether added, changed or deleted. */
  stage(paths: readonly string[]): Promise<void>;
  /** Tracked files in which a conflict is still marked. */
  conflictMarkers(): Promise<string[]>;
  /** Commits what is staged and returns the new head. */
  commit(message: string): Promise<string>;
  /** The commit that staging these paths and committing would make. Neither the head nor the index changes. */
  draft(paths: readonly string[], message: string): Promise<string>;
  /** False when it stopped at a conflict, which it leaves in the files. */
  merge(sha: string, message: string): Promise<boolean>;
  /** Brings along the submodules that a merge has left as `since` had them, if `.gitmodules` is as in `trusted`. */
  followSubmodules(since: string, trusted: string): Promise<void>;
  /** A commit on top of the head that holds these paths as they are now. Neither the head nor the index changes. */
  snapshot(paths: readonly string[], message: string, moreParents?: readonly string[]): Promise<string>;
  /** Puts the branch and its files at `sha`, and deletes the untracked paths given. Take a snapshot first. */
  restore(branch: string, sha: string, untracked: readonly string[]): Promise<void>;
  isIgnored(path: string): Promise<boolean>;
  isTracked(path: string): Promise<boolean>;
  wasCommittedHere(sha: string): boolean;
  /** Commits made here on no branch and then left, which only this worktree's log remembers. */
  abandonedCommits(): Promise<string[]>;
  /** Tracked files whose edits `--skip-worktree` or `--assume-unchanged` keeps out of the status. */
  hiddenEdits(): Promise<string[]>;
  /** Submodules with files, stashes or commits that their remotes do not have. */
  unpublishedSubmodules(): Promise<string[]>;
}
