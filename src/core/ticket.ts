import type { Comment } from "./ports/forge.js";
import type { AgentChoice } from "./runner-spec.js";

export interface TicketText {
  body: string;
  /** Null for a file, which is the user's own. */
  author: string | null;
  /** The author cannot push to the repository, so the title and body may be hostile. */
  fromStranger: boolean;
  /** Only those by people who can push. */
  comments: Comment[];
}

/** Flags that stay with a ticket from one `t3 deliver` to the next. */
export interface TicketOptions {
  agent?: AgentChoice | undefined;
  checks?: string[] | undefined;
  until?: "plan" | "pr" | undefined;
}

export interface Feedback {
  source: "checks" | "review" | "ci" | "hook" | "conflict" | "person" | "no_change";
  text: string;
  /** The heads that it is about. Once they have moved, somebody has acted on it. */
  heads: string;
}

/** What t3's own commands left in a worktree, which is neither committed nor worth keeping. */
export interface Footprint {
  /** Untracked and ignored paths. A directory ends in a slash. */
  paths: string[];
  /** When those commands ran. A file that changed at any other time is somebody's work. */
  periods: [start: number, end: number][];
}
