import * as z from "zod";
import { phases } from "./ports/runner.js";
import { clip, oneLine } from "./text.js";
import type { TicketText } from "./ticket.js";

/** What an agent did: its result, and each file that it wrote or, with null, deleted. */
export interface Recording {
  result: unknown;
  files: Record<string, string | null>;
}

/** A delivered ticket, as work for another agent. `tests` are the files of `head` that judge that work. */
export interface SavedTicket {
  repo: string;
  text: TicketText;
  plan: string | null;
  base: string;
  head: string;
  tests: string[];
  checks: string[];
}

const toPattern = (source: string) => new RegExp(source, "im");

const pattern = z.string().refine((source) => {
  try {
    return Boolean(toPattern(source));
  } catch {
    return false;
  }
}, "use a regular expression");

const path = z.string().refine((text) => text.split("/").every((part) => !/^(\.{0,2}|\.git)$/i.test(part)), {
  error: "use a path inside the repository",
});
const files = z.record(path, z.string()).default({});
const recording = z.strictObject({ result: z.unknown(), files });

/** One entry of the `scenarios.jsonc` beside a skill. docs/experiments.md describes the keys. */
export const scenarioSchema = z.strictObject({
  name: z.string().regex(/^[\w-]+$/, "use letters, digits and dashes"),
  phase: z.enum([...phases, "directive", "advice"]).default("advice"),
  given: z.string().min(1),
  files,
  change: files,
  sections: z.record(z.string(), z.string()).default({}),
  teaches: z.array(pattern).min(1),
  must: z.record(z.string(), pattern).default({}),
  must_not: z.record(z.string(), pattern).default({}),
  tests: files,
  checks: z.array(z.string()).default([]),
  good: recording,
  bad: recording,
});

export type WrittenScenario = z.output<typeof scenarioSchema>;

/** What the prompt should say for a scenario to be fair, and no longer does. */
export const untaught = (teaches: readonly string[], prompt: string): string[] =>
  teaches.filter((source) => !toPattern(source).test(prompt)).map((source) => `The prompt no longer says /${source}/`);

/** A list has a line for each item, and an absent field is empty. */
const textOf = (value: unknown): string =>
  [value ?? []]
    .flat()
    .map((item) => (typeof item === "string" ? item : JSON.stringify(item)))
    .join("\n");

/** How the fields of a result break a scenario's rules. */
export function breaches(
  { must, must_not }: Pick<WrittenScenario, "must" | "must_not">,
  fields: Record<string, unknown>,
): string[] {
  const broken = (rules: Record<string, string>, isWanted: boolean) =>
    Object.entries(rules)
      .filter(([field, source]) => toPattern(source).test(textOf(fields[field])) !== isWanted)
      .map(([field, source]) => {
        const found = clip(oneLine(textOf(fields[field])), 80) || "empty";
        return `${field} must ${isWanted ? "" : "not "}match /${source}/, and is: ${found}`;
      });
  return [...broken(must, true), ...broken(must_not, false)];
}
