import { toSpans } from "../../core/notion/from-markdown.js";
import { plainText } from "../../core/notion/spans.js";
import { renderSpans } from "../../core/notion/to-markdown.js";
import type { Notion, NotionComment, Page } from "../../core/ports/notion.js";
import { inert } from "../../core/text.js";
import { CLOCK_SKEW_MS } from "../../core/time.js";
import { claimsAt } from "../../store/claims.js";
import type { Destination } from "../posts/publish.js";
import type { Connection } from "./connect.js";

const holds = (held: string, text: string) => held === renderSpans(toSpans(text));

export const markerLine = (marker: string): string => `(t3:${marker})`;

async function ownComments(notion: Notion, page: Page): Promise<NotionComment[]> {
  const { id: me } = await notion.whoami();
  return (await notion.listComments(page.id)).filter(({ author }) => author === me);
}

/** Whether one of the integration's open comments has this marker or, without one, this text. */
export const isOnPage = async (
  notion: Notion,
  page: Page,
  text: string,
  marker: string | undefined,
): Promise<boolean> =>
  (await ownComments(notion, page)).some((comment) =>
    marker ? plainText(comment.text).includes(markerLine(marker)) : holds(renderSpans(comment.text), text),
  );

/** By its id, because a resolved comment is no longer listed, and has not been deleted. */
export async function readComment(notion: Notion, id: string): Promise<string | undefined> {
  const comment = await notion.readComment(id);
  return comment && renderSpans(comment.text);
}

export const commentOn = ({ context, notion }: Connection, page: Page): Destination => ({
  kind: "notion_comment",
  url: page.url,
  description: `a comment on ${page.url}`,
  holds,
  read: (ref) => readComment(notion, ref),

  prepare(words) {
    const text = inert(words).trim();
    // What Notion would refuse is not worth a person's approval.
    toSpans(text);
    return text;
  },

  send: (text) => notion.postComment(page.id, toSpans(text)),

  async find(text, since) {
    // The same words may have been posted there on another occasion.
    const claimed = new Set((await claimsAt(context.store, page.url, "notion_comment")).map(({ ref }) => ref));
    const found = (await ownComments(notion, page)).findLast(
      (comment) =>
        comment.createdAt >= since - CLOCK_SKEW_MS &&
        !claimed.has(comment.id) &&
        holds(renderSpans(comment.text), text),
    );
    return found && { ref: found.id, text: renderSpans(found.text) };
  },
});
