import { readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Checkout, ManagedRepo } from "../../core/guard/inquiry.js";
import type { Environment } from "../../core/ports/processes.js";

// The hook runs before every tool call, so it reads git's files itself, and starts git only for the rare question.

const MAX_BYTES = 1024 * 1024;

/** A command may name any path at all, and one that cannot be looked at is as good as missing. */
function orNothing<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

const statOf = (path: string) => orNothing(() => statSync(path, { throwIfNoEntry: false }));

export const changedAt = (path: string): number | null => statOf(path)?.ctimeMs ?? null;

export function readIfThere(path: string): string | undefined {
  const found = statOf(path);
  return found?.isFile() && found.size <= MAX_BYTES ? orNothing(() => readFileSync(path, "utf8")) : undefined;
}

/** Unlike the one in files.ts it never throws, and follows the links above a path that does not exist. */
export const realPath = (path: string): string =>
  (statOf(path) && orNothing(() => realpathSync.native(path))) ??
  (dirname(path) === path ? path : join(realPath(dirname(path)), basename(path)));

/** The checkout that holds a path, which need not exist. A caller with many paths keeps what was read in `seen`. */
export function findCheckout(
  path: string,
  repos: readonly ManagedRepo[],
  seen = new Map<string, Checkout>(),
): Checkout | undefined {
  if (!path.startsWith("/")) return undefined;
  let top = realPath(path);
  for (; !seen.has(top) && !statOf(join(top, ".git")); top = dirname(top)) if (top === "/") return undefined;
  if (seen.has(top)) return seen.get(top);

  const link = /^gitdir: (.*)/.exec(readIfThere(join(top, ".git")) ?? "")?.[1];
  const gitDirectory = resolve(top, link ?? ".git");
  const commonDirectory = realPath(resolve(gitDirectory, readIfThere(join(gitDirectory, "commondir"))?.trim() ?? "."));
  const branch = /^ref: refs\/heads\/(.*)/.exec(readIfThere(join(gitDirectory, "HEAD")) ?? "")?.[1];
  const repo = repos.find((known) => known.path === top || join(known.path, ".git") === commonDirectory);
  return seen.set(top, { top, gitDirectory, commonDirectory, branch, repo }).get(top);
}

export const gitAsker =
  (env: Environment) =>
  (cwd: string, ...args: string[]): string | undefined => {
    const { spawnSync } = process.getBuiltinModule("node:child_process");
    const quiet = ["--no-optional-locks", "-c", "core.fsmonitor=false"];
    const options = { cwd, env, encoding: "utf8", timeout: 10_000, maxBuffer: 64 * MAX_BYTES } as const;
    const { status, stdout, error } = spawnSync("git", [...quiet, ...args], options);
    if (error) throw error;
    return status === 0 ? stdout.trimEnd() : undefined;
  };
