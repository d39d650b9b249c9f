import { parseArgs } from "node:util";
import type * as z from "zod";
import { badUsage } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import { type Command, flagOf } from "../../runtime/command.js";

/** One of a command's inputs, as far as a command line cares. */
export interface Field {
  key: string;
  type: "string" | "number" | "boolean";
  choices: string[];
  many: boolean;
  required: boolean;
  fallback: unknown;
  about: string;
}

type Definition = z.core.$ZodTypes["_zod"]["def"];

function describeField(key: string, schema: z.ZodType): Field {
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

/** Turns arguments into a command's input. `invoke` validates it. */
export function parseFlags(name: string, command: Command, args: string[]): Record<string, unknown> {
  const { positionals, flags } = fieldsOf(command);
  const mistake = (message: string, next = `t3 ${name} --help`) => badUsage("bad_usage", message, next);
  const options = Object.fromEntries(
    flags.map(({ key, type }) => [flagOf(key).slice(2), { type: type === "boolean" ? type : "string" } as const]),
  );
  const input: Record<string, unknown> = {};
  const lists: Record<string, unknown[]> = {};
  function give({ key, type, many }: Field, text: string | undefined) {
    const value =
      type === "boolean"
        ? true
        : type === "number" && text?.trim() && !Number.isNaN(Number(text))
          ? Number(text)
          : text;
    if (many) (lists[key] ??= []).push(value);
    else input[key] = value;
  }

  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind === "positional") {
      const field = positionals[0]?.many ? positionals[0] : positionals.shift();
      if (!field)
        throw mistake(
          `t3 ${name} does not expect ${token.value}.`,
          `Put text with spaces in quotes, or see t3 ${name} --help`,
        );
      give(field, token.value);
    } else if (token.kind === "option") {
      const known = flags.map(({ key }) => flagOf(key));
      const field = flags[known.indexOf(token.rawName)];
      if (!field)
        throw mistake(`t3 ${name} has no flag ${token.rawName}.`, suggest(token.rawName, known, `t3 ${name} --help`));
      if (field.type === "boolean" && token.value !== undefined) throw mistake(`${token.rawName} takes no value.`);
      const swallowedFlag = !token.inlineValue && /^--[a-z-]+(=|$)/.test(token.value ?? "");
      if (field.type !== "boolean" && (token.value === undefined || swallowedFlag))
        throw mistake(`${token.rawName} needs a value.`);
      give(field, token.value);
    }
  }
  return { ...input, ...lists };
}
