import { dirname } from "node:path";
import { badUsage } from "../../core/problems.js";
import { issueKey, repoPage } from "../../core/remotes.js";
import type { Context } from "../../runtime/context.js";
import type { Ticket } from "../../store/schema.js";
import { findTicketByKey, readTicket } from "../../store/tickets.js";
import { leadsInto } from "../files.js";
import { parseReference, type Reference } from "./reference.js";

/** A bare number is an issue of the current repository. Where there are no issues, it can only be a ticket's own. */
export async function resolveNumber(
  context: Context,
  { number, repo }: Extract<Reference, { kind: "number" }>,
): Promise<Extract<Reference, { kind: "id" | "url" }>> {
  if (repo) {
    const { locateRepo } = await import("../projects/locate-repo.js");
    return { kind: "url", page: (await locateRepo(context, repo)).page, number };
  }
  const { currentRepo } = await import("../projects/current-repo.js");
  const hosting = (await currentRepo(context))?.hosting;
  if (hosting?.kind === "hosted") return { kind: "url", page: repoPage(hosting.forge), number };
  if (await context.store.db.selectFrom("tickets").select("id").where("id", "=", number).executeTakeFirst())
    return { kind: "id", id: number };
  throw badUsage(
    "unknown_ticket",
    `There is no issue ${number} here, because ${hosting ? "this repository has no remote on a forge" : "this is not a repository"}.`,
    "Give a Markdown file, an issue's URL, or a ticket from t3 ticket list.",
  );
}

/** A ticket that t3 already has. */
export async function findTicket(context: Context, typed: string): Promise<Ticket> {
  const parsed = parseReference(typed, context);
  const reference = parsed.kind === "number" ? await resolveNumber(context, parsed) : parsed;
  if (reference.kind === "id") return readTicket(context.store, reference.id);
  const subject =
    reference.kind === "url" ? issueKey(reference) : reference.kind === "file" ? reference.path : reference.url;
  const ticket = await (reference.kind === "url"
    ? findTicketByKey(context.store, subject)
    : context.store.db
        .selectFrom("tickets")
        .selectAll()
        .where("source", "=", subject)
        .orderBy("id", "desc")
        .executeTakeFirst());
  if (ticket) return ticket;
  throw badUsage(
    "unknown_ticket",
    `There is no ticket for ${subject}.`,
    "t3 ticket list shows the tickets, named T1, T2 and so on.",
  );
}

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
