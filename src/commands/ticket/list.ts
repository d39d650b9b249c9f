import * as z from "zod";
import { ticketName, ticketStates } from "../../core/machines/ticket.js";
import { done } from "../../core/problems.js";
import { isoTime } from "../../core/time.js";
import { defineCommand } from "../../runtime/command.js";
import { mentions, selectTickets, selectWork } from "../../workflows/tickets/overview.js";
import { namedOverlay } from "../shapes.js";

export const command = defineCommand({
  details: "A scheduled job's finished runs show only in a search, such as --search job.",
  needs: "read",
  input: z.object({
    state: z.array(z.enum(ticketStates)).optional().describe("Only tickets in this state"),
    search: z.string().max(200).optional().describe("Words that its name, title, repository or branch must hold"),
    before: z
      .string()
      .regex(/^T\d{1,9}$/, "name a ticket, such as T50")
      .optional()
      .describe("Only tickets older than this one"),
    limit: z.int().positive().default(50).describe("The most to show"),
  }),
  output: z.array(
    z.object({
      ticket: z.string(),
      title: z.string(),
      state: z.enum(ticketStates),
      hold: z.string().nullable(),
      repo: z.string(),
      source: z.string(),
      moved_at: z.string(),
    }),
  ),

  async run({ state, search, before, limit }, context) {
    const rows = await (search ? selectTickets : selectWork)(context.store, await namedOverlay(context))
      .select(["id", "title", "state", "hold", "repo", "source", "moved_at"])
      .$if(state !== undefined, (query) => query.where("state", "in", state ?? []))
      .$if(before !== undefined, (query) => query.where("id", "<", Number(before?.slice(1))))
      .where((eb) => eb.and((search?.match(/\S+/g) ?? []).map(mentions)))
      .orderBy("id", "desc")
      .limit(limit + 1)
      .execute();
    if (rows.length > limit) context.audience.note(`These are the newest ${limit}. --limit shows more.`);
    return done(
      rows
        .slice(0, limit)
        .map(({ id, ...row }) => ({ ticket: ticketName(id), ...row, moved_at: isoTime(row.moved_at) })),
    );
  },

  render: (tickets, { table, state, time }) =>
    tickets.length === 0
      ? "No tickets."
      : table(
          tickets.map((row) => [row.ticket, state(row.hold ?? row.state), row.repo, time(row.moved_at), row.title]),
          ["ticket", "state", "repo", "since", "title"],
        ),
});
