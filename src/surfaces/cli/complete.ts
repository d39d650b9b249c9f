import { aliases, nouns, registry } from "../../commands/registry.js";
import { clip, oneLine, shellWord } from "../../core/text.js";
import { flagOf } from "../../runtime/command.js";
import type { Context, Suggestion } from "../../runtime/context.js";
import { fieldsOf, parseFlags, sharedFlags } from "./flags.js";
import { type Route, route } from "./route.js";
import { overlayCommands, overlayNames, valuesFor } from "./values.js";
import { splitWords } from "./words.js";

/** Stands for the word that is being typed, so that the real parsers can say what it would be. */
const CURSOR = "\u0000";

/** The words that lead from a command's name so far to a longer one. */
function verbsAfter(name: string): Suggestion[] {
  const depth = name ? name.split(" ").length : 0;
  const longer = name ? [...registry.keys()].filter((other) => other.startsWith(`${name} `)) : nouns;
  return [...new Set(longer.map((other) => other.split(" ")[depth] ?? ""))].map((word) => {
    const whole = `${name} ${word}`.trim();
    const verbs = () => verbsAfter(whole).map((verb) => verb.word);
    return { word, about: registry.get(whole)?.summary ?? verbs().join(", ") };
  });
}

const firstWords = (): Suggestion[] => [
  ...verbsAfter(""),
  ...[...aliases].map(([word, noun]) => ({ word, about: `The same as ${noun}` })),
];

async function flagsOf({ name, rest }: Route): Promise<Suggestion[]> {
  const command = await registry.get(name)?.load();
  const own = (command ? fieldsOf(command).flags : [])
    .filter(({ key, many }) => many || !rest.some((word) => word.split("=")[0] === flagOf(key)))
    .map(({ key, about }) => ({ word: flagOf(key), about }));
  const leading = [
    { word: "--version", about: "Print the version" },
    { word: "--config", about: "A JSON file of defaults for the built-in agent" },
    { word: "--profile", about: "One of that file's profiles" },
  ];
  const shared = sharedFlags.map(([spelling, about]) => ({ word: spelling.split(" ")[0] ?? "", about }));
  return [...own, ...shared, { word: "--help", about: "Say how to use it" }, ...(name ? [] : leading)];
}

/** The input that the cursor is on. Undefined if the command takes no more, or the line has a mistake. */
async function fieldAtCursor({ name, rest }: Route) {
  const command = await registry.get(name)?.load();
  if (!command) return undefined;
  const { positionals, flags } = fieldsOf(command);
  try {
    const input = parseFlags(name, command, rest);
    const field = [...positionals, ...flags].find(({ key }) => [input[key]].flat().includes(CURSOR));
    return field && { field, input };
  } catch {
    return undefined;
  }
}

/** `argv` ends with the cursor, and `typed` is what has been typed there. */
async function candidates(context: Context, argv: string[], typed: string): Promise<Suggestion[]> {
  const routed = route(argv);
  if (routed.overlay?.name === CURSOR) return overlayNames(context);
  if (typed.startsWith("-") && !argv.includes("--")) return flagsOf(routed);

  const there = { ...context, overlay: routed.overlay ?? context.overlay };
  const [first = "", second] = routed.rest;
  if (!routed.name && first === CURSOR)
    return [
      ...firstWords(),
      { word: "teatree", about: "The current overlay" },
      { word: "help", about: "Say how to use a command" },
      ...(await overlayNames(context)),
    ];
  if (!routed.name && second === CURSOR) {
    const isOverlay = first === "teatree" || (await overlayNames(context)).some(({ word }) => word === first);
    return isOverlay ? [...firstWords(), ...(await overlayCommands(context, first))] : [];
  }

  const verbs =
    routed.name && routed.rest.includes(CURSOR)
      ? verbsAfter([routed.name, ...routed.rest.slice(0, routed.rest.indexOf(CURSOR))].join(" "))
      : [];
  const found = await fieldAtCursor(routed);
  if (found) return [...verbs, ...(await valuesFor(there, routed.name, found.field, found.input, typed))];
  return verbs.length > 0 || !routed.name ? verbs : flagsOf(routed);
}

/** What may complete a line's last word. Each is one plain word, which no shell would read as anything else. */
export async function complete(context: Context, line: string): Promise<Suggestion[]> {
  const words = splitWords(line + CURSOR).slice(1);
  const [, flag = "", typed = ""] = /^(--[\w-]+=)?([^]*).$/.exec(words.pop() ?? "") ?? [];
  return (await candidates(context, [...words, flag + CURSOR], typed))
    .filter(({ word }) => word.startsWith(typed) && shellWord(word) === word && !(flag && word.startsWith("-")))
    .map(({ word, about }) => ({ word: flag + word, about: clip(oneLine(about), 80) }));
}
