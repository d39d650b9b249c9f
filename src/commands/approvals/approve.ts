import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { decideApproval } from "../../store/approvals.js";
import { liveWorker } from "../../workflows/worker/state.js";
import { approvalInput, approvalShape, describeApproval } from "./shape.js";

export const command = defineCommand({
  details: "It covers only the commits or the call that approvals show gives. A later push withdraws it.",
  needs: "decide",
  input: approvalInput,
  positional: ["id"],
  output: approvalShape.extend({ worker_running: z.boolean() }),
  async run({ id }, context) {
    const approval = await context.store.write((tx) => decideApproval(tx, id, "approved"));
    if (approval.action === "adopt")
      await (await import("../../workflows/learning/adopt.js")).settleSuggestion(context, id);
    return done({ ...describeApproval(approval), worker_running: Boolean(await liveWorker(context)) });
  },
  render({ summary, ticket, action, worker_running }) {
    if (action === "adopt") return `Approved: ${summary}`;
    if (ticket && action !== "post")
      return `Approved: ${summary}\n${worker_running ? "The worker" : `t3 deliver ${ticket}`} goes on from here.`;
    if (action === "tool")
      return `Approved: ${summary}\nt3 agent resume goes on from here. An MCP client makes its call again.`;
    return `Approved: ${summary}\n${action === "post" ? "The worker posts it, or run" : "Run"} the command that asked for it again.`;
  },
});
