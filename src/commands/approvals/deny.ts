import { isAside } from "../../core/permissions.js";
import { badUsage, done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { decideApproval, readApproval } from "../../store/approvals.js";
import type { Transaction } from "../../store/store.js";
import { readTicket } from "../../store/tickets.js";
import { jobFor } from "../../workflows/job.js";
import { denyApproval, giveFeedback } from "../../workflows/tickets/steer.js";
import { wordsInput } from "../shapes.js";
import { approvalInput, approvalShape, describeApproval } from "./shape.js";

export const command = defineCommand({
  needs: "decide",
  input: approvalInput.extend({ feedback: wordsInput.optional().describe("What the agent should change") }),
  positional: ["id"],
  output: approvalShape.extend({ feedback: wordsInput.nullable() }),

  async run({ id, feedback }, context) {
    const { store } = context;
    const approval = await readApproval(store, id);
    const deny = (tx: Transaction) => decideApproval(tx, id, "denied");
    const ticket = isAside(approval.action) ? null : approval.ticket_id;
    if (feedback && !ticket)
      throw badUsage("bad_usage", `No agent is waiting for feedback on approval ${id}.`, `t3 approvals deny ${id}`);
    await (feedback && ticket
      ? giveFeedback(await jobFor(context, await readTicket(store, ticket)), feedback, deny)
      : denyApproval(context, id));
    if (approval.action === "adopt")
      await (await import("../../workflows/learning/adopt.js")).settleSuggestion(context, id);
    return done({ ...describeApproval({ ...approval, state: "denied" }), feedback: feedback ?? null });
  },

  render({ summary, ticket, action, feedback }) {
    if (action === "tool" && !feedback)
      return `Denied: ${summary}\n${ticket ? `t3 deliver ${ticket}` : "t3 agent resume"} tells the agent so, and goes on.`;
    if (!ticket || isAside(action)) return `Denied: ${summary}`;
    const next = feedback
      ? `t3 deliver ${ticket} gives the agent your feedback.`
      : `t3 deliver ${ticket} --feedback TEXT sends it back, and t3 ticket cancel ${ticket} ends it.`;
    return `Denied: ${summary}\n${next}`;
  },
});
