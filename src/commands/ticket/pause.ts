import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { findTicket } from "../../workflows/tickets/find.js";
import { holdTicket } from "../../workflows/tickets/steer.js";
import { ticketInput } from "../shapes.js";

export const command = defineCommand({
  details: "A running agent is stopped, and its edits stay in the worktree.",
  needs: "steer",
  input: z.object({ ticket: ticketInput }),
  positional: ["ticket"],
  output: z.object({ ticket: z.string(), state: z.string() }),
  async run(input, context) {
    const ticket = await findTicket(context, input.ticket);
    await holdTicket(context, ticket, "paused");
    return done({ ticket: ticketName(ticket.id), state: ticket.state });
  },
  render: ({ ticket }) => `${ticket} is paused. t3 deliver ${ticket} continues it.`,
});
