import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { pendingApprovals } from "../../workflows/tickets/overview.js";
import { namedOverlay } from "../shapes.js";
import { approvalShape, describeApproval } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({ all: z.boolean().default(false).describe("Include those that are decided") }),
  output: z.array(approvalShape),
  run: async ({ all }, context) =>
    done((await pendingApprovals(context.store, await namedOverlay(context), all)).map(describeApproval)),
  render: (approvals, { table, state }) =>
    approvals.length === 0
      ? "Nothing waits for your approval."
      : table(
          approvals.map((row) => [String(row.id), row.ticket ?? "", state(row.state), row.summary]),
          ["id", "ticket", "state", "summary"],
        ),
});
