import type { ResponseCache } from "./rate-limits.js";

// A `ts` names a message in its channel. It is a string of fixed width, so two compare as their times do.

export interface SlackMessage {
  ts: string;
  /** The message whose thread it is in. Undefined for one that is not a reply. */
  thread: string | undefined;
  user: string;
  /** A program sent it, whoever's name it bears. */
  isFromApp: boolean;
  /** As it reads, without Slack's escapes and link markup. */
  text: string;
  /** Changes when its thread does. Empty while it has no replies. */
  replies: string;
  /** Who has given it a 👍. */
  thumbs: string[];
  /** The `mark` that it was sent with. */
  mark: string | undefined;
}

export interface SlackPlace {
  channel: string;
  thread?: string | undefined;
}

export interface Outgoing {
  /** Whatever it holds, it pings nobody. */
  text: string;
  /** Apply Slack's formatting, and render tables. Otherwise it shows character for character. */
  formatted: boolean;
  /** Unseen, and kept with the message, so that it can be found after a crash. Only a bot may give one. */
  mark?: string;
}

export interface SlackIdentity {
  user: string;
  team: string;
  /** The workspace's address, without a trailing slash. */
  workspace: string;
  isBot: boolean;
  /** Undefined if the server does not say. */
  scopes: string[] | undefined;
}

export interface SlackOptions {
  apiUrl: string;
  /** Keeps a rate limit's pause between processes. */
  cache: ResponseCache;
  now(this: void): number;
}

/**
 * One token's view of a workspace. A method that cannot tell the truth throws `RateLimited`, or a `Failure` with the
 * code `slack_unreachable`, `slack_token_rejected` or `slack_error`. Nothing is retried here.
 */
export interface Slack {
  whoami(): Promise<SlackIdentity>;
  /** The id of the conversation with that user alone. */
  openDm(user: string): Promise<string>;
  /** A channel's own messages, or a thread with its parent, from `oldest` on and oldest first. Deleted ones are left out. */
  read(place: SlackPlace, oldest: string): Promise<SlackMessage[]>;
  send(place: SlackPlace, message: Outgoing): Promise<SlackMessage>;
  /** The newest hundred messages that mention a user. It needs a user's token. */
  mentionsOf(user: string): Promise<(SlackMessage & { channel: string })[]>;
}
