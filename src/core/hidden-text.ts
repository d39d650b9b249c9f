import { Parser } from "htmlparser2";
import MarkdownIt from "markdown-it";
import { fenced, inert } from "./text.js";

/** A closing tag is looked for among all that are open, so this keeps the work linear. No page is nested so deep. */
const MAX_DEPTH = 100;
const MAX_URL = 300;

/** Joiners are left, since scripts and emoji need them, but not a run of them, which can only be a code. */
const invisible = /(?!\p{Join_Control}|\ufe0f)\p{Default_Ignorable_Code_Point}|(?:\p{Join_Control}|\ufe0f){3,}/gu;

const unshown = new Set("script style template noscript iframe object svg math title video audio rp".split(" "));

/** What stands before and after an element's text. */
const marks: Partial<Record<string, [string, string?]>> = {
  p: ["", "\n"],
  li: ["- "],
  td: ["| "],
  th: ["| "],
  br: ["\n"],
  img: ["[image]"],
  code: ["`", "`"],
  del: ["~~", "~~"],
  s: ["~~", "~~"],
  blockquote: ["Quoted:", "End of quote.\n"],
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((level) => [`h${level}`, [`${"#".repeat(level)} `, "\n"]])),
};

const markdown = new MarkdownIt({ html: true });

interface Element {
  name: string;
  attributes: Record<string, string>;
  text: string;
}

const isHidden = ({ name, attributes }: Element) =>
  unshown.has(name) ||
  "hidden" in attributes ||
  /display\s*:\s*none|visibility\s*:\s*hidden/i.test(attributes.style ?? "");

function spell(element: Element, parent: Element): string {
  const { name, attributes, text } = element;
  if (isHidden(element)) return "";
  if (name === "pre") return `${fenced(text)}\n`;
  if (parent.name === "pre") return text;
  const { href = "" } = attributes;
  const isLink = name === "a" && /^https?:\S+$/.test(href) && href.length <= MAX_URL;
  if (isLink && text.trim() && text !== href) return `[${text}](${href})`;
  const [before = "", after = ""] = (Object.hasOwn(marks, name) && marks[name]) || [];
  return before + text + after;
}

/** For text that is shown as it is written, such as a title. */
export const withoutInvisibles = (text: string): string => inert(text.replace(/\r\n?/g, "\n")).replace(invisible, "");

/**
 * Markdown as a person reading the page would see it, so that an agent is told nothing that they were not. It is
 * rendered and then read, because only a parser can tell a comment in code, which is shown, from one that is not.
 */
export function withoutHiddenText(source: string): string {
  const page: Element = { name: "", attributes: {}, text: "" };
  const open: Element[] = [];
  const innermost = () => open.at(-1) ?? page;
  const parser = new Parser({
    onopentag(name, attributes) {
      if (open.push({ name, attributes, text: "" }) > MAX_DEPTH) parser.pause();
    },
    ontext: (text) => void (innermost().text += text),
    onclosetag() {
      const closed = open.pop();
      if (closed) innermost().text += spell(closed, innermost());
    },
  });
  parser.end(markdown.render(source));
  return withoutInvisibles(page.text).trim();
}

/** What a forge may find mentions in: all but the code. */
export const outsideCode = (source: string): string =>
  markdown
    .parse(source, {})
    .flatMap((block) => block.children ?? [block])
    .map(({ type, content }) => (type === "fence" || type.startsWith("code_") ? "" : content))
    .join("\n");
