import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { isWithin } from "../core/paths.js";
import type { Bounds, WorkspaceOptions } from "../core/ports/agent.js";
import { failed } from "../core/problems.js";

/** Where a path really leads. */
export interface Place {
  real: string;
  /** Relative to the root, unless it is outside. */
  shown: string;
  outside: boolean;
  protected: boolean;
  readOnly: boolean;
}

export interface Workspace extends Pick<WorkspaceOptions, "root" | "env" | "execute"> {
  locate(path: string): Place;
  /** The hidden paths that exist under the root, relative to it, which a walk has to leave out. */
  hiddenInside(): string[];
  /** The hash of each file as the model last knew it, by the path that is shown. */
  seen: Map<string, string>;
}

/** What git, t3 or another agent obeys, and would run outside any sandbox. Some file systems ignore case. */
const PROTECTED = /(^|\/)(\.git|\.teaagent|\.t3x|\.claude|\.codex|\.mcp\.json)(\/|$)/i;
const MOST_LINKS = 40;

/** Like `realpath`, for a path that need not exist yet. A link to nothing is followed too, as a write would follow it. */
function followLinks(path: string, links = 0): string {
  if (existsSync(path)) return realpathSync.native(path);
  const folder = followLinks(dirname(path), links);
  const entry = join(folder, basename(path));
  if (existsSync(entry)) return realpathSync.native(entry);
  if (!existsSync(`${folder}/.`) || !lstatSync(entry, { throwIfNoEntry: false })?.isSymbolicLink()) return entry;
  if (links === MOST_LINKS) throw new Error(`${entry} is a loop of links.`);
  return followLinks(from(folder, readlinkSync(entry)), links + 1);
}

/** Unlike `resolve`, leaves `..` for the file system, where it may come after a link. */
const from = (folder: string, path: string) => (isAbsolute(path) ? path : `${folder}/${path}`);

export function openFiles(options: Bounds): Omit<Workspace, "env" | "execute" | "seen"> {
  if (!statSync(options.root, { throwIfNoEntry: false })?.isDirectory())
    throw failed("cannot_start", `There is no folder at ${options.root}.`, "Check the path.");
  const root = realpathSync.native(options.root);
  const hidden = options.hiddenPaths.map((path) => followLinks(path));
  const readOnly = options.readOnlyPaths.map((path) => followLinks(path));
  // As in the sandbox, the deepest path decides: a root inside a hidden folder can still be used.
  const hiddenUnderRoot = hidden.filter((path) => isWithin(path, root));

  return {
    root,
    hiddenInside: () => hiddenUnderRoot.filter((path) => existsSync(path)).map((path) => relative(root, path)),

    locate(path) {
      const real = followLinks(from(root, path));
      const outside = !isWithin(real, root) || hiddenUnderRoot.some((folder) => isWithin(real, folder));
      const shown = outside ? real : relative(root, real) || ".";
      const isReadOnly = readOnly.some((folder) => isWithin(real, folder));
      const isProtected = PROTECTED.test(shown) || (!isAbsolute(path) && PROTECTED.test(path));
      return { real, shown, outside, protected: isProtected || isReadOnly, readOnly: isReadOnly };
    },
  };
}

export const openWorkspace = (options: WorkspaceOptions): Workspace => ({
  ...openFiles(options),
  env: options.env,
  seen: new Map(),
  execute: (launch, effect) => options.execute(launch, effect),
});
