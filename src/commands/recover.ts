import * as z from "zod";
import { asFailure, done, type Problem } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import { findStranded } from "../workflows/workspace/recover.js";
import { lines, namedOverlay } from "./shapes.js";

export const command = defineCommand({
  details: "It only reports unless you give --apply, which never removes work that exists nowhere else.",
  needs: "read",
  alsoNeeds: ({ apply }) => (apply ? ["steer"] : []),
  input: z.object({
    apply: z
      .boolean()
      .default(false)
      .describe("Repair what it finds, and continue interrupted tickets in the background"),
  }),
  output: z.object({
    stranded: z.array(
      z.object({
        ticket: z.string(),
        kind: z.string(),
        message: z.string(),
        remedy: z.string(),
        outcome: z.enum(["fixable", "fixed", "needs_you"]),
      }),
    ),
  }),

  async run({ apply }, context) {
    const problems: Problem[] = [];
    const stranded = [];
    for (const { apply: repair, ...finding } of await findStranded(context, await namedOverlay(context))) {
      const before = problems.length;
      if (apply) await repair?.().catch((error: unknown) => problems.push(...asFailure(error).problems));
      stranded.push({
        ...finding,
        outcome:
          !repair || problems.length > before
            ? ("needs_you" as const)
            : apply
              ? ("fixed" as const)
              : ("fixable" as const),
      });
    }
    return problems.length > 0 ? { status: "failed", problems, value: { stranded } } : done({ stranded });
  },

  render: ({ stranded }, { table, state }) =>
    stranded.length === 0
      ? "Nothing is stranded."
      : lines(
          table(
            stranded.map((row) => [row.ticket, state(row.outcome), row.message, row.remedy]),
            ["ticket", "", "found", "remedy"],
          ),
          stranded.some(({ outcome }) => outcome === "fixable") &&
            "Nothing was changed. t3 recover --apply does the fixable ones.",
        ),
});
