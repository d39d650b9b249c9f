import * as z from "zod";
import { done } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import { install, uninstall } from "../workflows/plugin/setup.js";
import { lines } from "./shapes.js";
import { dryRunInput } from "./workspace/shape.js";

export const command = defineCommand({
  details:
    "It installs the plugin and the statusline, migrates the store, links the companion_skills and looks for stale copies of skills. All else in Claude Code's settings is kept, a statusline of your own included.",
  needs: "read",
  alsoNeeds: ({ dry_run }) => (dry_run ? [] : ["configure"]),
  input: z.object({
    dry_run: dryRunInput,
    uninstall: z.boolean().default(false).describe("Take it all out of Claude Code again, keeping t3's store"),
  }),
  output: z.object({ dry_run: z.boolean(), changes: z.array(z.string()), notes: z.array(z.string()) }),

  async run(input, context) {
    const { problems, ...outcome } = await (input.uninstall ? uninstall : install)(context, input.dry_run);
    const value = { dry_run: input.dry_run, ...outcome };
    return problems.length > 0 ? { status: "failed", problems, value } : done(value);
  },

  render: ({ dry_run, changes, notes }) =>
    lines(
      ...changes.map((change) => `${dry_run ? "to do" : "done"}: ${change}`),
      changes.length === 0 && "There is nothing to change.",
      ...notes,
    ),
});
