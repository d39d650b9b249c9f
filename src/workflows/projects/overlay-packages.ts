import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { parse } from "jsonc-parser";
import * as z from "zod";
import { badUsage } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { expandPath, isFile } from "../files.js";

const PREFIX = "teatree-overlay-";

const manifest = z.lazy(() => {
  const entry = z.union([
    z.string(),
    z
      .object({ import: z.string().optional(), default: z.string().optional() })
      .transform((it) => it.import ?? it.default),
  ]);
  return z.object({
    main: z.string().optional(),
    exports: z
      .union([z.object({ ".": entry }).transform((it) => it["."]), entry])
      .optional()
      .catch(undefined),
  });
});

/** The overlay in a folder: `overlay.*`, or else what its package exports. One broken manifest must not stop t3. */
function entryIn(folder: string): string | undefined {
  const file = join(folder, "package.json");
  const { exports, main } = isFile(file) ? (manifest.safeParse(parse(readFileSync(file, "utf8"))).data ?? {}) : {};
  const names = [
    "overlay.ts",
    "overlay.js",
    "overlay.jsonc",
    "overlay.json",
    exports,
    main,
    isFile(file) ? "index.js" : undefined,
  ];
  return names.flatMap((name) => (name ? join(folder, name) : [])).find(isFile);
}

/** The file that `t3 overlay add` means: the file itself, a folder's, or an installed package's. */
export function locateOverlay({ cwd, userHome, packageRoot }: Context, typed: string): string {
  const path = expandPath(typed, cwd, userHome);
  if (isFile(path)) return path;
  const libraries = [...(createRequire(join(cwd, "x")).resolve.paths("x") ?? []), dirname(packageRoot)];
  const packages = libraries.flatMap((library) => [join(library, typed), join(library, PREFIX + typed)]);
  const found = [path, ...packages]
    .filter((folder) => existsSync(folder))
    .map(entryIn)
    .find(Boolean);
  if (found) return found;
  throw badUsage(
    "file_not_found",
    `${typed} is not a file, a folder with an overlay, or an installed package.`,
    "Check the path, or start one with t3 startoverlay NAME DIR",
  );
}

/** Packages named `teatree-overlay-NAME` that are installed beside t3. They need no registering. */
export function discoverOverlays({ packageRoot }: Context): { name: string; file: string }[] {
  const library = dirname(packageRoot);
  if (basename(library) !== "node_modules") return [];
  const within = (folder: string) => readdirSync(folder).map((name) => join(folder, name));
  return within(library)
    .flatMap((folder) => (basename(folder).startsWith("@") ? within(folder) : folder))
    .filter((folder) => basename(folder).startsWith(PREFIX))
    .map((folder) => ({
      name: basename(folder).slice(PREFIX.length),
      file: entryIn(folder) ?? join(folder, "overlay.ts"),
    }));
}
