import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { jobFor } from "../../workflows/job.js";
import { syncTicket, unmergedTickets } from "../../workflows/pulls/sync.js";
import { isBeingDelivered } from "../../workflows/workspace/here.js";
import { forEachTicket } from "../each-ticket.js";
import { namedOverlay } from "../shapes.js";

export const command = defineCommand({
  details:
    "It notices pull requests that were opened, pushed to, closed, reopened or merged, and issues that were closed. It writes nothing to the forge.",
  needs: "work",
  input: z.object({}),
  output: z.object({ changes: z.array(z.object({ ticket: z.string(), change: z.string() })) }),
  async run(_input, context) {
    const { rows, result } = await forEachTicket(
      context,
      await unmergedTickets(context, await namedOverlay(context)),
      async (ticket) =>
        (await isBeingDelivered({ context, ticket }))
          ? []
          : (await syncTicket(await jobFor(context, ticket))).map((change) => ({ change })),
    );
    return result({ changes: rows });
  },
  render: ({ changes }, { table }) =>
    table(changes.map(({ ticket, change }) => [ticket, change])) || "Nothing has changed.",
});
