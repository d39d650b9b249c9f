import { dirname } from "node:path";
import { badUsage } from "../../core/problems.js";
import { issueKey, parsePullUrl, repoPage } from "../../core/remotes.js";
import { shellWord } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import type { Ticket } from "../../store/schema.js";
import { findTicketByKey, readTicket } from "../../store/tickets.js";
import { leadsInto } from "../files.js";
import { parseReference, type Reference } from "./reference.js";

/** A bare number is an issue of the current repository. Where there are no issues, it can only be a ticket's own. */
async function resolveNumber(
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

/** A pull request stands for the ticket that opened or adopted it. */
async function resolvePull({ store }: Context, { page, number, shown }: Extract<Reference, { kind: "pull" }>) {
  const pulls = store.db.selectFrom("pull_requests").select(["ticket_id", "url"]).where("number", "=", number);
  const own = (await pulls.orderBy("id", "desc").execute()).find(({ url }) => parsePullUrl(url)?.page === page);
  if (own) return { kind: "id", id: own.ticket_id } as const;
  const next = `t3 pr adopt ${shellWord(shown)} gives it one.`;
  throw badUsage("bad_ticket", `${shown} is a pull request that has no ticket.`, next);
}

/** What was typed, as one of t3's tickets or as a source of one. */
export async function resolveReference(context: Context, typed: string) {
  const reference = parseReference(typed, context);
  if (reference.kind === "number") return resolveNumber(context, reference);
  return reference.kind === "pull" ? resolvePull(context, reference) : reference;
}

/** A ticket that t3 already has. */
export async function findTicket(context: Context, typed: string): Promise<Ticket> {
  const reference = await resolveReference(context, typed);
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
