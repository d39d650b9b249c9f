import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { admit } from "../../workflows/tickets/intake.js";
import { readStanding, standingShape, ticketInput } from "../shapes.js";

export const command = defineCommand({
  needs: "work",
  input: z.object({ ticket: ticketInput }),
  positional: ["ticket"],
  output: standingShape.omit({ waiting: true }),
  async run(input, context) {
    const { waiting: _, ...standing } = await readStanding(context, (await admit(context, input.ticket)).ticket.id);
    return done(standing);
  },
  render: ({ ticket, state }, layout) => `${layout.strong(ticket)} is ${layout.state(state)}.`,
});
