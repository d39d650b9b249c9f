import { parseFeed } from "htmlparser2";
import type { FeedReader } from "../../core/ports/feeds.js";
import { failed, messageOf } from "../../core/problems.js";
import { clip, oneLine } from "../../core/text.js";

const TIMEOUT_MS = 30_000;
const MAX_BYTES = 10 * 1024 * 1024;

async function download(url: string, signal: AbortSignal): Promise<string> {
  const reply = await fetch(url, {
    redirect: "manual",
    signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
  });
  const moved = reply.headers.get("location");
  if (!reply.ok) {
    await reply.body?.cancel();
    throw new Error(moved ? `it has moved to ${clip(oneLine(moved), 200)}` : `it answered ${reply.status}`);
  }
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of reply.body ?? []) {
    if ((bytes += chunk.length) > MAX_BYTES) throw new Error("it is over 10 MiB");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

export const readFeed: FeedReader = async (url, signal) => {
  try {
    const feed = parseFeed(await download(url, signal));
    if (!feed) throw new Error("it is neither RSS nor Atom");
    return feed.items.map(({ title = "", link, id, description = "", pubDate }) => ({
      title,
      link: link ?? id ?? "",
      description,
      publishedAt: pubDate?.getTime() || undefined,
    }));
  } catch (error) {
    signal.throwIfAborted();
    // A private feed has its key in the query.
    const { origin, pathname } = new URL(url);
    const message = `Cannot read the feed ${origin}${pathname}: ${messageOf(error)}.`;
    throw failed("feed_unreadable", message, "Correct its address, or take it out of the list.", error);
  }
};
