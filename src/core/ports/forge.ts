export const hostedKinds = ["github", "gitea"] as const;

export type HostedKind = (typeof hostedKinds)[number];

/** A repository on a forge. `url` is the forge's web address without a trailing slash; `repo` is `owner/name`. */
export interface HostedRepo {
  kind: HostedKind;
  url: string;
  repo: string;
}

export interface Comment {
  author: string;
  body: string;
}

export interface Issue {
  title: string;
  body: string;
  url: string;
  author: string;
  open: boolean;
  /** All of them, oldest first. */
  comments: Comment[];
}

export interface Pull {
  number: number;
  url: string;
  state: "open" | "closed" | "merged";
  draft: boolean;
  branch: string;
  /** The full SHA of the branch's tip. */
  head: string;
  base: string;
  /** `unknown` while the forge is still working it out. */
  mergeable: "yes" | "conflict" | "unknown";
}

export interface Check {
  name: string;
  /** A required check that has not reported is `pending`. A result that we do not know is `failed`. */
  state: "passed" | "failed" | "pending";
  url: string | null;
  /** Whatever the forge can tell about the result: the job's log, or failing that its summary. */
  readLog(): Promise<string>;
}

export const mergeMethods = ["squash", "merge", "rebase"] as const;

export type MergeMethod = (typeof mergeMethods)[number];

export interface MergeRequest {
  /** The forge must refuse unless this is the head. */
  sha: string;
  /** Undefined takes the first of `mergeMethods` that the repository allows. */
  method: MergeMethod | undefined;
  title: string;
  body: string;
}

export type MergeOutcome =
  | { kind: "merged" }
  | { kind: "head_moved" }
  /** The same call may succeed in a moment. */
  | { kind: "not_ready" }
  | { kind: "blocked"; reason: string };

export interface PullText {
  title: string;
  body: string;
}

/**
 * One repository's pull requests. A method that cannot tell the truth throws a `Failure` with one of the codes
 * `forge_unreachable`, `forge_token_rejected`, `forge_not_found`, `forge_rate_limited` or `forge_error`.
 * Writes are never retried here: the caller reconciles first.
 */
export interface Forge {
  /** The newest pull request from this repository's own branch, in any state. */
  findPull(branch: string): Promise<Pull | undefined>;
  readPull(number: number): Promise<Pull>;
  createPull(pull: PullText & { branch: string; base: string }): Promise<void>;
  editPull(number: number, text: PullText): Promise<void>;
  closePull(number: number): Promise<void>;
  /** The latest result of every check on the head, from every page. Empty means that there truly are none. */
  readChecks(pull: Pull): Promise<Check[]>;
  /** Reviewers whose standing verdict is a request for changes. */
  changesRequestedBy(number: number): Promise<string[]>;
  merge(number: number, request: MergeRequest): Promise<MergeOutcome>;
}

/** A forge on a server, which also has accounts and issues. */
export interface HostedForge extends Forge {
  /** Confirms that the token may push to the repository. */
  verifyAccess(): Promise<void>;
  /** Refuses a number that belongs to a pull request, with the code `not_an_issue`. */
  readIssue(number: number): Promise<Issue>;
  /** False unless the forge confirms that the account may push. */
  canWrite(login: string): Promise<boolean>;
}
