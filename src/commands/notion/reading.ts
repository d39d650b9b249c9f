import * as z from "zod";
import { renderBlocks } from "../../core/notion/to-markdown.js";
import type { LiveBlock, Notion, Page } from "../../core/ports/notion.js";
import type { Layout } from "../../runtime/command.js";
import { readBlocks, readSection } from "../../workflows/notion/pages.js";
import { paragraphs } from "../shapes.js";
import {
  commentShape,
  describeComments,
  describePage,
  headingInput,
  pageInput,
  pageShape,
  renderComments,
} from "./shape.js";

// What fetch and audit-fetch share.

export const readingInput = z.object({
  page: pageInput,
  section: headingInput.optional().describe("Only what is under this heading"),
  comments: z.boolean().default(false).describe("With its open comments, at one request for each block"),
  raw: z.boolean().default(false).describe("Notion's own blocks as JSON, each with its children"),
});

export const readingShape = pageShape.extend({
  markdown: z.string(),
  blocks: z.array(z.record(z.string(), z.unknown())).nullable(),
  comments: z.array(commentShape).nullable(),
});

type Reading = z.output<typeof readingShape>;

const rawOf = ({ raw, children }: LiveBlock): Record<string, unknown> => ({ ...raw, children: children.map(rawOf) });

export async function read(
  notion: Notion,
  page: Page,
  { section, comments, raw }: z.output<typeof readingInput>,
): Promise<Reading> {
  const blocks = section ? (await readSection(notion, page.id, section)).body : await readBlocks(notion, page.id);
  return {
    ...describePage(page),
    markdown: renderBlocks(blocks),
    blocks: raw ? blocks.map(rawOf) : null,
    comments: comments ? await describeComments(notion, page.id, blocks) : null,
  };
}

export const renderReading = ({ markdown, blocks, comments }: Reading, layout: Layout): string =>
  paragraphs(
    blocks ? JSON.stringify(blocks, null, 2) : markdown,
    comments && `${layout.strong("Comments")}\n\n${renderComments(comments, layout)}`,
  );
