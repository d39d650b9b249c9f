// An overlay's types reach this file, and they must check with no types for Node. So it imports nothing that needs them.
import { pastedUrl } from "../pasted-url.js";

const notionHost = /(^|\.)notion\.(so|site|com)$/;
const anId = "[0-9a-f]{8}-?(?:[0-9a-f]{4}-?){3}[0-9a-f]{12}";
const endingId = new RegExp(`(?:^|[/-])(${anId})/?$`, "i");

export const plainId = (id: string): string => id.replaceAll("-", "").toLowerCase();

/** The one spelling of a page's address. Notion's own changes with the title. */
export const pageUrl = (id: string): string => `https://www.notion.so/${id}`;

/** The page or database that a URL shows. With a page peeked over a database, that is the page. */
export function parseNotionUrl(typed: string): string | undefined {
  const url = pastedUrl(typed);
  if (!url || !notionHost.test(url.hostname)) return undefined;
  const id = endingId.exec(url.searchParams.get("p") ?? url.pathname)?.[1];
  return id && plainId(id);
}

/** A URL, or a bare id. */
export const parseNotionId = (typed: string): string | undefined =>
  new RegExp(`^${anId}$`, "i").test(typed.trim()) ? plainId(typed.trim()) : parseNotionUrl(typed);
