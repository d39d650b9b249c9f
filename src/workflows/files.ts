import { readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { badUsage } from "../core/problems.js";

const MAX_BYTES = 256 * 1024;

/** A path as a person types it: `~/…`, relative or absolute. */
export const expandPath = (path: string, from: string, userHome: string): string =>
  /^~(\/|$)/.test(path) ? join(userHome, path.slice(1)) : resolve(from, path);

export const isFile = (path: string): boolean => {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
};

/** The text of a file that a person wrote, without a byte order mark and with plain line feeds. */
export function readTextFile(path: string): string {
  if (!isFile(path)) throw badUsage("file_not_found", `There is no file at ${path}.`, "Check the path.");
  if (statSync(path).size > MAX_BYTES) {
    throw badUsage("file_too_large", `${path} is over the limit of 256 KiB.`, "Move logs and data into other files.");
  }
  const notText = () => badUsage("not_utf8", `${path} is not UTF-8 text.`, "Save it with the UTF-8 encoding.");
  const bytes = readFileSync(path);
  if (bytes.includes(0)) throw notText();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw notText();
  }
}
