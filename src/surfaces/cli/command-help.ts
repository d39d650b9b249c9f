import { type Command, flagOf } from "../../runtime/command.js";
import { type Field, fieldsOf, sharedFlags } from "./flags.js";
import { columns, commandsOf, summaries, wrap } from "./overview.js";

function placeholder({ key, required, many }: Field): string {
  const word = key.toUpperCase() + (many ? "…" : "");
  return required ? word : `[${word}]`;
}

function flagRow({ key, type, choices, many, fallback, about }: Field): [string, string] {
  const isBrief = choices.length > 0 && choices.length < 5;
  const value =
    type === "boolean"
      ? ""
      : type === "switch"
        ? "[=TEXT]"
        : ` ${isBrief ? choices.join("|") : type === "number" ? "N" : "TEXT"}`;
  const remarks = [
    many && "repeatable",
    type !== "boolean" && !many && fallback !== undefined && `default ${JSON.stringify(fallback)}`,
  ].filter(Boolean);
  return [flagOf(key) + value, about + (remarks.length > 0 ? ` (${remarks.join(", ")})` : "")];
}

export function commandHelp(name: string, summary: string, command: Command): string {
  const { positionals, flags } = fieldsOf(command);
  const rows: (readonly [string, string])[] = [
    ...positionals.map(({ key, about }): [string, string] => [key.toUpperCase(), about]),
    ...flags.map(flagRow),
    ...sharedFlags,
  ];
  const usage = `Usage: ${["t3", name, ...positionals.map(placeholder), "[FLAGS]"].join(" ")}`;
  const exits = command.exits?.map(({ exit, meaning }) => [String(exit), meaning] as const);
  const verbs = commandsOf(name);
  return [
    wrap([`${summary}.`, command.details].filter(Boolean).join(" ")),
    usage,
    columns(rows),
    ...(exits ? [`Its own exit codes:\n${columns(exits)}`] : []),
    ...(verbs.length > 0 ? [`See also:\n${summaries(verbs)}`] : []),
  ].join("\n\n");
}
