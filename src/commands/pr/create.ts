import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { createPulls } from "../../workflows/pulls/create.js";
import { jobHere } from "../../workflows/workspace/here.js";
import { lines, readStanding, renderWaiting, standingShape } from "../shapes.js";
import { ticketOrHere } from "../workspace/shape.js";

export const command = defineCommand({
  details:
    "It runs the checks if the head has not passed them. The head must also be reviewed, and pass the overlay's rules and gates. Running it again opens nothing twice.",
  needs: "work",
  input: z.object({
    ticket: ticketOrHere,
    title: z.string().trim().min(1).max(200).optional().describe("In place of the ticket's"),
    body: z.string().max(50_000).optional().describe("In place of the implementer's summary"),
    draft: z.boolean().default(false).describe("Open it as a draft"),
  }),
  positional: ["ticket"],
  output: standingShape,

  async run({ ticket, ...wishes }, context) {
    const job = await jobHere(context, ticket);
    const parked = await createPulls(job, wishes);
    return { status: parked ? "waiting" : "done", value: await readStanding(context, job.ticket.id, parked?.waiting) };
  },

  resume: (input) => input,
  render: ({ pull_requests, waiting }, layout) =>
    lines(...pull_requests.map(({ url }) => url), waiting && renderWaiting(waiting, layout)),
});
