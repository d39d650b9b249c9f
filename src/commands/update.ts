import * as z from "zod";
import { done } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import { updateAll } from "../workflows/update.js";

export const command = defineCommand({
  details: "A clone is only ever fast-forwarded, on its default branch. t3 never updates by itself.",
  needs: "configure",
  input: z.object({
    from: z.string().optional().describe("For a t3 that npm installed: the git URL or tarball to install"),
    dry_run: z.boolean().default(false).describe("Only say what is available"),
  }),
  output: z.object({
    updates: z.array(
      z.object({
        name: z.string(),
        outcome: z.enum(["current", "updated", "available", "skipped", "failed"]),
        detail: z.string(),
      }),
    ),
  }),

  async run({ from, dry_run }, context) {
    const { updates, problems } = await updateAll(context, from, dry_run);
    return problems.length > 0 ? { status: "failed", problems, value: { updates } } : done({ updates });
  },

  render: ({ updates }, { table, state }) =>
    table(updates.map(({ name, outcome, detail }) => [name, state(outcome), detail])),
});
