import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { nameOf } from "../../workflows/job.js";
import { clearByHand } from "../../workflows/merge/clear.js";
import { jobHere } from "../../workflows/workspace/here.js";
import { lines } from "../shapes.js";
import { ticketOrHere } from "../workspace/shape.js";

export const command = defineCommand({
  details:
    "A CLEAR rests on a cold review of the head, or on your own if you name its full SHA. Nobody else's name will do.",
  needs: "decide",
  input: z.object({
    ticket: ticketOrHere,
    sha: z
      .array(
        z
          .string()
          .toLowerCase()
          .regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/, "give the full SHA"),
      )
      .default([])
      .describe("A head that you have reviewed yourself"),
  }),
  positional: ["ticket"],
  output: z.object({ ticket: z.string(), cleared: z.array(z.object({ repo: z.string(), sha: z.string() })) }),
  async run({ ticket, sha }, context) {
    const job = await jobHere(context, ticket);
    return done({ ticket: nameOf(job), cleared: await clearByHand(job, sha) });
  },
  render: ({ ticket, cleared }) =>
    lines(
      ...cleared.map(({ repo, sha }) => `CLEAR for ${repo} at ${sha}`),
      `t3 ticket merge ${ticket} merges exactly that.`,
    ),
});
