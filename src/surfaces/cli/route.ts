import { aliases, nouns, registry } from "../../commands/registry.js";
import type { Caller } from "../../runtime/context.js";

export interface Route {
  /** A command's name, a noun that lacks a known verb, or empty. */
  name: string;
  /** The arguments that are left. */
  rest: string[];
  /** `--config` and `--profile`, where they came before the command. */
  leading: Record<string, string>;
  overlay: Caller["overlay"];
  json: boolean;
  help: boolean;
  version: boolean;
}

/** In words. */
const LONGEST_NAME = 3;

const spelled = (word = "") => aliases.get(word) ?? word;

/**
 * Reads `[OVERLAY] noun verb` as the longest name that fits, with the flags that every command has, wherever they come
 * before `--`. `--config` and `--profile` are a command's own, but may come first.
 */
export function route(argv: readonly string[]): Route {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const flags = { json: false, help: false, version: false };
  const words: string[] = [];
  const leading: Route["leading"] = {};
  let overlay: Route["overlay"];
  for (let index = 0; index < end; index++) {
    const word = argv[index] ?? "";
    const [, key, inline] = (words.length === 0 && /^--(config|profile)(?:=([^]*))?$/.exec(word)) || [];
    if (key) leading[key] = inline ?? argv[++index] ?? "";
    else if (word === "--json") flags.json = true;
    else if (word === "--help" || word === "-h") flags.help = true;
    else if ((word === "--version" || word === "-V") && words.length === 0) flags.version = true;
    else if (word === "--overlay") overlay = { name: argv[++index] ?? "", by: "flag" };
    else if (word.startsWith("--overlay=")) overlay = { name: word.slice("--overlay=".length), by: "flag" };
    else words.push(word);
  }

  if (words[0] === "help") flags.help = Boolean(words.shift());
  if (words.length === 1 && words[0] === "teatree") words.shift();
  // A command's name wins over an overlay's.
  if (!nouns.includes(spelled(words[0])) && nouns.includes(spelled(words[1]))) {
    const prefix = words.shift() ?? "";
    if (prefix !== "teatree") overlay ??= { name: prefix, by: "prefix" };
  }
  const noun = spelled(words[0]);
  const prefixes = words.slice(0, LONGEST_NAME).map((_, last) => [noun, ...words.slice(1, last + 1)].join(" "));
  const used = prefixes.findLastIndex((typed) => registry.has(typed) || nouns.includes(typed)) + 1;
  const name = prefixes[used - 1] ?? "";
  return { name, rest: [...words.slice(used), ...argv.slice(end)], leading, overlay, ...flags };
}
