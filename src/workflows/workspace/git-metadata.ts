import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isFile } from "../files.js";

/** The path that one of git's files names, which is relative to that file. */
function pathIn(file: string, pattern: RegExp): string | undefined {
  const named = isFile(file) ? pattern.exec(readFileSync(file, "utf8"))?.[1] : undefined;
  return named && resolve(dirname(file), named);
}

const commonDirectory = (gitDirectory: string) => pathIn(join(gitDirectory, "commondir"), /(.+)/) ?? gitDirectory;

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

/** All that git obeys when it is run in a folder. Whoever could write to any of it could have git run their code. */
export function gitMetadata(folder: string): string[] {
  const pointer = join(folder, ".git");
  if (!existsSync(pointer)) return dirname(folder) === folder ? [] : gitMetadata(dirname(folder));
  const own = pathIn(pointer, /^gitdir: (.+)$/m) ?? pointer;
  return [...new Set([pointer, commonDirectory(own), ...submodulePointers(join(own, "modules"))])];
}

export const MESSAGE_FILE = "COMMIT_EDITMSG";

/**
 * Gives a confined commit hook a git directory to write to, since such hooks stage and stash. It borrows the real one's
 * objects, and nothing but the commit message is taken back from it.
 */
export async function withThrowawayGit<T>(gitDirectory: string, work: (copy: string) => Promise<T>): Promise<T> {
  const common = commonDirectory(gitDirectory);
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
