import type { Block, LiveBlock, Position } from "../ports/notion.js";
import { badUsage, failed } from "../problems.js";
import { suggest } from "../suggest.js";
import { oneLine } from "../text.js";
import { plainText } from "./spans.js";

/** A heading, and what stands under it up to the next heading of its rank or higher. */
export interface Section {
  heading: LiveBlock;
  body: LiveBlock[];
  /** The page or block that holds the body, and where in it the body begins. */
  parent: string;
  start: Position;
}

/** 1 for the highest heading. Anything else ranks below them all. */
export const rankOf = ({ type }: Block): number => Number(/^heading_(\d)$/.exec(type)?.[1] ?? Infinity);

export const titleOf = ({ text }: Block): string => oneLine(plainText(text));

export const flatten = (blocks: readonly LiveBlock[]): LiveBlock[] =>
  blocks.flatMap((block) => [block, ...flatten(block.children)]);

/** Headings are looked for in these. A synced block's are also other pages'. */
export const mayHoldHeadings = ({ type, folds }: LiveBlock): boolean =>
  folds || ["column_list", "column", "toggle", "callout"].includes(type);

export const isSubpage = ({ type }: Block): boolean => type === "child_page" || type === "child_database";

/** Trashing one of these would take more with it than an approval can show, so a replacement leaves it. */
export const isKept = (block: Block): boolean =>
  isSubpage(block) ||
  ["synced_block", "unsupported", "meeting_notes", "transcription"].includes(block.type) ||
  block.children.some(isKept);

export function sectionsOf(parent: string, blocks: readonly LiveBlock[]): Section[] {
  return blocks.flatMap((heading, index) => {
    const inner = sectionsOf(heading.id, heading.children);
    if (rankOf(heading) === Infinity) return inner;
    if (heading.folds) return [{ heading, body: heading.children, parent: heading.id, start: "start" }, ...inner];
    const end = blocks.findIndex((block, at) => at > index && rankOf(block) <= rankOf(heading));
    return [
      { heading, body: blocks.slice(index + 1, end < 0 ? undefined : end), parent, start: { after: heading.id } },
    ];
  });
}

/** The section that somebody named: by its heading in any case, with `##` before it to give the rank, or by its id. */
export function chooseSection(sections: readonly Section[], typed: string): Section {
  const [, marks, words = ""] = /^(?:(#{1,4}) )?(.*)$/.exec(oneLine(typed)) ?? [];
  const comparable = (text: string) => text.normalize().toLowerCase();
  const found = sections.filter(
    ({ heading }) =>
      heading.id === typed ||
      (comparable(titleOf(heading)) === comparable(words) && (!marks || marks.length === rankOf(heading))),
  );
  if (found.length > 1) {
    const choices = found.map(({ heading }) => `${heading.id} (${"#".repeat(rankOf(heading))})`).join(", ");
    throw failed(
      "notion_ambiguous_section",
      `The page has ${found.length} headings "${words}".`,
      `Rename one, or give its id in place of the heading. From the top, they are ${choices}.`,
    );
  }
  if (found[0]) return found[0];
  const titles = sections.map(({ heading }) => titleOf(heading));
  throw badUsage(
    "notion_no_section",
    `The page has no heading "${oneLine(typed)}".`,
    suggest(words, titles, "t3 notion fetch shows the page, and t3 notion append can add the heading."),
  );
}
