import * as z from "zod";
import { badUsage, done } from "../../core/problems.js";
import { clip, oneLine } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { runMutation } from "../../workflows/mutation/run.js";
import { lines, paragraphs } from "../shapes.js";

const SHOWN = 30;

export const command = defineCommand({
  details:
    "It runs the project's Stryker, or the overlay's tool, as a check is run: in the sandbox, with none of your tokens. It fails if any module's tests kill less than the overlay's min_score, by default 90%.",
  needs: "work",
  input: z.object({
    paths: z.array(z.string().min(1)).default([]).describe("Files to mutate, in place of the overlay's"),
    all: z.boolean().default(false).describe("Every safety module, touched or not"),
    base: z
      .string()
      .regex(/^[^-]/, "name a branch or commit")
      .optional()
      .describe("What to compare with; by default the base branch"),
  }),
  positional: ["paths"],
  output: z.object({
    min_score: z.number(),
    modules: z.array(
      z.object({
        path: z.string(),
        killed: z.int(),
        score: z.number().nullable().describe("The percentage killed; null with no mutants or no report"),
        survivors: z.array(z.object({ line: z.int(), change: z.string() })),
      }),
    ),
  }),

  async run(input, context) {
    if ([input.paths.length > 0, input.all, input.base].filter(Boolean).length > 1)
      throw badUsage("bad_usage", "Give only one of PATHS, --all and --base.", "t3 mutation run --help");
    const value = await runMutation(context, input);
    const problems = value.modules
      .filter(({ score }) => score !== null && score < value.min_score)
      .map(({ path, score }) => ({
        code: "mutants_survived",
        message: `The tests kill ${score}% of the mutants in ${path}, and must kill ${value.min_score}%.`,
        next: "Add a test that fails on each change that survived.",
      }));
    return problems.length > 0 ? { status: "failed", problems, value } : done(value);
  },

  render({ modules }, { table, strong }) {
    if (modules.length === 0) return "The diff touches no safety module.";
    const survived = modules.flatMap(({ path, survivors }) =>
      survivors.map(({ line, change }) => [`${path}:${line}`, clip(oneLine(change), 80)]),
    );
    return paragraphs(
      survived.length > 0 &&
        lines(
          strong("No test noticed"),
          table(survived.slice(0, SHOWN)),
          survived.length > SHOWN && `and ${survived.length - SHOWN} more, which --json lists`,
        ),
      table(
        modules.map(({ path, killed, survivors, score }) =>
          score === null ? [path, "-", "-"] : [path, `${killed} of ${killed + survivors.length}`, `${score}%`],
        ),
        ["module", "killed", "score"],
      ),
    );
  },
});
