import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { WorktreeStatus } from "../../core/ports/git.js";
import type { Footprint } from "../../core/ticket.js";

/** File systems stamp files from a clock that can lag ours by a few milliseconds. */
const CLOCK_LAG_MS = 12;

/** Never source code, even in a project that forgot to ignore them. */
const caches = /^(.*?(^|\/)(node_modules|__pycache__|\.(venv|tox|pytest_cache|mypy_cache|ruff_cache|nyc_output))\/)/;

/** Build output by its usual names. It counts only where the project ignores it. */
const builds =
  /(^|\/)((dist|build|out|target|coverage|\.next|\.turbo|\.cache|[^/]+\.egg-info)\/|\.coverage|\.eslintcache|[^/]+\.(pyc|o|tsbuildinfo))$/;

const covers = ({ paths }: Footprint, path: string) =>
  paths.some((known) => known === path || (known.endsWith("/") && path.startsWith(known)));

export const isLeftover = (footprint: Footprint, untracked: string): boolean =>
  caches.test(untracked) || covers(footprint, untracked);

/** Paths that git does not track, with a cache as one entry however many files it holds. */
export const outsideGit = ({ untracked, ignored }: WorktreeStatus): string[] => [
  ...new Set([...untracked, ...ignored].map((path) => caches.exec(path)?.[1] ?? path)),
];

/**
 * The footprint after something ran from `start` until now. All that a project's command makes can be made again.
 * What an agent makes is its work, unless it is plainly a cache or a build.
 */
export function widen(
  footprint: Footprint,
  by: "command" | "agent",
  start: number,
  before: WorktreeStatus,
  after: WorktreeStatus,
): Footprint {
  const earlier = new Set([...outsideGit(before), ...footprint.paths]);
  const isOutput = (path: string) => caches.test(path) || (builds.test(path) && after.ignored.includes(path));
  const made = outsideGit(after).filter((path) => !earlier.has(path) && (by === "command" || isOutput(path)));
  return {
    paths: [...footprint.paths, ...made],
    periods: [...footprint.periods, [start - CLOCK_LAG_MS, Date.now() + 1]],
  };
}

/** The first file at or under a path that somebody other than t3's commands made or changed. */
export function findHandiwork(root: string, path: string, footprint: Footprint): string | undefined {
  const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isDirectory()) {
    // The change time, unlike the modification time, also moves when a file is copied or moved in.
    const isOurs = footprint.periods.some(([start, end]) => stats.ctimeMs >= start && stats.ctimeMs <= end);
    return isOurs && covers(footprint, path) ? undefined : path;
  }
  for (const name of readdirSync(join(root, path))) {
    const found = findHandiwork(root, join(path, name), footprint);
    if (found) return found;
  }
  return undefined;
}
