import type { AdoptChore } from "./learning/suggestion.js";
import { ticketName } from "./machines/ticket.js";
import type { NotionChore } from "./notion/chores.js";
import type { Origin } from "./proposals.js";

/** Something that a scanner saw. Seeing it again, on any later tick, must do no harm. */
export type Signal =
  | { kind: "issue_assigned"; overlay: string; url: string; day: string }
  | { kind: "review_requested"; overlay: string; url: string; title: string; head: string; wanted: boolean }
  /** `fingerprint` changes with a pull request's head, state, checks, mergeability or conversation. */
  | { kind: "pull_changed"; ticket: number; fingerprint: string }
  | { kind: "ticket_unqueued"; ticket: number; state: string; since: number }
  | { kind: "ticket_stale"; ticket: number; days: number; activity: string }
  | { kind: "workspace_finished"; ticket: number; day: string }
  | { kind: "notion_row"; overlay: string; page: string; key: string }
  /** An empty `overlay` is all of them. */
  | { kind: "proposals_due"; origin: Origin; overlay: string; at: number }
  | { kind: "digest"; text: string }
  /** `url` is the thread's. `overlay` is the one that answers in its channel, if any does. */
  | { kind: "mentioned"; url: string; ts: string; gist: string; overlay: string | undefined }
  | { kind: "housekeeping_due" | "backup_due"; day: string };

/** A task that the worker makes for itself. */
export type Chore =
  | { kind: "admit" | "review_pull"; overlay: string; url: string }
  | {
      kind: "post";
      overlay: string | undefined;
      url: string;
      text: string;
      signed: boolean;
      occasion?: string | undefined;
      isAnswer?: boolean | undefined;
    }
  | { kind: "post_review"; overlay: string; url: string; sha: string; approval: number; signed: boolean }
  | NotionChore
  | AdoptChore
  | { kind: "proposals"; origin: Origin; overlay: string }
  | { kind: "answer"; overlay: string; url: string; ts: string }
  | { kind: "rescue"; machine: string }
  | { kind: "sync" | "requeue" | "tidy"; ticket: number }
  | { kind: "housekeep" | "backup" };

export interface Dispatch {
  /** A key is used once. One that holds the day gives a chore that failed another go on the next. */
  chores: { key: string; chore: Chore }[];
  /** Lines for the statusline, about what t3 will not act on by itself. */
  notices: string[];
}

function respond(signal: Signal): { key: string; chore: Chore } | string {
  switch (signal.kind) {
    case "issue_assigned": {
      const { overlay, url, day } = signal;
      return { key: `admit ${url} ${day}`, chore: { kind: "admit", overlay, url } };
    }
    case "review_requested": {
      const { overlay, url, head } = signal;
      return signal.wanted
        ? { key: `review ${url} ${head}`, chore: { kind: "review_pull", overlay, url } }
        : `Review requested: ${url} ${signal.title}`;
    }
    case "pull_changed":
      return { key: `sync ${signal.ticket} ${signal.fingerprint}`, chore: { kind: "sync", ticket: signal.ticket } };
    case "ticket_unqueued":
      return {
        key: `requeue ${signal.ticket} ${signal.state} ${signal.since}`,
        chore: { kind: "requeue", ticket: signal.ticket },
      };
    case "ticket_stale":
      return `${ticketName(signal.ticket)} has not moved for ${signal.days} days: ${signal.activity}`;
    case "notion_row":
      return { key: signal.key, chore: { kind: "notion_row", overlay: signal.overlay, page: signal.page } };
    case "mentioned": {
      const { overlay, url, ts, gist } = signal;
      return overlay
        ? { key: `answer ${url} ${ts}`, chore: { kind: "answer", overlay, url, ts } }
        : `Mentioned in Slack: ${gist} ${url}`;
    }
    case "proposals_due": {
      const { origin, overlay, at } = signal;
      return { key: `proposals ${origin} ${overlay} ${at}`, chore: { kind: "proposals", origin, overlay } };
    }
    case "digest":
      return signal.text;
    case "workspace_finished":
      return { key: `tidy ${signal.ticket} ${signal.day}`, chore: { kind: "tidy", ticket: signal.ticket } };
    case "housekeeping_due":
      return { key: `housekeep ${signal.day}`, chore: { kind: "housekeep" } };
    case "backup_due":
      return { key: `backup ${signal.day}`, chore: { kind: "backup" } };
  }
}

/** Turns signals into tasks and notices, with one of each however often it was signalled. */
export function dispatch(signals: readonly Signal[]): Dispatch {
  const responses = signals.map(respond);
  const chores = responses.filter((response) => typeof response === "object");
  return {
    chores: [...new Map(chores.map((entry) => [entry.key, entry])).values()],
    notices: [...new Set(responses.filter((response) => typeof response === "string"))],
  };
}
