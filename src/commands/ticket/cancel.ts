import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { findTicket } from "../../workflows/tickets/find.js";
import { cancelTicket } from "../../workflows/tickets/steer.js";
import { lines, ticketInput } from "../shapes.js";

export const command = defineCommand({
  details: "A worktree is removed only if it holds no work.",
  needs: "steer",
  input: z.object({ ticket: ticketInput }),
  positional: ["ticket"],
  output: z.object({ ticket: z.string(), state: z.string(), kept: z.array(z.string()) }),
  async run(input, context) {
    const ticket = await findTicket(context, input.ticket);
    return done({ ticket: ticketName(ticket.id), state: "ignored", kept: await cancelTicket(context, ticket) });
  },
  render: ({ ticket, kept }) =>
    lines(...kept, `${ticket} is cancelled. t3 ticket transition ${ticket} unignore brings it back.`),
});
