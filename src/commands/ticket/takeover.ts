import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import { done } from "../../core/problems.js";
import { shellWord } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { readTicket } from "../../store/tickets.js";
import { branchOf, jobFor } from "../../workflows/job.js";
import { workspaceOf } from "../../workflows/tickets/by-hand.js";
import { findTicket } from "../../workflows/tickets/find.js";
import { holdTicket } from "../../workflows/tickets/steer.js";
import { lines, ticketInput } from "../shapes.js";

export const command = defineCommand({
  details:
    "Commit your work on the ticket's branch, then deliver the ticket again: your commits are checked, reviewed and merged like any others.",
  needs: "steer",
  input: z.object({ ticket: ticketInput }),
  positional: ["ticket"],
  output: z.object({
    ticket: z.string(),
    state: z.string(),
    worktrees: z.array(z.object({ repo: z.string(), path: z.string(), branch: z.string() })),
  }),
  async run(input, context) {
    const found = await findTicket(context, input.ticket);
    await holdTicket(context, found, "taken_over");
    const job = await jobFor(context, await readTicket(context.store, found.id));
    const checkouts = await workspaceOf(job);
    const worktrees = checkouts.map(({ worktree: { repo, path } }) => ({
      repo,
      path,
      branch: branchOf(job.ticket),
    }));
    return done({ ticket: ticketName(found.id), state: job.ticket.state, worktrees });
  },
  render: ({ ticket, worktrees }) =>
    lines(
      `${ticket} is yours:`,
      ...worktrees.map(({ path }) => `  cd ${shellWord(path)}`),
      `Commit your work there, then run t3 deliver ${ticket}`,
    ),
});
