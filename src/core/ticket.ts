import type { Comment, PullText } from "./ports/forge.js";
import type { AgentChoice } from "./runner-spec.js";

export interface TicketText {
  body: string;
  /** Null for a file, which is the user's own. */
  author: string | null;
  /** The author cannot push to the repository, so the title and body may be hostile. */
  fromStranger: boolean;
  /** Only those by people who can push. */
  comments: Pick<Comment, "author" | "body">[];
}

/** The user's own words, or words that they have approved. */
export const ownText = (body: string): TicketText => ({ body, author: null, fromStranger: false, comments: [] });

export interface Terms {
  /** `build` follows an easy verdict, and `reply` a person's choice to send the drafted one. */
  stage: "triage" | "build" | "wait" | "reply";
  usdPerIssue: number;
  usdPerDay: number;
  mayOpenDraft: boolean;
}

/** Flags that stay with a ticket from one `t3 deliver` to the next. */
export interface TicketOptions {
  agent?: AgentChoice | undefined;
  checks?: string[] | undefined;
  until?: "plan" | "pr" | undefined;
  /** The repositories that a person chose. */
  repos?: string[] | undefined;
  /** In place of the overlay's branch pattern, and of the base of the ticket's own repository. */
  branch?: string | undefined;
  base?: string | undefined;
  /** The maintainer's terms, which hold until a person accepts its work. */
  unaccepted?: Terms | undefined;
  /** Its pull requests open as drafts. */
  draft?: boolean | undefined;
  /** It began as somebody's pull request, which t3 never closes. */
  adopted?: boolean | undefined;
  /** It only holds the reviews of somebody else's pull request. */
  reviewOnly?: boolean | undefined;
  /** It is one run of the scheduled job of this name, which is its only step. */
  job?: string | undefined;
}

/** What the implementer, or a person, has written for the pull request. A person's words are used exactly as they are. */
export interface PullWords {
  title?: string | undefined;
  summary?: string | undefined;
  byPerson?: Partial<PullText> | undefined;
}

export interface Feedback {
  source:
    | "checks"
    | "review"
    | "ci"
    | "reviewer"
    | "gate"
    | "hook"
    | "leak"
    | "conflict"
    | "person"
    | "no_change"
    | "lost"
    | "retriage";
  text: string;
  /** The heads that it is about. Once they have moved, somebody has acted on it. */
  heads: string;
}

/** What t3's own commands left in a worktree, which is neither committed nor a reason to keep it. */
export interface Footprint {
  /** Untracked and ignored paths. A directory ends in a slash. */
  paths: string[];
  /** When things ran there. A file that changed at any other time is somebody's work. */
  periods: [start: number, end: number, by: "command" | "agent" | "service"][];
  /** The hash of each file that t3 copied or wrote itself. */
  written: Record<string, string>;
  /** Files among `paths` that somebody has since edited. */
  edited: string[];
  /** A command that is running, or that t3 died during: the paths from before it, and when it was last seen. */
  unfinished?: { before: string[]; start: number; end: number } | undefined;
}

export const noFootprint = (): Footprint => ({ paths: [], periods: [], written: {}, edited: [] });
