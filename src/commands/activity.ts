import * as z from "zod";
import { ticketName } from "../core/machines/ticket.js";
import { done } from "../core/problems.js";
import { clip, oneLine } from "../core/text.js";
import { isoTime } from "../core/time.js";
import { defineCommand } from "../runtime/command.js";
import { findTicket } from "../workflows/tickets/find.js";
import { bookkeeping } from "../workflows/tickets/overview.js";
import { idInput, namedOverlay } from "./shapes.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({
    ticket: z.string().min(1).optional().describe("Only this ticket's events"),
    kind: z.string().min(1).optional().describe("Only events of this kind, such as ticket.moved"),
    before: idInput.optional().describe("Only events older than the one with this id"),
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

  async run({ ticket, kind, before, limit, all }, context) {
    const own = ticket === undefined ? undefined : await findTicket(context, ticket);
    const overlay = await namedOverlay(context);
    const events = await context.store.db
      .selectFrom("events")
      .leftJoin("tickets", "tickets.id", "ticket_id")
      .select(["events.id", "at", "ticket_id", "kind", "actor", "message"])
      .where((eb) => eb.and({ ...(own && { ticket_id: own.id }), ...(kind && { kind }) }))
      .$if(before !== undefined, (query) => query.where("events.id", "<", before ?? 0))
      .$if(!all && !kind, (query) => query.where("kind", "not in", bookkeeping))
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
