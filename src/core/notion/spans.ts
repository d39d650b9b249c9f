import type { Span } from "../ports/notion.js";
import { badUsage } from "../problems.js";
import { clip, oneLine } from "../text.js";
import { pageUrl, parseNotionUrl } from "./address.js";

export const MAX_CHARACTERS = 2000;
/** In any one list of a request. */
export const MAX_ITEMS = 100;

export const styles = ["link", "bold", "italic", "strikethrough", "code"] as const;

export const plainText = (spans: readonly Span[]): string => spans.map(({ text }) => text).join("");

/** Notion tidies a link, and shortens one to its own pages, so links are compared in this form. */
export function tidyLink(link: string): string {
  const url = URL.canParse(link, "https://www.notion.so") ? new URL(link, "https://www.notion.so") : undefined;
  const page = url && parseNotionUrl(url.href);
  return page ? pageUrl(page) + url.hash : (url?.href ?? link);
}

/** Joins neighbours that have one style. Where Notion divides text is its own affair. */
export function joined(spans: readonly Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans.filter(({ text }) => text)) {
    const last = result.at(-1);
    if (last && styles.every((style) => (last[style] || false) === (span[style] || false))) last.text += span.text;
    else result.push({ ...span });
  }
  return result;
}

/** The spans as Notion takes them. It counts UTF-16 units, and no cut falls inside a character. */
export function withinLimits(spans: readonly Span[]): Span[] {
  const piece = new RegExp(`[^]{1,${MAX_CHARACTERS}}(?![\\udc00-\\udfff])`, "g");
  const pieces = joined(spans).flatMap((span) => (span.text.match(piece) ?? []).map((text) => ({ ...span, text })));
  if (pieces.length <= MAX_ITEMS) return pieces;
  throw badUsage(
    "notion_text_too_long",
    `Notion takes ${MAX_ITEMS} runs of styled text in one place, and "${clip(oneLine(plainText(spans)), 40)}" has ${pieces.length}.`,
    "Divide it, or use fewer links and styles.",
  );
}
