import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isFile, realPath } from "../files.js";

/** The path that one of git's files names, which is relative to that file. */
function pathIn(file: string, pattern: RegExp): string | undefined {
  const named = isFile(file) ? pattern.exec(readFileSync(file, "utf8"))?.[1] : undefined;
  return named && resolve(dirname(file), named);
}

/** Found through git's own records, since `.gitmodules` is a file that an agent can edit. */
function submodulePointers(folder: string): string[] {
  if (!existsSync(folder)) return [];
  if (!existsSync(join(folder, "HEAD"))) {
    const entries = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
    return entries.flatMap(({ name }) => submodulePointers(join(folder, name)));
  }
  const checkout = pathIn(join(folder, "config"), /^\s*worktree = "?(.+?)"?$/m);
  return [...(checkout ? [join(checkout, ".git")] : []), ...submodulePointers(join(folder, "modules"))];
}

interface GitPlaces {
  top: string;
  own: string;
  /** What a linked worktree shares with its main checkout. */
  common?: string | undefined;
}

/** Anybody who can write to a folder can leave a `.git` in it, so it counts as a worktree only if the repository agrees. */
function checkoutAt(folder: string): GitPlaces | undefined {
  const pointer = join(folder, ".git");
  const named = pathIn(pointer, /^gitdir: (.+)$/m) ?? pointer;
  if (!existsSync(join(named, "HEAD"))) return dirname(folder) === folder ? undefined : checkoutAt(dirname(folder));
  const own = realpathSync.native(named);
  const claimed = basename(dirname(own)) === "worktrees" && pathIn(join(own, "gitdir"), /(.+)/);
  const isLinked = claimed && realPath(dirname(claimed)) === realPath(folder);
  return { top: folder, own, common: isLinked ? resolve(own, "../..") : undefined };
}

/** The main checkout of the repository that holds a folder. Starting git to ask would slow a listing by a third. */
export function mainCheckoutOf(folder: string): string | undefined {
  const { top, common } = checkoutAt(folder) ?? {};
  return common && basename(common) === ".git" ? dirname(common) : top;
}

/** All that git obeys when it is run in a folder. Whoever could write to any of it could have git run their code. */
export function gitMetadata(folder: string): string[] {
  const found = checkoutAt(folder);
  if (!found) return [];
  const { top, own, common = own } = found;
  return [...new Set([join(top, ".git"), common, ...submodulePointers(join(own, "modules"))])];
}

export const MESSAGE_FILE = "COMMIT_EDITMSG";

/**
 * Gives a confined commit hook a git directory to write to, since such hooks stage and stash. It borrows the real one's
 * objects, and nothing but the commit message is taken back from it.
 */
export async function withThrowawayGit<T>(gitDirectory: string, work: (copy: string) => Promise<T>): Promise<T> {
  const common = resolve(gitDirectory, "../..");
  const copy = join(gitDirectory, "t3-hook");
  const remove = () => rmSync(copy, { recursive: true, force: true });
  const take = (from: string, names: string[]) => {
    for (const name of names.filter((each) => existsSync(join(from, each))))
      cpSync(join(from, name), join(copy, name), { recursive: true, preserveTimestamps: true });
  };
  remove();
  try {
    mkdirSync(join(copy, "objects/info"), { recursive: true });
    writeFileSync(join(copy, "objects/info/alternates"), `${join(common, "objects")}\n`);
    take(common, ["config", "info", "packed-refs", "refs", "reftable", "shallow"]);
    take(gitDirectory, ["HEAD", "index", "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", MESSAGE_FILE]);
    const result = await work(copy);
    // A link could lead to a file that the hook itself cannot read.
    if (lstatSync(join(copy, MESSAGE_FILE), { throwIfNoEntry: false })?.isFile())
      writeFileSync(join(gitDirectory, MESSAGE_FILE), readFileSync(join(copy, MESSAGE_FILE)));
    return result;
  } finally {
    remove();
  }
}
