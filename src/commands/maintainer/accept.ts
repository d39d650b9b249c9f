import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { findCase } from "../../workflows/maintainer/cases.js";
import { accept } from "../../workflows/maintainer/decide.js";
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
    const waiting = (await accept(found, { reply, implement })) ?? null;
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
