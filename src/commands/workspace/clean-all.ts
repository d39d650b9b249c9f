import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import { asFailure, done, type Problem } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { cleanIfUnused } from "../../workflows/workspace/cleanup.js";
import { ticketsWithWorkspaces } from "../../workflows/workspace/inventory.js";
import { lines, namedOverlay } from "../shapes.js";
import { describeVerdict, dryRunInput, verdictShape } from "./shape.js";

export const command = defineCommand({
  details:
    "A workspace that holds unique work in any of its worktrees, or whose ticket is being delivered, is left whole and running.",
  needs: "steer",
  input: z.object({ dry_run: dryRunInput }),
  output: z.object({ dry_run: z.boolean(), worktrees: z.array(verdictShape.extend({ ticket: z.string() })) }),

  async run({ dry_run }, context) {
    const worktrees = [];
    const problems: Problem[] = [];
    for (const ticket of await ticketsWithWorkspaces(context, await namedOverlay(context))) {
      const name = ticketName(ticket.id);
      try {
        worktrees.push(
          ...(await cleanIfUnused(context, ticket, dry_run)).map((verdict) => ({ ticket: name, ...verdict })),
        );
      } catch (error) {
        context.signal.throwIfAborted();
        problems.push(
          ...asFailure(error).problems.map((problem) => ({ ...problem, message: `${name}: ${problem.message}` })),
        );
      }
    }
    return problems.length > 0
      ? { status: "failed", problems, value: { dry_run, worktrees } }
      : done({ dry_run, worktrees });
  },

  render: ({ worktrees, dry_run }) =>
    lines(...worktrees.map((verdict) => describeVerdict(verdict, dry_run))) || "Nothing to remove.",
});
