import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { listPullRequests } from "../../store/pull-requests.js";
import { jobFor } from "../../workflows/job.js";
import { currentPlace } from "../../workflows/projects/overlays.js";
import { openProject } from "../../workflows/projects/project.js";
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
    const { rows, result } = await forEachTicket(
      context,
      await unmergedTickets(context, await namedOverlay(context)),
      async (ticket) => {
        const open = (await listPullRequests(context.store, ticket.id)).filter(
          ({ state }) => state !== "merged" && state !== "closed",
        );
        return open.length > 0
          ? [{ urls: open.map(({ url }) => url), ...(await sweepTicket(await jobFor(context, ticket), dry_run)) }]
          : [];
      },
    );
    const place = await currentPlace(context);
    return result({
      tickets: rows,
      not_adopted: place ? await unadoptedPulls(context, await openProject(context, place.overlay)) : [],
    });
  },

  render: ({ tickets, not_adopted }, { table, state }) =>
    lines(
      table(tickets.map((row) => [row.ticket, state(row.outcome), row.urls.join(" "), row.detail])),
      ...not_adopted.map((url) => `Left alone until t3 pr adopt ${url}`),
    ) || "No open pull requests.",
});
