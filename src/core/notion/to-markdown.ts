import type { BlockContent, ListItem, PhrasingContent, RootContent } from "mdast";
import { gfmToMarkdown } from "mdast-util-gfm";
import { toMarkdown } from "mdast-util-to-markdown";
import type { Block, Span } from "../ports/notion.js";
import { PLAIN_TEXT } from "./languages.js";
import { joined, plainText, styles, tidyLink } from "./spans.js";

const nodeOf = { bold: "strong", italic: "emphasis", strikethrough: "delete" } as const;
const listed = ["bulleted_list_item", "numbered_list_item", "to_do", "toggle"];
/** These only arrange their children. */
const layouts = ["column_list", "column", "synced_block", "tab"];

function runsOf<T>(items: readonly T[], keyOf: (item: T) => unknown): [T, ...T[]][] {
  const runs: [T, ...T[]][] = [];
  for (const item of items) {
    const last = runs.at(-1);
    if (last && keyOf(last[0]) === keyOf(item)) last.push(item);
    else runs.push([item]);
  }
  return runs;
}

/** Markdown cannot begin or end a style with a space, so such spaces move outside it. */
function styled(spans: Span[], wrap: (inner: Span[]) => PhrasingContent): PhrasingContent[] {
  const text = plainText(spans);
  const [start, end] = [text.length - text.trimStart().length, text.trimEnd().length];
  if (start >= end) return [{ type: "text", value: text }];
  let offset = 0;
  const inner = spans.map((span) => {
    const from = offset;
    offset += span.text.length;
    return { ...span, text: text.slice(Math.max(from, start), Math.min(offset, end)) };
  });
  const space = (value: string): PhrasingContent[] => (value ? [{ type: "text", value }] : []);
  return [...space(text.slice(0, start)), wrap(joined(inner)), ...space(text.slice(end))];
}

/** Nests the styles, outermost first. */
function inline(
  spans: readonly Span[],
  [style, ...rest]: readonly (typeof styles)[number][] = styles,
): PhrasingContent[] {
  if (!style) return [{ type: "text", value: plainText(spans) }];
  return runsOf(joined(spans), (span) => span[style] || false).flatMap((run): PhrasingContent[] => {
    if (!run[0][style]) return inline(run, rest);
    if (style === "code") return [{ type: "inlineCode", value: plainText(run) }];
    if (style === "link") return [{ type: "link", url: tidyLink(run[0].link ?? ""), children: inline(run, rest) }];
    return styled(run, (inner) => ({ type: nodeOf[style], children: inline(inner, rest) }));
  });
}

const paragraph = (text: readonly Span[]): BlockContent[] =>
  plainText(text).trim() ? [{ type: "paragraph", children: inline(text) }] : [];

function nodesOfBlock({ type, text, children, language, url }: Block): BlockContent[] {
  if (type === "table") {
    const rows = children.map(({ cells = [] }) =>
      cells.map((cell) => ({ type: "tableCell" as const, children: inline(cell) })),
    );
    return rows.length > 0
      ? [{ type: "table", children: rows.map((cells) => ({ type: "tableRow", children: cells })) }]
      : [];
  }
  const below = nodesOf(children);
  const depth = ([1, 2, 3, 4] as const).find((level) => type === `heading_${level}`);
  if (depth) return [{ type: "heading", depth, children: inline(text) }, ...below];
  if (type === "divider") return [{ type: "thematicBreak" }];
  if (type === "code" || type === "equation") {
    const lang = type === "equation" ? "latex" : language === PLAIN_TEXT ? undefined : language?.replace(" ", "-");
    return [{ type: "code", lang, value: plainText(text) }];
  }
  if (type === "quote" || type === "callout") return [{ type: "blockquote", children: [...paragraph(text), ...below] }];
  if (type === "image" && url) return [{ type: "paragraph", children: [{ type: "image", url, alt: plainText(text) }] }];
  if (url) return paragraph([{ text: plainText(text) || url, link: url }]);
  if (type === "paragraph" || layouts.includes(type)) return [...paragraph(text), ...below];
  return [{ type: "html", value: `<!-- ${type} block -->` }, ...paragraph(text), ...below];
}

function itemOf({ text, children, checked }: Block): ListItem {
  const content = [...paragraph(text), ...nodesOf(children)];
  return { type: "listItem", checked, children: content, spread: content.slice(1).some(({ type }) => type !== "list") };
}

function nodesOf(blocks: readonly Block[]): BlockContent[] {
  const listKind = ({ type }: Block) =>
    listed.includes(type) && (type === "numbered_list_item" ? "numbers" : "bullets");
  return runsOf(blocks, listKind).flatMap((run): BlockContent[] =>
    listKind(run[0])
      ? [{ type: "list", ordered: listKind(run[0]) === "numbers", spread: false, children: run.map(itemOf) }]
      : run.flatMap(nodesOfBlock),
  );
}

const extensions = [gfmToMarkdown({ tablePipeAlign: false })];

const write = (children: RootContent[]) =>
  toMarkdown({ type: "root", children }, { extensions, bullet: "-", rule: "-" }).trimEnd();

/** Blocks that say the same give the same Markdown, which is how a write is compared with what landed. */
export const renderBlocks = (blocks: readonly Block[]): string => write(nodesOf(blocks));

/** A comment is one run of text, in which a blank line needs no escaping. */
export const renderSpans = (spans: readonly Span[]): string => write(paragraph(spans)).replace(/(?<!\\)&#xA;/g, "\n");
