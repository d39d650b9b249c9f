import type { ResponseCache } from "./rate-limits.js";

// Times are in milliseconds since the epoch. Logins are matched without regard to case.

export const hostedKinds = ["github", "gitlab", "gitea"] as const;

export type HostedKind = (typeof hostedKinds)[number];

/** A repository on a forge. `url` is the forge's web address without a trailing slash; `repo` is its whole path. */
export interface HostedRepo {
  kind: HostedKind;
  url: string;
  repo: string;
}

export interface Comment {
  id: number;
  author: string;
  body: string;
  createdAt: number;
  isBot: boolean;
}

export interface IssueSummary {
  number: number;
  title: string;
  body: string;
  url: string;
  author: string;
  open: boolean;
  labels: string[];
  assignees: string[];
  updatedAt: number;
}

export interface Issue extends IssueSummary {
  /** All of them, oldest first. */
  comments: Comment[];
}

/** It may be in another repository, so its `url` is what identifies it. */
export type Blocker = Pick<IssueSummary, "number" | "title" | "url">;

/** GitLab numbers its issues and its merge requests separately. */
export interface Target {
  kind: "issue" | "pull";
  number: number;
}

export interface Pull extends PullText {
  number: number;
  url: string;
  /** Absent on the local forge, where everything is the user's own. */
  author?: string;
  queued?: boolean;
  state: "open" | "closed" | "merged";
  draft: boolean;
  branch: string;
  /** The full SHA of the branch's tip. */
  head: string;
  base: string;
  /** `unknown` while the forge is still working it out. */
  mergeable: "yes" | "conflict" | "unknown";
}

export interface HostedPull extends Pull {
  /** Without the prefix that marks a draft on some forges. */
  title: string;
  body: string;
  author: string;
  /** Then `branch` names a branch of somebody else's repository. */
  fromFork: boolean;
  /** The ref of this repository that holds the head, even a fork's. */
  headRef: string;
  /** In the forge's merge queue or train now. One that was ejected is open and not queued. */
  queued: boolean;
}

export interface PullSummary extends Pick<
  HostedPull,
  "number" | "url" | "title" | "author" | "branch" | "head" | "base" | "draft" | "fromFork"
> {
  updatedAt: number;
}

export type ReviewVerdict = "approve" | "changes" | "comment";

export interface InlineComment {
  path: string;
  /** Null for a comment on a whole file. */
  line: number | null;
  body: string;
}

/** It names no commit, because GitHub can move an approval to a later one. */
export interface Review {
  id: number;
  author: string;
  verdict: ReviewVerdict;
  body: string;
  comments: InlineComment[];
  createdAt: number;
  /** The forge has set it aside. GitHub forgets the verdict of such a review, so there it is "comment". */
  dismissed: boolean;
}

export interface NewReview {
  /** The commit that was reviewed. */
  sha: string;
  verdict: ReviewVerdict;
  body: string;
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
  /** In the base's merge queue, pinned to the SHA. It has not merged, and may yet be ejected. */
  | { kind: "queued" }
  | { kind: "head_moved" }
  /** The same call may succeed in a moment. */
  | { kind: "not_ready" }
  | { kind: "blocked"; reason: string };

export interface PullText {
  title: string;
  body: string;
}

export interface NewPull extends PullText {
  branch: string;
  base: string;
}

export interface ForgeOptions {
  /** By default, the client's own memory. */
  cache?: ResponseCache | undefined;
  /** The fraction of the quota to leave for the user: the client throws `RateLimited` rather than spend it. */
  reserve?: number | undefined;
}

/**
 * One repository's pull requests. A method that cannot tell the truth throws a `Failure` with one of the codes
 * `forge_unreachable`, `forge_token_rejected`, `forge_not_found`, `forge_rate_limited` or `forge_error`.
 * Writes are never retried here: the caller reconciles first.
 */
export interface Forge {
  /**
   * The newest pull request from this repository's own branch, in any state. Given the `base` that it would have, a
   * forge that cannot search by branch may overlook an old one into another base, rather than read them all.
   */
  findPull(branch: string, base?: string): Promise<Pull | undefined>;
  readPull(number: number): Promise<Pull>;
  createPull(pull: NewPull): Promise<void>;
  editPull(number: number, text: PullText): Promise<void>;
  closePull(number: number): Promise<void>;
  /** The latest result of every check on the head, from every page. Empty means that there truly are none. */
  readChecks(pull: Pull): Promise<Check[]>;
  /** Reviewers whose standing verdict is a request for changes. */
  changesRequestedBy(number: number): Promise<string[]>;
  merge(number: number, request: MergeRequest): Promise<MergeOutcome>;
}

/** A forge on a server, which also has accounts, issues and reviews. */
export interface HostedForge extends Forge {
  /** Confirms that the token may push to the repository. */
  verifyAccess(): Promise<void>;
  /** The login of the token's account. */
  whoami(): Promise<string>;
  /** False unless the forge confirms that the account may push. */
  canWrite(login: string): Promise<boolean>;
  /** An internal repository, which anyone who is signed in can read, counts as public. */
  visibility(): Promise<"public" | "private" | "unknown">;
  /** True unless the forge confirms that the branch exists and has no protection. */
  isProtected(branch: string): Promise<boolean>;

  /** Refuses a number that belongs to a pull request, with the code `not_an_issue`. */
  readIssue(number: number): Promise<Issue>;
  /** Gives the issue as `readIssue` will. */
  createIssue(issue: PullText): Promise<IssueSummary>;
  closeIssue(number: number): Promise<void>;
  /** The open issues, newest first. Given `changedSince`, it is those changed since then, open or closed. */
  listIssues(filter?: {
    assignee?: string | undefined;
    label?: string | undefined;
    changedSince?: number | undefined;
  }): Promise<IssueSummary[]>;
  /** The open issues that this one depends on. Empty where the forge has no dependencies. */
  blockedBy(number: number): Promise<Blocker[]>;

  findPull(branch: string, base?: string): Promise<HostedPull | undefined>;
  readPull(number: number): Promise<HostedPull>;
  /** The open pull requests, newest first. On Gitea and GitLab, a request for review outlasts the review. */
  listPulls(filter?: { author?: string | undefined; reviewRequested?: string | undefined }): Promise<PullSummary[]>;
  /** `fork` names the fork of this repository that has the branch, if this one does not. */
  createPull(pull: NewPull & { draft?: boolean | undefined; fork?: string }): Promise<void>;
  /** Ends a draft. `editPull` never does. */
  markReady(number: number): Promise<void>;
  /** Takes a pull request that is `queued` out of its queue. */
  dequeue(number: number): Promise<void>;

  /** The conversation, oldest first, without reviews or the forge's own notes. */
  listComments(target: Target): Promise<Comment[]>;
  /** Gives the comment as `listComments` will. A forge may trim it, and one that is too long loses its middle. */
  postComment(target: Target, body: string): Promise<Comment>;
  /** Fails, with the code `label_not_changed`, if the forge accepts the call and drops a label. */
  addLabels(target: Target, labels: string[]): Promise<void>;
  /** Fails likewise if the label stays. One that is not there is no error. */
  removeLabel(target: Target, label: string): Promise<void>;

  /** The submitted reviews, oldest first. On GitLab each inline comment is one, and a summary is a plain comment. */
  listReviews(number: number): Promise<Review[]>;
  /** Refuses, with the code `head_moved`, unless `sha` is the head. Gives the review's id. */
  postReview(number: number, review: NewReview): Promise<number>;
}

export type IssueMethods = Pick<
  HostedForge,
  | "createIssue"
  | "closeIssue"
  | "readIssue"
  | "listIssues"
  | "blockedBy"
  | "listComments"
  | "postComment"
  | "addLabels"
  | "removeLabel"
>;
