import type { Nodes, PhrasingContent, RootContent } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { MAX_NESTING, parsedShallow, tooDeep } from "../nesting.js";
import type { Block, Span } from "../ports/notion.js";
import { languageOf } from "./languages.js";
import { MAX_CHARACTERS, tidyLink, withinLimits } from "./spans.js";

/** The URL of each `[label]: URL`. */
type Links = ReadonlyMap<string, string>;

const styleOf = { strong: "bold", emphasis: "italic", delete: "strikethrough" } as const;

/** The parser takes long over quotes and lists in each other, so a line that opens too many is refused before it. */
const deepLine = new RegExp(String.raw`^(?:[ \t]*(?:>|(?:[-*+]|\d{1,9}[.)])[ \t])){${MAX_NESTING + 1}}`, "m");
/** One level of a list is two nodes, each with its array of children. The innermost text takes a few more. */
const TREE_LEVELS = 4 * MAX_NESTING + 10;

/** Notion has no HTML, so that stays as the text that it is. */
function parse(markdown: string, disabled: string[] = []): { nodes: RootContent[]; links: Links } {
  if (deepLine.test(markdown)) throw tooDeep("The Markdown");
  const options = {
    extensions: [gfm(), { disable: { null: ["htmlFlow", "htmlText", ...disabled] } }],
    mdastExtensions: [gfmFromMarkdown()],
  };
  const root = parsedShallow("The Markdown", () => fromMarkdown(markdown, options), TREE_LEVELS);
  const definitions = (node: Nodes): [string, string][] =>
    node.type === "definition"
      ? [[node.identifier, node.url]]
      : "children" in node
        ? node.children.flatMap(definitions)
        : [];
  return { nodes: root.children, links: new Map(definitions(root).reverse()) };
}

const isLinkable = (url: string) =>
  /^(https?|mailto):/i.test(url) && URL.canParse(url) && tidyLink(url).length <= MAX_CHARACTERS;

/** Notion refuses a whole request for one relative link, so such a link is spelled out. */
const linked = (label: Span[], url: string): Span[] =>
  isLinkable(url) ? label.map((span) => ({ ...span, link: tidyLink(url) })) : [...label, { text: ` (${url})` }];

function spansOf(node: PhrasingContent, links: Links): Span[] {
  const inner = "children" in node ? node.children.flatMap((child) => spansOf(child, links)) : [];
  switch (node.type) {
    case "strong":
    case "emphasis":
    case "delete":
      return inner.map((span) => ({ ...span, [styleOf[node.type]]: true }));
    case "link":
    case "linkReference":
    case "image":
    case "imageReference": {
      const url = "url" in node ? node.url : (links.get(node.identifier) ?? "");
      return linked(inner.length > 0 ? inner : [{ text: ("alt" in node && node.alt) || url }], url);
    }
    case "inlineCode":
      return [{ text: node.value, code: true }];
    case "break":
      return [{ text: "\n" }];
    case "footnoteReference":
      return [{ text: `[^${node.label}]` }];
    case "text":
    case "html":
      return [{ text: node.value }];
  }
}

function blocksOf(node: RootContent, links: Links): Block[] {
  const text = (nodes: PhrasingContent[]) => withinLimits(nodes.flatMap((child) => spansOf(child, links)));
  const block = (type: string, more: Partial<Block>): Block => ({ type, text: [], children: [], ...more });
  /** A quote or a list item has its first paragraph as its own text. */
  const container = (type: string, nodes: RootContent[], more?: Partial<Block>) => {
    const children = nodes.flatMap((child) => blocksOf(child, links));
    const first = children[0]?.type === "paragraph" ? children.shift() : undefined;
    return block(type, { text: first?.text ?? [], children, ...more });
  };

  if (node.type === "paragraph") {
    const [only, ...rest] = node.children;
    return only?.type === "image" && rest.length === 0 && /^http/i.test(only.url) && isLinkable(only.url)
      ? [block("image", { url: only.url, text: withinLimits([{ text: only.alt ?? "" }]) })]
      : [block("paragraph", { text: text(node.children) })];
  }
  if (node.type === "heading") return [block(`heading_${Math.min(node.depth, 4)}`, { text: text(node.children) })];
  if (node.type === "code")
    return [block("code", { text: withinLimits([{ text: node.value }]), language: languageOf(node.lang) })];
  if (node.type === "thematicBreak") return [block("divider", {})];
  if (node.type === "blockquote") return [container("quote", node.children)];
  if (node.type === "list")
    return node.children.map(({ checked, children }) =>
      typeof checked === "boolean"
        ? container("to_do", children, { checked })
        : container(node.ordered ? "numbered_list_item" : "bulleted_list_item", children),
    );
  if (node.type === "table") {
    const width = Math.max(...node.children.map((row) => row.children.length));
    const rows = node.children.map((row) =>
      block("table_row", { cells: Array.from({ length: width }, (_, at) => text(row.children[at]?.children ?? [])) }),
    );
    return [block("table", { children: rows })];
  }
  if (node.type === "footnoteDefinition") {
    const note = container("quote", node.children);
    return [{ ...note, text: withinLimits([{ text: `[^${node.label}]: ` }, ...note.text]) }];
  }
  return [];
}

export function toBlocks(markdown: string): Block[] {
  const { nodes, links } = parse(markdown);
  return nodes.flatMap((node) => blocksOf(node, links));
}

const blockSyntax = "headingAtx setextUnderline list blockQuote thematicBreak table codeIndented gfmFootnoteDefinition";

/** For a comment, which has styles and links but no blocks. The marks of a list or a heading stay as text. */
export function toSpans(markdown: string): Span[] {
  const { nodes, links } = parse(markdown, blockSyntax.split(" "));
  const paragraphs = nodes.flatMap((node) => {
    if (node.type === "code") return [[{ text: node.value, code: true }]];
    return node.type === "paragraph" ? [node.children.flatMap((child) => spansOf(child, links))] : [];
  });
  return withinLimits(paragraphs.flatMap((spans, index) => (index > 0 ? [{ text: "\n\n" }, ...spans] : spans)));
}
