import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { applyEdits, findNodeAtLocation, getNodeValue, modify, parseTree } from "jsonc-parser";
import * as z from "zod";
import { badUsage } from "../../core/problems.js";
import { shellWord } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { replaceFile } from "../files.js";
import { parseJsoncFile } from "../jsonc.js";
import { realPath } from "./checkouts.js";

export const MARKETPLACE = "teatree";
export const PLUGIN = `t3@${MARKETPLACE}`;

export const claudeHome = ({ env, userHome, cwd }: Context): string =>
  resolve(cwd, env.CLAUDE_CONFIG_DIR || join(userHome, ".claude"));

/** All that t3 ever puts in the user's Claude Code settings. */
export const entriesOf = ({ packageRoot }: Context) => ({
  marketplace: {
    path: ["extraKnownMarketplaces", MARKETPLACE],
    value: { source: { source: "directory", path: packageRoot } },
  },
  plugin: { path: ["enabledPlugins", PLUGIN], value: true },
  statusline: {
    path: ["statusLine"],
    value: { type: "command", command: shellWord(join(packageRoot, "bin/t3-statusline")) },
  },
});

export type Entry = { path: string[]; value: unknown };

/** Edits change only their own characters of the file. It may be a link into the user's dotfiles, which stays one. */
export function openClaudeSettings(context: Context) {
  const file = realPath(join(claudeHome(context), "settings.json"));
  const saved = existsSync(file) ? readFileSync(file, "utf8") : "";
  let text = saved.trim() ? saved : "{}\n";
  if (saved.trim()) parseJsoncFile(file, "bad_claude_settings");
  if (parseTree(text)?.type !== "object")
    throw badUsage("bad_claude_settings", `${file} does not hold an object.`, "Correct it, then run t3 setup again.");

  function get(path: string[]): unknown {
    const tree = parseTree(text);
    const node = tree && findNodeAtLocation(tree, path);
    return node && structuredClone(getNodeValue(node));
  }

  function set(path: string[], value: unknown) {
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: indent !== "\t", tabSize: indent === "\t" ? 4 : indent.length };
    text = applyEdits(text, modify(text, path, value, { formattingOptions }));
  }

  return {
    file,
    get,
    set,
    has: ({ path, value }: Entry) => isDeepStrictEqual(get(path), value),
    /** Takes away an object that this leaves empty, too. */
    remove(path: string[]) {
      if (get(path) !== undefined) set(path, undefined);
      const parent = path.slice(0, -1);
      if (parent.length > 0 && isDeepStrictEqual(get(parent), {})) set(parent, undefined);
    },
    save: () => replaceFile(file, text, existsSync(file) ? statSync(file).mode & 0o777 : 0o600),
  };
}

export function isInstalled(context: Context): boolean {
  const { marketplace, plugin } = entriesOf(context);
  return [marketplace, plugin].every(openClaudeSettings(context).has);
}

const ourStatusline = z.object({ command: z.string().regex(/^(\S*\/t3-statusline|'[^']*\/t3-statusline')$/) });

/** Whether a statusline is t3's alone, wherever t3 was at the time. */
export const isOurStatusline = (value: unknown): boolean => ourStatusline.safeParse(value).success;
