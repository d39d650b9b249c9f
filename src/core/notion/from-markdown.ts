import type { Block, Span } from "../ports/notion.js";
import { badUsage } from "../problems.js";
import { languageOf } from "./languages.js";
import { isFootnote, type Node, parseComment, parsePage } from "./parse-markdown.js";
import { MAX_CHARACTERS, MAX_ITEMS, plainText, tidyLink, withinLimits } from "./spans.js";

const styleOf = { strong_open: "bold", em_open: "italic", s_open: "strikethrough" } as const;

const urlOf = ({ token }: Node) => String(token.attrGet("href") ?? token.attrGet("src"));

const codeOf = ({ token }: Node) => token.content.replace(/\n$/, "");

const isLinkable = (url: string) =>
  /^(https?|mailto):/i.test(url) && URL.canParse(url) && tidyLink(url).length <= MAX_CHARACTERS;

/** Notion refuses a whole request for one relative link, so such a link is spelled out. */
function linked(words: Span[], url: string): Span[] {
  const label = plainText(words) ? words : [{ text: url }];
  return isLinkable(url) ? label.map((span) => ({ ...span, link: tidyLink(url) })) : [...label, { text: ` (${url})` }];
}

function spansOf(node: Node): Span[] {
  const { type, content } = node.token;
  const inner = node.children.flatMap(spansOf);
  switch (type) {
    case "strong_open":
    case "em_open":
    case "s_open":
      return inner.map((span) => ({ ...span, [styleOf[type]]: true }));
    case "link_open":
      return linked(inner, urlOf(node));
    case "image":
      return linked([{ text: plainText(inner) }], urlOf(node));
    case "code_inline":
      return [{ text: content, code: true }];
    case "fence":
      return [{ text: codeOf(node), code: true }];
    case "softbreak":
    case "hardbreak":
      return [{ text: "\n" }];
    case "text":
      return [{ text: content }];
    default:
      return inner;
  }
}

const textOf = (node: Node | undefined) => withinLimits(node ? spansOf(node) : []);

const block = (type: string, more?: Partial<Block>): Block => ({ type, text: [], children: [], ...more });

function paragraph(node: Node): Block {
  const [only, ...rest] = node.children[0]?.children ?? [];
  const url = only?.token.type === "image" && rest.length === 0 ? urlOf(only) : "";
  if (only && /^http/i.test(url) && isLinkable(url))
    return block("image", { url, text: withinLimits([{ text: plainText(only.children.flatMap(spansOf)) }]) });
  return block(isFootnote(node) ? "quote" : "paragraph", { text: textOf(node) });
}

/** A quote or a list item has its first paragraph as its own text. */
function container(type: string, node: Node, more?: Partial<Block>): Block {
  const children = node.children.flatMap(blocksOf);
  const first = children[0]?.type === "paragraph" ? children.shift() : undefined;
  return block(type, { text: first?.text ?? [], children, ...more });
}

function listItem(node: Node): Block {
  const { meta, markup } = node.token;
  if (meta) return container("to_do", node, { checked: meta.checked === true });
  return container(/[.)]/.test(markup) ? "numbered_list_item" : "bulleted_list_item", node);
}

function table({ children: rows }: Node): Block {
  const length = rows.reduce((most, row) => Math.max(most, row.children.length), 0);
  // Every row is filled out to the longest, so one long row would multiply the work.
  if (length > MAX_ITEMS)
    throw badUsage(
      "notion_table_too_wide",
      `A table for Notion may have ${MAX_ITEMS} columns, and one has ${length}.`,
      "Divide it, or write a bar that is only text as \\|.",
    );
  const cellsOf = (row: Node) => Array.from({ length }, (_, at) => textOf(row.children[at]));
  return block("table", { children: rows.map((row) => block("table_row", { cells: cellsOf(row) })) });
}

function blocksOf(node: Node): Block[] {
  const { type, tag, info } = node.token;
  switch (type) {
    case "paragraph_open":
      return [paragraph(node)];
    case "heading_open":
      return [block(`heading_${Math.min(Number(tag.slice(1)), 4)}`, { text: textOf(node) })];
    case "fence":
    case "code_block":
      return [block("code", { text: withinLimits([{ text: codeOf(node) }]), language: languageOf(info) })];
    case "hr":
      return [block("divider")];
    case "blockquote_open":
      return [container("quote", node)];
    case "list_item_open":
      return [listItem(node)];
    case "table_open":
      return [table(node)];
    default:
      return [];
  }
}

export const toBlocks = (markdown: string): Block[] => parsePage(markdown).flatMap(blocksOf);

/** For a comment, which has styles and links but no blocks. */
export function toSpans(markdown: string): Span[] {
  const paragraphs = parseComment(markdown).filter(({ token }) => token.type !== "reference_definition");
  return withinLimits(paragraphs.flatMap((node) => [{ text: "\n\n" }, ...spansOf(node)]).slice(1));
}
