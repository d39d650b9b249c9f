import { pastedUrl } from "./pasted-url.js";
import type { SlackPlace } from "./ports/slack.js";

export interface SlackAddress extends SlackPlace {
  /** A workspace's address, or its team id. */
  workspace: string;
}

export const tsAt = (milliseconds: number): string => (milliseconds / 1000).toFixed(6).padStart(17, "0");

const ARCHIVE = /^\/archives\/([CDG][A-Z0-9]+)(?:\/p(\d{10})(\d{6}))?\/?$/;
const CLIENT = /^\/client\/([TE][A-Z0-9]+)\/([CDG][A-Z0-9]+)(?:\/thread\/\w+-(\d{10}\.\d{6}))?\/?$/;

/** A link to a channel gives the channel. A link to a message gives the thread that it starts, or is in. */
export function parseSlackUrl(text: string): SlackAddress | undefined {
  const url = pastedUrl(text);
  if (!url?.hostname.endsWith(".slack.com")) return undefined;
  const [, team, open, openThread] = CLIENT.exec(url.pathname) ?? [];
  if (team && open) return { workspace: team, channel: open, thread: openThread };
  const [, channel, seconds, fraction] = ARCHIVE.exec(url.pathname) ?? [];
  const parent = /^\d{10}\.\d{6}$/.exec(url.searchParams.get("thread_ts") ?? "")?.[0];
  if (!channel) return undefined;
  return { workspace: `https://${url.hostname}`, channel, thread: parent ?? (seconds && `${seconds}.${fraction}`) };
}

/** The link to a message that was posted to the channel or thread at `url`. */
export function permalink(url: string, ts: string): string {
  const place = parseSlackUrl(url);
  if (!place) return url;
  return slackUrl(place.workspace, { ...place, thread: ts }) + (place.thread ? `?thread_ts=${place.thread}` : "");
}

/** The one spelling of a place. */
export const slackUrl = (workspace: string, { channel, thread }: SlackPlace): string =>
  `${workspace}/archives/${channel}${thread ? `/p${thread.replace(".", "")}` : ""}`;

/** The key of the ticket that answers the mention at `ts`, in the thread at `url`. */
export const mentionKey = (url: string, ts: string): string => `slack mention ${url} ${ts}`;
