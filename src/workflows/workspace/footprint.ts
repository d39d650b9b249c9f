import { hash } from "node:crypto";
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import type { WorktreeStatus } from "../../core/ports/git.js";
import type { Footprint } from "../../core/ticket.js";

type Period = Footprint["periods"][number];
export type Maker = Period[2];

/** File systems stamp files from a clock that can lag ours by a few milliseconds. */
const CLOCK_LAG_MS = 12;

const periodSince = (start: number, by: Maker): Period => [start - CLOCK_LAG_MS, Date.now() + 1, by];

/** More files than this in one build or cache folder, or a larger one, is a tool's output and not typed by hand. */
const BY_HAND = { files: 500, bytes: 1 << 20 };

/** Never source code, even in a project that forgot to ignore them. */
const caches = /^((?:.*?\/)??(node_modules|__pycache__|\.(venv|tox|pytest_cache|mypy_cache|ruff_cache|nyc_output))\/)/;

/** Build output and logs, by their usual names. They count only where the project ignores them. */
const builds =
  /(^|\/)((_?build|dist|target|coverage|\.(next|nuxt|svelte-kit|turbo|cache|gradle)|[^/]+\.egg-info)\/|(\.coverage|\.eslintcache|[^/]+\.(pyc|o|tsbuildinfo))$)/;
const logs = /(^|\/)((logs?|tmp|out|test-results|playwright-report)\/|[^/]+\.(log|pid|sock)$)/;

/** The entry of `paths` that is the path or holds it. */
export function entryFor(paths: ReadonlySet<string>, path: string): string | undefined {
  for (let end = path.indexOf("/"); end >= 0; end = path.indexOf("/", end + 1)) {
    if (paths.has(path.slice(0, end + 1))) return path.slice(0, end + 1);
  }
  return paths.has(path) ? path : undefined;
}

/** Tells the untracked files that must never be committed. */
export function leftoversOf(footprint: Footprint): (path: string) => boolean {
  const paths = new Set([...footprint.paths, ...Object.keys(footprint.written)]);
  return (path) => caches.test(path) || entryFor(paths, path) !== undefined;
}

/** Paths that git does not track, with a cache as one entry however many files it holds. */
export const outsideGit = ({ untracked, ignored }: WorktreeStatus): string[] => [
  ...new Set([...untracked, ...ignored].map((path) => caches.exec(path)?.[1] ?? path)),
];

/** The change time, unlike the modification time, also moves when a file is copied or moved in. */
const changedDuring = ({ ctimeMs }: Stats, { periods }: Footprint, makers: readonly Maker[]) =>
  periods.some(([start, end, by]) => ctimeMs >= start && ctimeMs <= end && makers.includes(by));

/** Agents and services run for hours while the user works too, so their time explains only builds and logs. */
const makersOf = (path: string): Maker[] =>
  [caches, builds, logs].some((kind) => kind.test(path)) ? ["command", "agent", "service"] : ["command"];

const hashOf = (file: string): string =>
  hash("sha256", lstatSync(file).isSymbolicLink() ? readlinkSync(file) : readFileSync(file));

const isAsWritten = (root: string, path: string, { written }: Footprint) =>
  Object.hasOwn(written, path) && written[path] === hashOf(join(root, path));

/** Notes edits to files that t3 or a command made, before the next command touches them and hides the trace. */
export function noteEdits(root: string, footprint: Footprint): Footprint {
  const edited = [...footprint.paths, ...Object.keys(footprint.written)].filter((path) => {
    const stats = path.endsWith("/") ? undefined : lstatSync(join(root, path), { throwIfNoEntry: false });
    if (!stats || logs.test(path) || changedDuring(stats, footprint, makersOf(path))) return false;
    return stats.isDirectory() || !isAsWritten(root, path, footprint);
  });
  return { ...footprint, edited: [...new Set([...footprint.edited, ...edited])] };
}

/** Has `write` replace a file. Its hash vouches for it only if it held nothing before but what t3 had put there. */
export function noteWriting(root: string, footprint: Footprint, path: string, write: () => void): Footprint {
  if (!existsSync(join(root, path)) || isAsWritten(root, path, footprint)) {
    write();
    return { ...footprint, written: { ...footprint.written, [path]: hashOf(join(root, path)) } };
  }
  const noted = noteEdits(root, { ...footprint, written: { ...footprint.written, [path]: "" } });
  const start = Date.now();
  write();
  return { ...noted, periods: [...noted.periods, periodSince(start, "command")] };
}

/**
 * The footprint after something ran from `start` until now. All that a project's command makes can be made again.
 * What appears while an agent or a service runs is somebody's work, unless it is plainly a cache, a build or a log.
 */
export function widen(
  footprint: Footprint,
  by: Maker,
  start: number,
  before: readonly string[],
  after: WorktreeStatus,
): Footprint {
  const earlier = new Set([...before, ...footprint.paths, ...Object.keys(footprint.written)]);
  const ignored = new Set(after.ignored);
  const isOutput = (path: string) => caches.test(path) || (ignored.has(path) && makersOf(path).includes(by));
  const made = outsideGit(after).filter((path) => !earlier.has(path) && (by === "command" || isOutput(path)));
  return {
    ...footprint,
    paths: [...footprint.paths, ...made],
    periods: [...footprint.periods, periodSince(start, by)],
  };
}

/** Accounts for a command that t3 died during. What appeared after it was last seen is somebody else's. */
export function finishInterrupted(
  root: string,
  { unfinished, ...footprint }: Footprint,
  status: WorktreeStatus,
): Footprint {
  if (!unfinished) return footprint;
  const { before, start, end } = unfinished;
  const later = outsideGit(status).filter(
    (path) => (lstatSync(join(root, path), { throwIfNoEntry: false })?.ctimeMs ?? 0) > end,
  );
  return {
    ...widen(footprint, "command", start, [...before, ...later], status),
    periods: [...footprint.periods, [start - CLOCK_LAG_MS, end, "command"]],
  };
}

function* filesUnder(root: string, path: string): Generator<[string, Stats]> {
  const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
  if (stats?.isDirectory()) for (const name of readdirSync(join(root, path))) yield* filesUnder(root, join(path, name));
  else if (stats?.isFile() || stats?.isSymbolicLink()) yield [path, stats];
}

export interface Belongings {
  /** Files that somebody made or changed. They exist nowhere else. */
  handiwork: string[];
  /** Files that are t3's going by when they changed, which is good evidence but not proof. */
  probablyOurs: string[];
}

/** Sorts out the files that git does not have. Those in neither list can be made again. */
export function sortOut(
  root: string,
  status: WorktreeStatus,
  footprint: Footprint,
  isDisposable: (path: string) => boolean,
): Belongings {
  const known = new Set([...footprint.paths, ...Object.keys(footprint.written)]);
  const ignored = new Set(status.ignored);
  const belongings: Belongings = { handiwork: [], probablyOurs: [] };
  for (const entry of outsideGit(status).filter((path) => !isDisposable(path))) {
    // Output that appeared while somebody could have been working beside the tool that writes it.
    const doubtful: string[] = [];
    for (const [path, stats] of filesUnder(root, entry)) {
      if (isDisposable(path) || isAsWritten(root, path, footprint)) continue;
      const isOurs =
        entryFor(known, path) && !footprint.edited.includes(path) && changedDuring(stats, footprint, makersOf(path));
      const isOutput = caches.test(path) || (ignored.has(entry) && builds.test(path));
      if (!isOurs) belongings.handiwork.push(path);
      else if (!isOutput) belongings.probablyOurs.push(path);
      else if (stats.size <= BY_HAND.bytes && changedDuring(stats, footprint, ["agent", "service"]))
        doubtful.push(path);
    }
    if (doubtful.length <= BY_HAND.files) belongings.probablyOurs.push(...doubtful);
  }
  return belongings;
}
