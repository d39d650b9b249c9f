import * as z from "zod";
import { badUsage } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { accept, findCase, noteIfEdited, sendReply } from "../../workflows/maintainer/decide.js";
import { harmless } from "../../workflows/publish/pull-text.js";
import { renderWaiting, waitingShape, wordsInput } from "../shapes.js";
import { caseShape, issueInput, readCase } from "./shape.js";

export const command = defineCommand({
  details:
    "A branch or a plan goes on through the usual delivery, and its merge gate. A drafted reply is posted once you have approved its words.",
  needs: "decide",
  input: z.object({
    issue: issueInput,
    reply: wordsInput.optional().describe("For a declined issue: your own words in place of the draft"),
    implement: z.boolean().default(false).describe("Deliver a declined issue after all"),
  }),
  positional: ["issue"],
  output: caseShape.extend({ waiting: waitingShape.nullable() }),

  async run({ issue, reply, implement }, context) {
    const found = await findCase(context, issue);
    const draft = implement ? null : found.triage.reply;
    if (reply && !draft)
      throw badUsage("bad_usage", "--reply is for a declined issue.", `t3 post ${found.ticket.source} --body TEXT`);
    const parked = draft
      ? await sendReply(found, reply ?? harmless(draft))
      : await accept(found).then(() => noteIfEdited(found));
    const waiting = parked ? parked.waiting : null;
    return { status: waiting ? "waiting" : "done", value: { ...(await readCase(context, found.ticket.id)), waiting } };
  },

  resume: (input) => input,
  render({ issue, ticket, state, waiting }, layout) {
    if (waiting) return renderWaiting(waiting, layout);
    return state === "ignored"
      ? `Replied to issue ${issue}.`
      : `Issue ${issue} is now the ordinary ticket ${ticket}. The worker takes it from here, or t3 deliver ${ticket}`;
  },
});
