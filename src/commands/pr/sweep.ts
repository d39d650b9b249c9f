import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { sweepTicket, unadoptedPulls } from "../../workflows/pulls/sweep.js";
import { unmergedTickets } from "../../workflows/pulls/sync.js";
import { forEachTicket } from "../each-ticket.js";
import { lines, namedOverlay } from "../shapes.js";
import { dryRunInput } from "../workspace/shape.js";

export const command = defineCommand({
  details:
    "It never rebases and never merges a pull request. Conflicts go to the agent. Your other pull requests here are only listed, until you adopt them.",
  needs: "work",
  input: z.object({ dry_run: dryRunInput }),
  output: z.object({
    tickets: z.array(
      z.object({
        ticket: z.string(),
        urls: z.array(z.string()),
        outcome: z.enum(["current", "behind", "updated", "waiting", "skipped"]),
        detail: z.string(),
      }),
    ),
    not_adopted: z.array(z.string()),
  }),

  async run({ dry_run }, context) {
    const tickets = await unmergedTickets(context, await namedOverlay(context));
    const { rows, result } = await forEachTicket(context, tickets, (ticket) => sweepTicket(context, ticket, dry_run));
    return result({ tickets: rows, not_adopted: await unadoptedPulls(context) });
  },

  render: ({ tickets, not_adopted }, { table, state }) =>
    lines(
      table(tickets.map((row) => [row.ticket, state(row.outcome), row.urls.join(" "), row.detail])),
      ...not_adopted.map((url) => `Left alone until t3 pr adopt ${url}`),
    ) || "No open pull requests.",
});
