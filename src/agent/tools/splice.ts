import { sharedEnds } from "../files.js";

// These strings hold one byte in each character, so bytes that are not UTF-8 pass through an edit unharmed.
const BOM = "\xef\xbb\xbf";
const bytesOf = (text: string) => Buffer.from(text).toString("latin1");
const withLineFeeds = (bytes: string) => bytes.replaceAll("\r\n", "\n");

/** Where an offset into the text with plain line feeds lies in the real one. */
function realOffset(real: string, offset: number): number {
  let shifted = offset;
  for (let at = real.indexOf("\r\n"); at >= 0 && at < shifted; at = real.indexOf("\r\n", at + 2)) shifted++;
  return shifted;
}

/** The start and end of a line's content. */
function spanOfLine(plain: string, line: number): [number, number] {
  let start = plain.startsWith(BOM) ? BOM.length : 0;
  for (let passed = 1; passed < line; passed++) start = plain.indexOf("\n", start) + 1;
  const end = plain.indexOf("\n", start);
  return [start, end < 0 ? plain.length : end];
}

/**
 * Replaces the only occurrence of `old` in the file, or in one `line` of it. Either line ending matches the other,
 * and new lines end as their neighbours do.
 */
export function replaceOnce(file: Buffer, old: string, replacement: string, line?: number): Buffer {
  const real = file.toString("latin1");
  const plain = withLineFeeds(real);
  const [sought, wanted] = [withLineFeeds(bytesOf(old)), withLineFeeds(bytesOf(replacement))];
  const [from, to] = line ? spanOfLine(plain, line) : [0, plain.length];
  const scope = plain.slice(from, to);
  const found = scope.indexOf(sought);
  const where = line ? `line ${line}` : "the file";
  if (found < 0) throw new Error(`old is not in ${where}. Read it again, and copy the text exactly.`);
  if (found !== scope.lastIndexOf(sought))
    throw new Error(`old is in ${where} more than once. Include more around it.`);

  const { head, tail } = sharedEnds(sought, wanted);
  const start = realOffset(real, from + found + head);
  const end = realOffset(real, from + found + sought.length - tail);
  const nearestBreak = real.includes("\n", start) ? real.indexOf("\n", start) : real.lastIndexOf("\n");
  const inserted = wanted
    .slice(head, wanted.length - tail)
    .replaceAll("\n", real[nearestBreak - 1] === "\r" ? "\r\n" : "\n");
  return Buffer.from(real.slice(0, start) + inserted + real.slice(end), "latin1");
}

/** A line that the file has keeps its ending, and a new one ends as the one before it. */
function withEndingsOf(real: string, bytes: string): string {
  const endings = new Map<string, string[]>();
  let ending = "";
  for (const line of real.split("\n").slice(0, -1).reverse()) {
    ending = line.endsWith("\r") ? "\r\n" : "\n";
    const text = line.replace(/\r$/, "");
    if (!endings.get(text)?.push(ending)) endings.set(text, [ending]);
  }
  const lines = bytes.split(/\r?\n/);
  const last = lines.pop();
  return lines.map((line) => line + (ending = endings.get(line)?.pop() ?? ending)).join("") + last;
}

/** New content with the byte order mark and line endings of the file that it replaces, which a model never sees. */
export function inStyleOf(file: Buffer | undefined, content: string): Buffer {
  const real = file?.toString("latin1") ?? "";
  const bytes = bytesOf(content);
  const mark = real.startsWith(BOM) && !bytes.startsWith(BOM) ? BOM : "";
  return Buffer.from(real.includes("\r\n") ? withEndingsOf(real, mark + bytes) : mark + bytes, "latin1");
}
