import { aliases, nouns, registry } from "../../commands/registry.js";
import type { Caller } from "../../runtime/context.js";

export interface Route {
  /** A command's name, a noun that lacks a known verb, or empty. */
  name: string;
  /** The arguments that are left. */
  rest: string[];
  overlay: Caller["overlay"];
  json: boolean;
  help: boolean;
  version: boolean;
}

const spelled = (word = "") => aliases.get(word) ?? word;

/** Reads `[OVERLAY] noun verb`, with the flags that every command has, wherever they come before `--`. */
export function route(argv: readonly string[]): Route {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const flags = { json: false, help: false, version: false };
  const words: string[] = [];
  let overlay: Route["overlay"];
  for (let index = 0; index < end; index++) {
    const word = argv[index] ?? "";
    if (word === "--json") flags.json = true;
    else if (word === "--help" || word === "-h") flags.help = true;
    else if ((word === "--version" || word === "-V") && words.length === 0) flags.version = true;
    else if (word === "--overlay") overlay = { name: argv[++index] ?? "", by: "flag" };
    else if (word.startsWith("--overlay=")) overlay = { name: word.slice("--overlay=".length), by: "flag" };
    else words.push(word);
  }

  if (words[0] === "help") flags.help = Boolean(words.shift());
  // A command's name wins over an overlay's.
  if (!nouns.includes(spelled(words[0])) && nouns.includes(spelled(words[1]))) {
    const prefix = words.shift() ?? "";
    if (prefix !== "teatree") overlay ??= { name: prefix, by: "prefix" };
  }
  const noun = spelled(words[0]);
  const pair = `${noun} ${words[1]}`;
  const [name, used] = registry.has(pair) ? [pair, 2] : nouns.includes(noun) ? [noun, 1] : ["", 0];
  return { name, rest: [...words.slice(used), ...argv.slice(end)], overlay, ...flags };
}
