import * as z from "zod";
import type { RunRequest } from "../../../core/ports/runner.js";
import { breaches, type Recording, type WrittenScenario } from "../../../core/scenarios.js";
import { clip, oneLine } from "../../../core/text.js";
import { questionsIn } from "../../deliver/results.js";

/** What a scenario asks. Its prompt is built by the code that builds a real run's. */
export type Task = Pick<RunRequest, "phase" | "prompt" | "resultSchema" | "cwd" | "access"> & { declared: string[] };

/** A live agent or a recording. It may change the files, and gives its result. */
export type Player = (task: Task) => Promise<unknown>;

export interface Played {
  result: unknown;
  /** The player's edits, if they can be recorded. */
  files: Recording["files"] | undefined;
  /** What is wrong with the work. Empty if it passes. */
  faults: string[];
}

export type Rules = Pick<WrittenScenario, "must" | "must_not">;

/** A question is a fault unless the scenario calls for one, and then stands for the whole result. */
export function gradeResult(rules: Rules, schema: z.ZodType, result: unknown, edits: readonly string[] = []): string[] {
  const question = questionsIn(result);
  if (question.length > 0 && !rules.must.question) return [`It asked: ${clip(oneLine(question.join(" ")), 200)}`];
  const error = question.length === 0 && schema.safeParse(result).error;
  if (error) return [`The result is not valid: ${clip(oneLine(z.prettifyError(error)), 200)}`];
  return breaches(rules, Object.assign({}, result, { question, edits }));
}
