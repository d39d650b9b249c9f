import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isWithin } from "../core/paths.js";
import { badUsage, refused } from "../core/problems.js";

const KIB = 1024;
export const MIB = 1024 * KIB;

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
export function readTextFile(path: string, maxBytes = 256 * KIB): string {
  if (!isFile(path)) throw badUsage("file_not_found", `There is no file at ${path}.`, "Check the path.");
  if (statSync(path).size > maxBytes) {
    const limit = maxBytes < MIB ? `${maxBytes / KIB} KiB` : `${maxBytes / MIB} MiB`;
    throw badUsage("file_too_large", `${path} is over the limit of ${limit}.`, "Move part of it into other files.");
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

export const realPath = (path: string): string => (existsSync(path) ? realpathSync.native(path) : path);

/** Whether a path is a folder or lies under it, once links are followed. */
export const leadsInto = (path: string, folder: string): boolean => isWithin(realPath(path), realPath(folder));

/** Gives the path back, unless a link on the way to it leads out of `root`. An agent can make links. */
export function requireInside(root: string, path: string): string {
  let folder = dirname(path);
  while (!existsSync(folder)) folder = dirname(folder);
  if (!existsSync(root) || leadsInto(folder, root)) return path;
  throw refused(
    "outside_workspace",
    `${path} leads out of ${root} through a link.`,
    "Remove the link, then run the command again.",
  );
}

/** Replaces a file in one step. A link at the path is replaced, and not followed. */
export function replaceFile(path: string, content: string | Buffer, mode = 0o600): void {
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}.${Math.random().toString(36).slice(2)}`;
  writeFileSync(draft, content, { mode, flag: "wx" });
  renameSync(draft, path);
}

/** Sorted, and none if the folder is missing. */
export const namesIn = (folder: string) => (existsSync(folder) ? readdirSync(folder).sort() : []);
