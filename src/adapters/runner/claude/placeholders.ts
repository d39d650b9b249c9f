import { lstat, readdir, rm, rmdir } from "node:fs/promises";
import { basename, join } from "node:path";

const ignore = () => undefined;

const entriesOf = async (folder: string) =>
  ((await readdir(folder).catch(ignore)) ?? []).map((name) => join(folder, name));

/**
 * To keep a file such as `.bashrc` from being created, the sandbox mounts over an empty, read-only one, which stays
 * if Claude Code is killed. Git never checks out a read-only file, so none of these is the project's.
 */
export async function removePlaceholders(cwd: string): Promise<void> {
  const own = join(cwd, ".claude");
  const dotfiles = (await entriesOf(cwd)).filter((path) => basename(path).startsWith("."));
  // A link could lead out of the worktree.
  const hasOwn = (await lstat(own).catch(ignore))?.isDirectory();
  const inOwn = hasOwn ? await entriesOf(own) : [];
  for (const path of [...dotfiles, ...inOwn]) {
    const stats = await lstat(path);
    if (stats.isFile() && stats.size === 0 && (stats.mode & 0o222) === 0) await rm(path);
  }
  // Only an empty folder can be removed this way.
  if (hasOwn) for (const path of [join(own, ".cc-writes"), own]) await rmdir(path).catch(ignore);
}
