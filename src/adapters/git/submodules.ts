import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { realpath } from "node:fs/promises";
import { type GitCaller, records } from "./exec.js";

/**
 * Left to itself, git runs inside any repository that it finds at a submodule's path, and obeys its configuration.
 * An agent can make one there. With this, git reads only which commit it is at.
 */
export const STAY_OUTSIDE = "--ignore-submodules=dirty";

const SUBMODULE_MODE = "160000";

/** Submodules' own repositories, which stay here after a submodule is removed or deinitialised. */
export function repositoriesUnder(folder: string): string[] {
  if (!existsSync(folder)) return [];
  if (existsSync(join(folder, "HEAD"))) return [folder, ...repositoriesUnder(join(folder, "modules"))];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) => repositoriesUnder(join(folder, name)));
}

export interface Submodule {
  /** From the top of the worktree. */
  path: string;
  /** The output of git, run there with the repository that is on record, whatever its `.git` says. */
  run: (...args: string[]) => Promise<string>;
}

/** The submodules, at any depth, that are checked out from the worktree's git directory, which no agent can write to. */
export async function ownSubmodules(top: string, gitDirectory: string, git: GitCaller): Promise<Submodule[]> {
  const found = [];
  for (const repository of repositoriesUnder(join(gitDirectory, "modules"))) {
    const named = await git.ask(["config", "--file", join(repository, "config"), "core.worktree"]);
    const folder = named && resolve(await realpath(repository), named);
    if (!folder || !existsSync(join(folder, ".git"))) continue;
    const there = ["-C", folder, `--git-dir=${repository}`, `--work-tree=${folder}`];
    found.push({
      path: relative(await realpath(top), folder),
      run: (...args: string[]) => git.must([...there, ...args]),
    });
  }
  return found;
}

/** The paths of those that differ from their head. */
export async function withChanges(submodules: readonly Submodule[], ...flags: string[]): Promise<string[]> {
  const paths = [];
  for (const { path, run } of submodules)
    if (await run("status", "--porcelain", "--untracked-files=all", STAY_OUTSIDE, ...flags)) paths.push(path);
  return paths;
}

/** The paths of submodules, at any depth, that hold a repository of some other origin, such as an existing clone. */
export async function foreignSubmodules(top: string, git: GitCaller, own: readonly Submodule[]): Promise<string[]> {
  const paths = [];
  for (const { path, run } of [{ path: "", run: (...args: string[]) => git.must(args) }, ...own]) {
    const links = records(await run("ls-files", "--stage", "-z")).filter((entry) => entry.startsWith(SUBMODULE_MODE));
    paths.push(...links.map((entry) => join(path, entry.slice(entry.indexOf("\t") + 1))));
  }
  return paths.filter((path) => isForeign(top, path, own));
}

export const isForeign = (top: string, path: string, own: readonly Submodule[]): boolean =>
  existsSync(join(top, path, ".git")) &&
  lstatSync(join(top, path)).isDirectory() &&
  !own.some((submodule) => submodule.path === path);

/** Checks out the commits that the index names, in the submodules at these paths or else in all. */
export async function updateSubmodules(git: GitCaller, gitDirectory: string, paths: readonly string[] = []) {
  // Git refuses a submodule at a local path unless told otherwise. A user who has cloned these has told it.
  const trust = existsSync(join(gitDirectory, "../../modules")) ? ["-c", "protocol.file.allow=always"] : [];
  const update = ["submodule", "--quiet", "update", "--init", "--recursive", "--checkout"];
  await git.must([...trust, ...update, "--", ...paths.map((path) => `:(literal)${path}`)]);
}

/** The submodules that the index has moved since a commit, and that are still where it had them, or not there at all. */
export async function laggingSubmodules(top: string, git: GitCaller, own: readonly Submodule[], since: string) {
  const changes = await git.must(["diff-index", "--cached", "--ignore-submodules=none", "-z", since]);
  const paths = [];
  for (const [, mode, before, path = ""] of changes.matchAll(/:\d+ (\d+) (\w+) \w+ \w\0([^\0]+)\0/g)) {
    if (mode !== SUBMODULE_MODE || isForeign(top, path, own)) continue;
    const submodule = own.find((each) => each.path === path);
    if (!submodule || (await submodule.run("rev-parse", "HEAD")) === before) paths.push(path);
  }
  return paths;
}
