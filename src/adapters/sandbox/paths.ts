import { realpathSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isWithin } from "../../core/paths.js";
import type { Confinement } from "../../core/ports/sandbox.js";

/** In rising order of precedence, for when one path is named twice. `private` is an empty folder of the command's own. */
const accesses = ["write", "read", "private", "hide"] as const;

export type Access = (typeof accesses)[number];

export interface Rule {
  /** With no link in it. */
  path: string;
  access: Access;
  isFolder: boolean;
}

export interface View {
  /** Each overrides those before it. Whatever none covers can be read. */
  rules: Rule[];
  /** Links that lead to a permitted path, and that the command would not otherwise see. */
  links: { path: string; target: string }[];
}

/** What the host adds to a confinement. */
export interface Surroundings {
  /** Folders in which other programs keep their sockets and temporary files. */
  shared: string[];
  /** Sockets that are being listened on. */
  sockets: string[];
  /** What t3 needs in order to start the command. Readable wherever it is. */
  essentials: string[];
  /** What programs expect to find, such as the folders on PATH. Readable unless it is hidden. */
  expected: string[];
}

function locate(path: string): Omit<Rule, "access"> | undefined {
  try {
    return { path: realpathSync.native(path), isFolder: statSync(path).isDirectory() };
  } catch {
    return undefined;
  }
}

const inOrder = (rules: Rule[]) =>
  rules.toSorted((a, b) => a.path.length - b.path.length || accesses.indexOf(a.access) - accesses.indexOf(b.access));

/** Turns a confinement into rules about the files that exist now. */
export function planView(
  confinement: Omit<Confinement, "allowedHosts" | "reaches" | "listens">,
  cwd: string,
  host: Surroundings,
): View {
  const writable = [...confinement.writable, confinement.cacheDir];
  const rules: Rule[] = [];
  const accessAt = (path: string) =>
    inOrder(rules.filter((rule) => isWithin(path, rule.path))).at(-1)?.access ?? "read";
  const isCovered = (path: string) => ["private", "hide"].includes(accessAt(path));

  /** An earlier command may have left a link in a writable folder, so a path through one permits nothing. */
  const isPlanted = (path: string, real: string) =>
    writable.some((root) => isWithin(path, root) && real !== join(locate(root)?.path ?? root, relative(root, path)));

  const permitted: View["links"] = [];
  function add(access: Access, paths: string[], applies = (_real: string) => true): void {
    for (const path of paths) {
      const found = locate(path);
      const permits = access === "write" || access === "read";
      if (!found || (permits && isPlanted(path, found.path))) continue;
      if (permits) permitted.push({ path, target: found.path });
      if (applies(found.path)) rules.push({ ...found, access });
    }
  }

  add("private", host.shared);
  add("hide", confinement.hidden);
  add("write", writable);
  add("read", confinement.readOnly);
  add("read", [cwd, ...confinement.sockets, ...host.essentials], isCovered);
  add("read", host.expected, (real) => accessAt(real) === "private");
  const allowedSockets = confinement.sockets.map((path) => locate(path)?.path);
  add("hide", host.sockets, (real) => !isCovered(real) && !allowedSockets.includes(real));

  // Renaming a folder above a protected path would free its name. A folder with a rule of its own cannot be renamed.
  for (const { path } of rules.filter((rule) => rule.access !== "write")) {
    for (let above = dirname(path); above !== "/" && accessAt(above) === "write"; above = dirname(above)) {
      rules.push({ path: above, access: "write", isFolder: true });
    }
  }

  const links: View["links"] = [];
  for (const link of permitted.toSorted((a, b) => a.path.length - b.path.length)) {
    const isLost = link.path !== link.target && isCovered(link.path) && !isCovered(link.target);
    if (isLost && !links.some(({ path }) => isWithin(link.path, path))) links.push(link);
  }
  return { rules: [...new Map(inOrder(rules).map((rule) => [rule.path, rule])).values()], links };
}
