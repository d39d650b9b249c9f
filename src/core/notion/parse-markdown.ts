import MarkdownIt, { type StateBlock, type StateCore, type Token } from "markdown-it";
import { MAX_NESTING, tooDeep } from "../nesting.js";

// GitHub's Markdown as a tree. The parser lacks its to-dos and footnotes, and drops cells, so those rules are here.

export interface Node {
  token: Token;
  children: Node[];
}

const footnoteLabel = /^\[\^[^\s[\]]+\]:/;
const checkbox = /^\[([ xX])\]\s+/;

export const isFootnote = ({ children }: Node): boolean => footnoteLabel.test(children[0]?.token.content ?? "");

const paragraphRules = new MarkdownIt("zero").block.ruler.getRules("");

/** A footnote is read as a paragraph. It would otherwise pass for a link's definition, which is not shown. */
function footnote(state: StateBlock, line: number, end: number, onlyLooking: boolean): boolean {
  const start = (state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0);
  if (!footnoteLabel.test(state.src.slice(start, state.eMarks[line]))) return false;
  return onlyLooking || paragraphRules.some((rule) => rule(state, line, end, false));
}

function toDos({ tokens }: StateCore): void {
  for (const [at, item] of tokens.entries()) {
    const text = item.type === "list_item_open" && tokens[at + 1]?.type === "paragraph_open" && tokens[at + 2];
    const box = text && checkbox.exec(text.content);
    if (!box) continue;
    item.meta = { checked: box[1] !== " " };
    text.content = text.content.slice(box[0].length);
  }
}

/** Keeps the cells of a row that is longer than its table's first. */
function extraCells(state: StateCore): void {
  const lines = state.src.split("\n");
  let unread: string[] = [];
  state.tokens = state.tokens.flatMap((token, at, tokens) => {
    if (token.type === "tr_open" && tokens[at + 1]?.type === "td_open")
      unread = (lines[token.map?.[0] ?? 0] ?? "")
        .trimEnd()
        .replace(/^[\s>]*\|?|(?<!\\)\|$/g, "")
        .split(/(?<!\\)\|/)
        .reverse();
    if (token.type === "td_open") unread.pop();
    if (token.type !== "tr_close") return token;
    const cells = unread.splice(0).reverse();
    const inline = (cell: string) =>
      Object.assign(new state.Token("inline", "", 0), { content: cell.trim().replaceAll("\\|", "|"), children: [] });
    return [...cells.map(inline), token];
  });
}

/** Notion has no HTML, so that stays as the text that it is. */
function createParser() {
  // The parser silently drops what is deeper than this. One level of a list is two of its own.
  const parser = new MarkdownIt({ linkify: true, maxNesting: 2 * (MAX_NESTING + 1) });
  parser.block.ruler.before("reference", "footnote", footnote, { alt: ["paragraph"] });
  parser.core.ruler.before("inline", "to_dos", toDos);
  parser.core.ruler.before("inline", "extra_cells", extraCells);
  // Addresses stay as they were typed. The caller decides which of them become links.
  parser.validateLink = () => true;
  parser.normalizeLink = parser.normalizeLinkText = (url) => url;
  parser.linkify
    .add("ftp:", null)
    .add("//", null)
    .add("www.", {
      validate: (text, at) => /^[^\s<]*[^\s<?!.,:;*_~'")\]]/.exec(text.slice(at))?.[0].length ?? 0,
      normalize: (match) => void (match.url = `http://${match.url}`),
    });
  return parser;
}

const wrapper = /^(bullet_list|ordered_list|thead|tbody|th|td)_/;
const nesting = /^(list_item|blockquote|strong|em|s)_/;

/** A list is left as its items, and a table as its rows, each with the text of its cells. */
function treeOf(tokens: readonly Token[]): Node[] {
  const top: Node[] = [];
  const open: Node[] = [];
  let depth = 0;
  for (const token of tokens.filter(({ type }) => !wrapper.test(type))) {
    if (nesting.test(token.type)) depth += token.nesting;
    if (depth > MAX_NESTING) throw tooDeep("The Markdown");
    if (token.nesting < 0) open.pop();
    else {
      const node = { token, children: treeOf(token.children ?? []) };
      (open.at(-1)?.children ?? top).push(node);
      if (token.nesting > 0) open.push(node);
    }
  }
  return top;
}

const pages = createParser();
const comments = createParser().disable(["heading", "lheading", "list", "blockquote", "hr", "table", "code"]);

export const parsePage = (markdown: string): Node[] => treeOf(pages.parse(markdown, {}));

/** Only paragraphs and fenced code. The marks of a list or a heading stay as text. */
export const parseComment = (markdown: string): Node[] => treeOf(comments.parse(markdown, {}));
