import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import type { FileAdditions } from "../../core/ports/git.js";
import type { GitCaller } from "./exec.js";

const PIECE_BYTES = 4 * 1024 * 1024;
/** Longer than any secret, so that one which a piece cuts through is whole in the next. */
const OVERLAP = 16 * 1024;
/** Git calls a file binary if it has a NUL this early. */
const SNIFFED = 8000;

/** Where Git LFS keeps a repository's files. Undefined if it is not installed, and so could upload none. */
export const findLargeFiles = async (git: GitCaller): Promise<string | undefined> =>
  /^LocalMediaDir=(.+)$/m.exec((await git.ask(["lfs", "env"])) ?? "")?.[1];

/** A text file of any size, in pieces. One that is not on this machine cannot be uploaded from it. */
export async function* readLargeFile(folder: string, oid: string, path: string): AsyncGenerator<FileAdditions> {
  const file = join(folder, oid.slice(0, 2), oid.slice(2, 4), oid);
  if (!existsSync(file)) return;
  let [carried, firstLine] = ["", 1];
  for await (const piece of createReadStream(file, { encoding: "utf8", highWaterMark: PIECE_BYTES })) {
    const text = `${carried}${piece}`;
    if (!carried && text.slice(0, SNIFFED).includes("\0")) return;
    const lines = Array.from(text.split("\n").keys(), (index) => firstLine + index);
    yield { path, isNew: false, text, lines };
    carried = text.slice(-OVERLAP);
    firstLine += lines.length - carried.split("\n").length;
  }
}
