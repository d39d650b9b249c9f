import { aligned, inert, oneLine } from "./text.js";

const SECTION_CHARACTERS = 3000;
const TABLE_ROWS = 100;
const TABLE_COLUMNS = 20;
const JOINER = "\u2060";

/** Every ping and disguised link is written in angle brackets, so escaped text can hold none. */
export const escapeText = (text: string): string =>
  inert(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Slack may turn these bare words into pings by itself. */
export const withoutPings = (text: string): string =>
  text.replace(/(?<![a-z\d])@(?=(channel|here|everyone|group)(?![a-z\d]))/gi, `@${JOINER}`);

function unwrap(_whole: string, target: string, label?: string): string {
  if (/^[@#!]/.test(target)) return `${target.startsWith("#") ? "#" : "@"}${label ?? target.slice(1)}`;
  const wasLinkedBySlack = label === target || label === target.replace(/^(https?:\/\/|mailto:|tel:)/, "");
  return label === undefined ? target : wasLinkedBySlack ? label : `${label} (${target})`;
}

/** What was typed, from what Slack keeps. A link that somebody labelled keeps its address too. */
export const decodeText = (stored: string): string =>
  stored
    .replace(/<([^<>|]+)(?:\|([^<>]*))?>/g, unwrap)
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&");

type Rows = readonly (readonly string[])[];

/** A Markdown table, whose first row is its headings. No cell can break out of it. */
export function pipeTable([headings = [], ...rows]: Rows): string {
  const line = (cells: readonly string[]) =>
    `| ${cells.map((cell) => oneLine(cell).replaceAll("|", "\\|")).join(" | ")} |`;
  return [headings, headings.map(() => "---"), ...rows].map(line).join("\n");
}

const CODE_OR_TABLE = /^```[^]*?```|^(\|.*\|[ \t]*\n\|[-:| \t]+\|[ \t]*(?:\n\|.*\|[ \t]*)*)$/gm;

const rowsOf = (table: string): Rows =>
  table
    .split("\n")
    .filter((_line, index) => index !== 1)
    .map((line) =>
      line
        .trim()
        .slice(1, -1)
        .split(/(?<!\\)\|/)
        .map((cell) => cell.trim().replaceAll("\\|", "|")),
    );

const monospace = (rows: Rows) => `\`\`\`\n${aligned(rows).replace(/`(?=`)/g, `\`${JOINER}`)}\n\`\`\``;

/** Slack does not render Markdown's tables, so each becomes aligned text in a code block. */
export const withMonospaceTables = (text: string): string =>
  text.replace(CODE_OR_TABLE, (whole, table?: string) => (table ? monospace(rowsOf(table)) : whole));

/** The text as blocks, with its first table as Slack's own: a message may have one. Undefined if none fits. */
export function tableBlocks(text: string): object[] | undefined {
  const found = [...text.matchAll(CODE_OR_TABLE)].find(([, table]) => table);
  if (!found) return undefined;
  const rows = rowsOf(found[0]);
  const columns = Math.max(...rows.map((row) => row.length));
  const around = [text.slice(0, found.index), text.slice(found.index + found[0].length)];
  const [before = "", after = ""] = around.map((part) => escapeText(withMonospaceTables(part)).trim());
  if (rows.length > TABLE_ROWS || columns > TABLE_COLUMNS || Math.max(before.length, after.length) > SECTION_CHARACTERS)
    return undefined;
  const section = (part: string) =>
    part ? [{ type: "section", text: { type: "mrkdwn", text: part, verbatim: true } }] : [];
  // Slack refuses an empty cell.
  const cells = rows.map((row) =>
    Array.from({ length: columns }, (_, at) => ({ type: "raw_text", text: row[at] || "-" })),
  );
  return [...section(before), { type: "table", rows: cells }, ...section(after)];
}

const EMOJI = "[\\p{Extended_Pictographic}\\p{Emoji_Modifier}\\p{Regional_Indicator}\\u200d\\ufe0f]";
const ONE_EMOJI = `[\\d#*]\\ufe0f?\\u20e3|${EMOJI}`;
const EMOJI_RUN = new RegExp(`(?:${ONE_EMOJI})+`, "u");
const HELD_EMOJI = new RegExp(`:[\\w+'-]+:|${ONE_EMOJI}`, "uy");

/** Every place in the text where a run of emoji can end, if it starts at one of these. */
function afterEmoji(text: string, starts: readonly number[]): number[] {
  const ends = new Set<number>();
  function step(at: number) {
    HELD_EMOJI.lastIndex = at;
    if (HELD_EMOJI.test(text)) ends.add(HELD_EMOJI.lastIndex);
  }
  starts.forEach(step);
  // A set's walk takes in what is added on the way.
  ends.forEach(step);
  return [...ends];
}

/** Whether a decoded message is this text, given that Slack keeps emoji by name and may fold white space. */
export function readsAs(held: string, sent: string): boolean {
  const text = oneLine(held);
  let places = [0];
  for (const [index, literal] of oneLine(withMonospaceTables(sent)).split(EMOJI_RUN).entries()) {
    const starts = index === 0 ? places : afterEmoji(text, places);
    places = starts.filter((at) => text.startsWith(literal, at)).map((at) => at + literal.length);
  }
  return places.includes(text.length);
}

/** Pieces that each fit a message, broken after a line where there is one. Together they are the whole text. */
export const splitText = (text: string): string[] =>
  text.match(
    new RegExp(`[^]{1,${SECTION_CHARACTERS}}$|[^]{1000,${SECTION_CHARACTERS - 1}}\\n|[^]{${SECTION_CHARACTERS}}`, "gu"),
  ) ?? [];
