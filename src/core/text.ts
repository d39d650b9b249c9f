import { stripVTControlCharacters } from "node:util";

// oxlint-disable-next-line no-control-regex -- matching control characters is the point
const controls = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/** Text that cannot move the cursor, recolour the terminal or reorder what is shown. Keeps tabs and line feeds. */
export const inert = (text: string): string => stripVTControlCharacters(text).replace(controls, "");

/** The same for text that a person is to approve. Nothing is dropped, since a shell would not drop it either. */
export const spelledOut = (text: string): string =>
  text
    .replaceAll("\r\n", "\n")
    .replace(controls, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const oneLine = (text: string): string => inert(text).replace(/\s+/g, " ").trim();

export const firstLine = (text: string): string => text.split("\n", 1)[0] ?? "";

export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;

/** The end of a log, which is where the reason for a failure usually is. */
export const tail = (text: string, length: number): string =>
  text.length > length ? `…${text.slice(-length).replace(/^[\udc00-\udfff]/, "")}` : text;

export const shortSha = (sha: string): string => sha.slice(0, 10);

export const dollars = (amount: number): string => `$${amount.toFixed(2)}`;

export const count = (amount: number, noun: string, plural = `${noun}s`): string =>
  `${amount} ${amount === 1 ? noun : plural}`;

/** Latin letters that are not another with a mark on it. */
// prettier-ignore
const plainLetters: Partial<Record<string, string>> = {
  ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ħ: "h", ı: "i", ə: "e",
};

/** Lower-case ASCII words joined by dashes, safe in a ref or a path. Empty when the text has none. */
export const slug = (text: string): string =>
  text
    .normalize("NFKD")
    .replace(/\p{Mark}/gu, "")
    .toLowerCase()
    .replace(/\p{Script=Latin}/gu, (letter) => plainLetters[letter] ?? letter)
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-/, "")
    .replace(/^(?=.{41})(.{20,40})-.*$/, "$1")
    .slice(0, 40)
    .replace(/-$/, "");

/** One word of a shell command that is shown to a person. */
export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** The source of a regular expression that matches just this text. */
export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** A Markdown code block that its content cannot close. */
export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

/** Colours take no room. */
const widthOf = (cell: string) => (cell.includes("\u001b") ? stripVTControlCharacters(cell) : cell).length;

/** Rows of cells, padded into columns. */
export function aligned(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows)
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, widthOf(cell))));
  const pad = (cell: string, column: number, row: readonly string[]) =>
    column === row.length - 1 ? cell : cell + " ".repeat((widths[column] ?? 0) - widthOf(cell));
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}
