import { dirname } from "node:path";
import * as z from "zod";
import { asFailure, done, type Problem } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import { listRegistrations } from "../workflows/projects/overlays.js";
import { type Update, updateClone, updateSelf } from "../workflows/update.js";
import { liveWorker } from "../workflows/worker/state.js";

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

  async run({ from, dry_run: dryRun }, context) {
    const problems: Problem[] = [];
    async function attempt(name: string, update: () => Promise<Update>) {
      try {
        return { name, ...(await update()) };
      } catch (error) {
        problems.push(...asFailure(error).problems);
        return { name, outcome: "failed" as const, detail: "" };
      }
    }
    const hasWorker = await liveWorker(context);
    const updates = [];
    for (const { name, file } of await listRegistrations(context))
      updates.push(await attempt(name, () => updateClone(context, dirname(file), { dryRun, install: false })));
    // Last, because it replaces the files that this process runs from.
    const self = await attempt("t3", () => updateSelf(context, from, dryRun));
    if (hasWorker && self.outcome === "updated")
      context.audience.note(
        "The worker runs the old version until you restart it: t3 worker stop, then t3 worker ensure",
      );
    const value = { updates: [self, ...updates] };
    return problems.length > 0 ? { status: "failed", problems, value } : done(value);
  },

  render: ({ updates }, { table, state }) =>
    table(updates.map(({ name, outcome, detail }) => [name, state(outcome), detail])),
});
