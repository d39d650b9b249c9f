import { dirname } from "node:path";
import { badUsage } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import type { Ticket } from "../../store/schema.js";
import { leadsInto } from "../files.js";
import { findTicket } from "../tickets/find.js";

/** The ticket that was named, or else the one whose workspace the caller is in. */
export async function ticketHere(context: Context, typed: string | undefined): Promise<Ticket> {
  if (typed) return findTicket(context, typed);
  // The directory's name starts with the ticket's, which finds it even through a link.
  for (let folder = context.cwd; folder !== dirname(folder); folder = dirname(folder)) {
    const id = /\/T(\d{1,9})(-[^/]*)?$/.exec(folder)?.[1];
    const ticket =
      id && (await context.store.db.selectFrom("tickets").selectAll().where("id", "=", Number(id)).executeTakeFirst());
    if (ticket && ticket.dir && leadsInto(context.cwd, ticket.dir)) return ticket;
  }
  throw badUsage(
    "no_ticket",
    "No ticket was named, and this is not a ticket's workspace.",
    "Name one; t3 workspace list shows them.",
  );
}

/** Tickets that have something on this machine's disk. */
export function ticketsWithWorkspaces(
  { store: { db, isShared }, machine }: Context,
  overlay: string | undefined,
): Promise<Ticket[]> {
  const holders = db
    .selectFrom("worktrees")
    .select("ticket_id")
    .$if(isShared, (query) => query.where("machine", "=", machine))
    .where((eb) =>
      eb("git_dir", "is not", null)
        .or("ticket_id", "in", db.selectFrom("ports").select("ticket_id"))
        .or("ticket_id", "in", db.selectFrom("databases").select("ticket_id")),
    );
  return db
    .selectFrom("tickets")
    .selectAll()
    .where("id", "in", holders)
    .$if(overlay !== undefined, (query) => query.where("overlay", "=", overlay ?? ""))
    .orderBy("id")
    .execute();
}
