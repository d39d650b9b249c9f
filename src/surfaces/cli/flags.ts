import type * as z from "zod";
import { badUsage } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import { type Command, flagOf } from "../../runtime/command.js";

/** One of a command's inputs, as far as a command line cares. */
export interface Field {
  key: string;
  /** A `switch` is on by itself, and may be given text after an equals sign. */
  type: "string" | "number" | "boolean" | "switch";
  choices: string[];
  many: boolean;
  required: boolean;
  fallback: unknown;
  about: string;
}

type Definition = z.core.$ZodTypes["_zod"]["def"];

export function describeField(key: string, schema: z.ZodType): Field {
  const field: Field = {
    key,
    type: "string",
    choices: [],
    many: false,
    required: true,
    fallback: undefined,
    about: schema.description ?? "",
  };
  for (let inner: z.core.$ZodType | undefined = schema; inner;) {
    // Zod types a schema's definition only by its base class.
    const definition = inner._zod.def as Definition;
    if (definition.type === "number" || definition.type === "boolean") field.type = definition.type;
    if (definition.type === "union") field.type = "switch";
    if (definition.type === "enum") field.choices = Object.keys(definition.entries);
    if (definition.type === "default") field.fallback = definition.defaultValue;
    field.many ||= definition.type === "array";
    field.required &&= !("innerType" in definition);
    inner =
      "innerType" in definition ? definition.innerType : definition.type === "array" ? definition.element : undefined;
  }
  return field;
}

export function fieldsOf({ input, positional = [] }: Command): { positionals: Field[]; flags: Field[] } {
  const fields = Object.entries<z.ZodType>(input.shape).map(([key, schema]) => describeField(key, schema));
  return {
    positionals: positional.flatMap((key) => fields.filter((field) => field.key === key)),
    flags: fields.filter(({ key }) => !positional.includes(key)),
  };
}

/** Every command has these. */
export const sharedFlags = [
  ["--overlay NAME", "The overlay, when the directory does not tell"],
  ["--json", "Print one JSON value"],
] as const;

/** Text that merely starts with a dash, such as "- a list" or "-1", is a value. */
const flagPattern = /^(--?[a-z][\w-]*)(?:=([^]*))?$/i;

/** A letter stands for the same flag in every command that has that flag. */
const shortFlags = new Map([["-m", "--message"]]);

export const valueOf = ({ type }: Field, text: string) =>
  type === "number" && text.trim() && !Number.isNaN(Number(text)) ? Number(text) : text;

/** Turns arguments into a command's input. `invoke` validates it. */
export function parseFlags(name: string, command: Command, args: readonly string[]): Record<string, unknown> {
  const { positionals, flags } = fieldsOf(command);
  const help = `t3 ${name} --help`;
  const mistake = (message: string, next = help) => badUsage("bad_usage", message, next);
  const input: Record<string, unknown> = {};
  // Reversed, since taking from the end of a long list is quick.
  const rest = args.toReversed();

  function give({ key, many }: Field, value: unknown) {
    const earlier = input[key];
    if (Array.isArray(earlier)) earlier.push(value);
    else input[key] = many ? [value] : value;
  }

  function takePositional(word: string) {
    const field = positionals[0]?.many ? positionals[0] : positionals.shift();
    if (!field)
      throw mistake(`t3 ${name} does not expect "${word}".`, `Put text with spaces in quotes, or see ${help}`);
    give(field, valueOf(field, word));
  }

  function takeFlag(flag: string, inline: string | undefined) {
    const known = flags.map(({ key }) => flagOf(key));
    const field = flags[known.indexOf(shortFlags.get(flag) ?? flag)];
    if (!field) {
      const isAmidWords = positionals[0]?.many && positionals[0].key in input;
      const next = isAmidWords ? `If it is for another program, put -- before it. ${help}` : help;
      throw mistake(`t3 ${name} has no flag ${flag}.`, suggest(flag, known, next));
    }
    if (field.type === "switch") return give(field, inline ?? true);
    if (field.type === "boolean") {
      if (inline !== undefined) throw mistake(`${flag} takes no value.`);
      return give(field, true);
    }
    const text = inline ?? (flagPattern.test(rest.at(-1) ?? "") ? undefined : rest.pop());
    if (text === undefined) throw mistake(`${flag} needs a value.`);
    return give(field, valueOf(field, text));
  }

  for (let word; (word = rest.pop()) !== undefined;) {
    const [, flag, inline] = flagPattern.exec(word) ?? [];
    if (word === "--") rest.splice(0).reverse().forEach(takePositional);
    else if (flag) takeFlag(flag, inline);
    else takePositional(word);
  }
  return input;
}
