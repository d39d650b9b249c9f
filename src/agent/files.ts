import { hash, randomUUID } from "node:crypto";
import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { Place } from "./workspace.js";

const LARGEST_FILE_MB = 64;

export const hashOf = (content: Buffer): string => hash("sha256", content);

/** Reading shows any other file, whatever its encoding. */
export const isBinary = (bytes: Buffer): boolean => bytes.subarray(0, 8000).includes(0);

/** Undefined if there is no such file. */
export function readBytes({ real, shown }: Place): Buffer | undefined {
  const stats = statSync(real, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw new Error(`${shown} is ${stats.isDirectory() ? "a folder" : "not a regular file"}.`);
  if (stats.size > LARGEST_FILE_MB * 2 ** 20) throw new Error(`${shown} is larger than ${LARGEST_FILE_MB} MB.`);
  return readFileSync(real);
}

export function readTextBytes(place: Place): Buffer {
  const bytes = readBytes(place);
  if (!bytes) throw new Error(`There is no file at ${place.shown}.`);
  if (isBinary(bytes)) throw new Error(`${place.shown} is not UTF-8 text.`);
  return bytes;
}

/** Root, as in a container, may always do this. Anybody else may only pick one of their own groups. */
function giveBack(path: string, { uid, gid }: Stats): void {
  try {
    chownSync(path, process.getuid?.() === 0 ? uid : -1, gid);
  } catch {}
}

/** A reader, or a crash, finds the old content or the new and nothing between. The file keeps its mode and owner. */
export function writeAtomically(path: string, content: Buffer): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  // Renaming would replace even a file that its owner made read-only.
  if (stats) accessSync(path, constants.W_OK);
  mkdirSync(dirname(path), { recursive: true });
  const draft = join(dirname(path), `.t3-${randomUUID()}`);
  try {
    writeFileSync(draft, content, { flag: "wx", mode: stats?.mode, flush: true });
    if (stats) {
      giveBack(draft, stats);
      chmodSync(draft, stats.mode);
    }
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** How many items two sequences share at their start, and then at their end. */
export function sharedEnds(a: ArrayLike<unknown>, b: ArrayLike<unknown>): { head: number; tail: number } {
  const shorter = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && a[head] === b[head]) head++;
  while (head + tail < shorter && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return { head, tail };
}
