import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { decideApproval } from "../../store/approvals.js";
import { approvalInput, approvalShape, describeApproval } from "./shape.js";

export const command = defineCommand({
  details: "It covers only the commits or the call that approvals show gives. A later push withdraws it.",
  needs: "decide",
  input: approvalInput,
  positional: ["id"],
  output: approvalShape,
  async run({ id }, context) {
    const approval = await context.store.write((tx) => decideApproval(tx, id, "approved"));
    if (approval.action === "adopt")
      await (await import("../../workflows/learning/adopt.js")).settleSuggestion(context, id);
    return done(describeApproval(approval));
  },
  render({ summary, ticket, action }) {
    if (action === "adopt") return `Approved: ${summary}`;
    if (ticket && action !== "post") return `Approved: ${summary}\nt3 deliver ${ticket} goes on from here.`;
    if (action === "tool")
      return `Approved: ${summary}\nt3 agent resume goes on from here. An MCP client makes its call again.`;
    return `Approved: ${summary}\n${action === "post" ? "The worker posts it, or run" : "Run"} the command that asked for it again.`;
  },
});
