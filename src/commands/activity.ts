import * as z from "zod";
import { ticketName } from "../core/machines/ticket.js";
import { done } from "../core/problems.js";
import { clip, oneLine } from "../core/text.js";
import { defineCommand } from "../runtime/command.js";
import { bookkeeping } from "../workflows/tickets/overview.js";
import { isoTime, namedOverlay } from "./shapes.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({
    limit: z.int().positive().default(20).describe("The most to show"),
    all: z.boolean().default(false).describe("Include the bookkeeping"),
  }),
  output: z.array(
    z.object({
      id: z.int(),
      at: z.string(),
      ticket: z.string().nullable(),
      kind: z.string(),
      actor: z.string(),
      message: z.string(),
    }),
  ),

  async run({ limit, all }, context) {
    const overlay = await namedOverlay(context);
    const events = await context.store.db
      .selectFrom("events")
      .leftJoin("tickets", "tickets.id", "ticket_id")
      .select(["events.id", "at", "ticket_id", "kind", "actor", "message"])
      .$if(!all, (query) => query.where("kind", "not in", bookkeeping))
      .$if(overlay !== undefined, (query) =>
        query.where((eb) => eb("ticket_id", "is", null).or("overlay", "=", overlay ?? "")),
      )
      .orderBy("events.id", "desc")
      .limit(limit)
      .execute();
    return done(
      events.map(({ ticket_id, ...event }) => ({
        ...event,
        at: isoTime(event.at),
        ticket: ticket_id ? ticketName(ticket_id) : null,
      })),
    );
  },

  render: (events, { table, time, faint }) =>
    table(
      events.map((row) => [faint(time(row.at)), row.ticket ?? "", faint(row.actor), clip(oneLine(row.message), 120)]),
    ) || "Nothing has happened yet.",
});
