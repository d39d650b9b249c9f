import * as z from "zod";
import { flatten } from "../../core/notion/sections.js";
import { plainText } from "../../core/notion/spans.js";
import { renderSpans } from "../../core/notion/to-markdown.js";
import type { LiveBlock, Notion, Page } from "../../core/ports/notion.js";
import { clip, oneLine } from "../../core/text.js";
import { isoTime } from "../../core/time.js";
import type { Layout, OwnExit } from "../../runtime/command.js";
import { readComments } from "../../workflows/notion/pages.js";
import { lines } from "../shapes.js";

// prettier-ignore
const exits = [
  { exit: 10, code: "notion_no_token", meaning: "there is no token" },
  { exit: 11, code: "notion_token_rejected", meaning: "Notion rejects the token" },
  { exit: 12, code: "notion_not_shared", meaning: "it is not shared with the integration, or does not exist" },
  { exit: 13, code: "notion_dead_page", meaning: "it is archived or in the trash" },
  { exit: 14, code: "notion_ambiguous_section", meaning: "several headings match" },
  { exit: 15, code: "notion_rate_limited", meaning: "Notion is limiting requests" },
  { exit: 16, code: "write_not_confirmed", meaning: "the write did not land as it was sent" },
  { exit: 17, code: "notion_forbidden", meaning: "the integration lacks the capability" },
] as const;

type Code = (typeof exits)[number]["code"];

const anyCall: Code[] = ["notion_no_token", "notion_token_rejected", "notion_rate_limited", "notion_forbidden"];

/** The exit codes that any call to Notion can give, and these. */
export const exitsWith = (...codes: Code[]): OwnExit[] =>
  exits.filter(({ code }) => [...anyCall, ...codes].includes(code));

export const pageExits = (...codes: Code[]): OwnExit[] => exitsWith("notion_not_shared", "notion_dead_page", ...codes);

export const pageInput = z.string().min(1).describe("The page's URL or id");
export const headingInput = z.string().trim().min(1).describe('The heading, as "Status" or "## Status", or its id');
export const propertyInput = z.string().min(1).describe("The property's name");

export const pageShape = z.object({
  id: z.string(),
  url: z.string(),
  title: z.string(),
  state: z.enum(["live", "archived", "trashed"]),
  edited_at: z.string(),
});

export const describePage = ({ id, url, title, state, editedAt }: Page): z.output<typeof pageShape> => ({
  id,
  url,
  title,
  state,
  edited_at: isoTime(editedAt),
});

export const commentShape = z.object({
  id: z.string(),
  discussion: z.string(),
  on: z.string().describe("The id of the page or block"),
  about: z.string().nullable().describe("How that block begins. Null on the page itself"),
  author: z.string(),
  author_name: z.string().nullable().describe("Null if the integration may not read users"),
  created_at: z.string(),
  text: z.string(),
});

/** The open comments on a page and on these of its blocks, with who wrote each and about what. */
export async function describeComments(
  notion: Notion,
  page: string,
  blocks: readonly LiveBlock[],
): Promise<z.output<typeof commentShape>[]> {
  const comments = await readComments(notion, page, blocks);
  const names = new Map<string, string | undefined>();
  for (const { author } of comments) if (!names.has(author)) names.set(author, await notion.userName(author));
  const openings = new Map(
    flatten(blocks).map(({ id, text, type }) => [id, clip(oneLine(plainText(text)), 60) || type]),
  );
  return comments.map(({ createdAt, text, ...comment }) => ({
    ...comment,
    about: openings.get(comment.on) ?? null,
    author_name: names.get(comment.author) ?? null,
    created_at: isoTime(createdAt),
    text: renderSpans(text),
  }));
}

export const renderComments = (comments: z.output<typeof commentShape>[], { faint, time }: Layout): string =>
  comments
    .map(({ author, author_name, created_at, about, text }) =>
      lines(faint(`${time(created_at)} by ${author_name ?? author}, on ${about ? `"${about}"` : "the page"}`), text),
    )
    .join("\n\n") || "No open comments.";
