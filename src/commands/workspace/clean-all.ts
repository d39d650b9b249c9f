import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { cleanIfUnused } from "../../workflows/workspace/cleanup.js";
import { ticketsWithWorkspaces } from "../../workflows/workspace/inventory.js";
import { forEachTicket } from "../each-ticket.js";
import { lines, namedOverlay } from "../shapes.js";
import { describeVerdict, dryRunInput, verdictShape } from "./shape.js";

export const command = defineCommand({
  details:
    "A workspace that holds unique work in any of its worktrees, or whose ticket is being delivered, is left whole and running.",
  needs: "steer",
  input: z.object({ dry_run: dryRunInput }),
  output: z.object({ dry_run: z.boolean(), worktrees: z.array(verdictShape.extend({ ticket: z.string() })) }),

  async run({ dry_run }, context) {
    const tickets = await ticketsWithWorkspaces(context, await namedOverlay(context));
    const { rows, result } = await forEachTicket(context, tickets, (ticket) => cleanIfUnused(context, ticket, dry_run));
    return result({ dry_run, worktrees: rows });
  },

  render: ({ worktrees, dry_run }) =>
    lines(...worktrees.map((verdict) => describeVerdict(verdict, dry_run))) || "Nothing to remove.",
});
