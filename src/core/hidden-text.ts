import { inert } from "./text.js";

/** Joiners are left, since scripts and emoji need them, but not a run of them, which can only be a code. */
const invisible = /(?!\p{Join_Control}|\ufe0f)\p{Default_Ignorable_Code_Point}|(?:\p{Join_Control}|\ufe0f){3,}/gu;

/** What Markdown takes in and does not show. Each is bounded, or ends with the text, so that none can backtrack far. */
const unrendered: [RegExp, string][] = [
  [/<!--[^]*?(?:-->|$)|<\?[^]*?(?:\?>|$)|<!\[CDATA\[[^]*?(?:\]\]>|$)/g, ""],
  [/<(script|style|template|noscript)\b[^]*?(?:<\/\1\s*>|$)/gi, ""],
  [
    /<(\w+)\b[^<>]{0,1000}?(?:\shidden\b|display\s*:\s*none|visibility\s*:\s*hidden)[^<>]{0,1000}>[^]*?(?:<\/\1\s*>|$)/gi,
    "",
  ],
  [/!\[[^\]]{0,5000}\]/g, "![]"],
  [/(\]\([^\s()]{1,2000})\s+["'(][^\n]{0,5000}?["')]\)/g, "$1)"],
  [/^ {0,3}\[[^\]\n]{1,1000}\]:[ \t]*(https?:\/\/\S+)?.*$/gm, "$1"],
  [/<(\/?[a-z][\w-]{0,50})\s[^<>]{1,5000}>/gi, "<$1>"],
];

const shownAsProse = (text: string) => unrendered.reduce((rest, [pattern, kept]) => rest.replace(pattern, kept), text);

/**
 * An issue's text as a person reading the page would see it, so that an agent is told nothing that they were not. Code is
 * shown as it is written, and so is kept, unless it begins inside something hidden.
 */
export function withoutHiddenText(text: string): string {
  const visible = inert(text.replace(/\r\n?/g, "\n")).replace(invisible, "");
  const codeOrComment = /<!--[^]*?(?:-->|$)|^(```|~~~)[^\n]*\n([^]*?)^\1[ \t]*$|(`[^`\n]{1,2000}`)/gm;
  const blocks: string[] = [];
  // Control characters have gone, so one can stand in for each piece of code.
  const marked = visible.replace(codeOrComment, (whole, fence?: string, code?: string, span?: string) => {
    if (!fence && !span) return whole;
    return `\0${blocks.push(span ?? `${fence}\n${code}${fence}`) - 1}\0`;
  });
  return shownAsProse(marked)
    .replace(/\0(\d+)\0/g, (_whole, index: string) => blocks[Number(index)] ?? "")
    .trim();
}
