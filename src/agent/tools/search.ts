import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import * as z from "zod";
import { isWithin } from "../../core/paths.js";
import type { Workspace } from "../workspace.js";
import { defineTool, page, planAt, succeeded } from "./tool.js";

const PAGE_ITEMS = 200;
const MOST_OUTPUT_BYTES = 16 * 2 ** 20;
const TIMEOUT_MS = 60_000;
/** Web frameworks name folders `(group)`, `[id]` and `[...rest]`, and a model that writes one means just that. */
const ROUTE_NAME = /(?<![?*+@!\\])\([^()|\\]*\)|\[+\.\.\.\w+\]+|(?<=^|\/)\[+\w+\]+(?=\/|$)/g;

/** A program cannot be bundled, so it is looked up beside the package that installs it. */
export function ripgrepPath(): string {
  const wrapper = createRequire(import.meta.url).resolve("@vscode/ripgrep");
  return createRequire(wrapper).resolve(`@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`);
}

/** It is t3's own program, follows no link and reads no configuration, so it needs no sandbox. */
function ripgrep({ root, env }: Workspace, args: string[], signal: AbortSignal): Promise<string> {
  const always = ["--no-config", "--no-messages", "--null", "--hidden", "--glob=!.git"];
  const options = { cwd: root, env, signal, maxBuffer: MOST_OUTPUT_BYTES, timeout: TIMEOUT_MS };
  return new Promise((resolve, reject) => {
    execFile(ripgrepPath(), [...always, ...args], options, (error, stdout, stderr) => {
      // It exits 1 when nothing matched, and 2 both for a bad pattern and, silently, for a file that it cannot read.
      if (!error || error.code === 1 || (error.code === 2 && (stdout || !stderr))) resolve(stdout);
      else if (error.code === 2) reject(new Error(stderr.trim()));
      else if (error.killed || error instanceof RangeError) reject(new Error("That is too much to search. Narrow it."));
      else reject(error);
    }).stdin?.end();
  });
}

/** Globs are matched here, because one given to ripgrep would bring back the files that git ignores. */
async function scopeOf(workspace: Workspace, pattern: string | undefined) {
  const hidden = workspace.hiddenInside();
  const visible = (path: string) => !hidden.some((folder) => isWithin(path, folder));
  if (!pattern) return { place: workspace.locate("."), args: [], covers: visible };

  const { default: picomatch } = await import("picomatch");
  const {
    base: escaped,
    glob,
    negated,
  } = picomatch.scan(pattern.replace(ROUTE_NAME, (name) => name.replace(/[()[\]]/g, "\\$&")));
  const base = escaped.replace(/\\(.)/g, "$1");
  const place = workspace.locate(base || ".");
  const matches = glob ? picomatch(base || glob.includes("/") ? glob : `**/${glob}`, { dot: true }) : () => true;
  if (negated) throw new Error("A glob cannot start with !. Say which files you want.");
  if (!place.outside && !existsSync(place.real)) throw new Error(`There is nothing at ${base}. Try **/${base}.`);
  const extension = /(?:^|\/)(\*\.\w+)$/.exec(glob)?.[1];
  const below = (path: string) => (place.shown === "." ? path : path.slice(place.shown.length + 1));
  return {
    place,
    args: extension ? [`--type-add=wanted:${extension}`, "--type=wanted"] : [],
    covers: (path: string) => visible(path) && matches(below(path)),
  };
}

const plain = (path: string) => path.replace(/^\.\//, "");
const offset = z.int().min(0).default(0);

function pageOf(found: readonly string[], start: number) {
  const more = (next: number) => `Continue with offset ${next}, or narrow the search.`;
  return succeeded(page(found, start, PAGE_ITEMS, String, more) || "[Nothing found.]");
}

export const listFiles = defineTool({
  name: "workspace_list_files",
  description: "List files by glob, such as *.ts (at any depth) or src/**. Skips what git ignores.",
  effect: "read",
  input: z.strictObject({ pattern: z.string().default(""), offset }),
  async plan(input, workspace) {
    const { place, args, covers } = await scopeOf(workspace, input.pattern);
    return planAt(place, () => ({
      preview: input.pattern,
      async run({ signal }) {
        const output = await ripgrep(workspace, [...args, "--files", "--", place.shown], signal);
        return pageOf(output.split("\0").slice(0, -1).map(plain).filter(covers).sort(), input.offset);
      },
    }));
  },
});

export const searchText = defineTool({
  name: "workspace_search_text",
  description: "Search files with a ripgrep regular expression. include is a glob. Gives path:line:text.",
  effect: "read",
  input: z.strictObject({ pattern: z.string().min(1), include: z.string().optional(), offset }),
  async plan(input, workspace) {
    const { place, args, covers } = await scopeOf(workspace, input.include);
    const layout = [
      "--heading",
      "--with-filename",
      "--line-number",
      "--max-columns=300",
      "--max-columns-preview",
      "--crlf",
    ];
    return planAt(place, () => ({
      preview: input.pattern,
      async run({ signal }) {
        const output = await ripgrep(workspace, [...args, ...layout, "--", input.pattern, place.shown], signal);
        // Sorting afterwards keeps pages stable. Asking ripgrep to sort would cost it all its threads but one.
        const files = output
          .trimEnd()
          .split(/\r?\n\r?\n/)
          .sort();
        const found = files.flatMap((block) => {
          const [path = "", lines] = plain(block).split("\0");
          return lines && covers(path) ? lines.split(/\r?\n/).map((line) => `${path}:${line}`) : [];
        });
        return pageOf(found, input.offset);
      },
    }));
  },
});
