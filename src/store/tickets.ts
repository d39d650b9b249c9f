import { type Insertable, sql } from "kysely";
import { missingEvidence } from "../core/evidence.js";
import { advance, InvalidTransitionError } from "../core/machines/machine.js";
import { ticketMachine, type TicketMove, ticketName, type TicketState } from "../core/machines/ticket.js";
import { badUsage } from "../core/problems.js";
import { tail } from "../core/text.js";
import { withdrawApprovals } from "./approvals.js";
import { readTicketFacts } from "./evidence.js";
import { withdrawPullApprovals } from "./pull-requests.js";
import { withdrawQuestions } from "./questions.js";
import type { Schema, Ticket } from "./schema.js";
import type { Reader, Transaction } from "./store.js";
import { wakeAll } from "./tasks.js";

export type NewTicket = Pick<Ticket, "key" | "overlay" | "repo" | "issue" | "source" | "title" | "text">;

/** Everything but the state, which only `moveTicket` writes. */
export type TicketChanges = Partial<Omit<Ticket, "id" | "state" | "moved_at">>;

/** The `source` of the tickets that are a scheduled job's runs. */
export const sourceOfJob = ({ name }: { name: string }): string => `job ${name}`;

export const isNoJob = sql<boolean>`tickets.source not like 'job %'`;

export async function readTicket({ db }: Reader, id: number): Promise<Ticket> {
  const ticket = await db.selectFrom("tickets").selectAll().where("id", "=", id).executeTakeFirst();
  if (ticket) return ticket;
  throw badUsage("unknown_ticket", `There is no ticket ${ticketName(id)}.`, "t3 ticket list");
}

export const findTicketByKey = ({ db }: Reader, key: string): Promise<Ticket | undefined> =>
  db.selectFrom("tickets").selectAll().where("key", "=", key).executeTakeFirst();

/** When two processes admit the same source, both get the one ticket. */
export async function addTicket(tx: Transaction, ticket: NewTicket): Promise<Ticket> {
  const existing = await findTicketByKey(tx, ticket.key);
  if (existing) return existing;
  const row: Insertable<Schema["tickets"]> = {
    ...ticket,
    text: JSON.stringify(ticket.text),
    state: ticketMachine.initial,
    options: "{}",
    guidance: "[]",
    words: "{}",
    heard: "[]",
    created_at: tx.now,
    moved_at: tx.now,
  };
  const added = await tx.db.insertInto("tickets").values(row).returningAll().executeTakeFirstOrThrow();
  await tx.log({ kind: "ticket.added", ticket: added.id, message: `${ticketName(added.id)}: ${ticket.title}` });
  return added;
}

export async function updateTicket(tx: Transaction, id: number, changes: TicketChanges): Promise<void> {
  if (Object.keys(changes).length === 0) return;
  const { text, options, feedback, guidance, words, heard, ...plain } = changes;
  const json = {
    text: text && JSON.stringify(text),
    options: options && JSON.stringify(options),
    feedback: feedback && JSON.stringify(feedback),
    guidance: guidance && JSON.stringify(guidance),
    words: words && JSON.stringify(words),
    heard: heard && JSON.stringify(heard),
  };
  await tx.db
    .updateTable("tickets")
    .set({ ...plain, ...json })
    .where("id", "=", id)
    .execute();
}

/** `aim` finishes the refusal "T1 cannot …". */
export async function requireEvidence(
  reader: Reader,
  ticket: Ticket,
  state: TicketState,
  aim: string,
  next?: string,
): Promise<void> {
  const missing = missingEvidence(state, await readTicketFacts(reader, ticket));
  if (missing.length === 0) return;
  const name = ticketName(ticket.id);
  const message = `${name} cannot ${aim}: ${missing.join("; ")}.`;
  throw new InvalidTransitionError(message, next ?? `t3 ticket show ${name}`, "missing_evidence");
}

/** Throws `InvalidTransitionError` unless the machine has the edge and the store has the new state's evidence. */
export async function moveTicket(tx: Transaction, id: number, move: TicketMove, note?: string): Promise<Ticket> {
  const ticket = await readTicket(tx, id);
  const state = advance(ticketMachine, ticket.state, move);
  await requireEvidence(tx, ticket, state, `become ${state}`);

  await tx.db.updateTable("tickets").set({ state, moved_at: tx.now }).where("id", "=", id).execute();
  // The ticket keeps only its latest feedback, and retros and dreams learn from all of it.
  const feedback = move === "rework" || move === "reopen" ? ticket.feedback : null;
  const setback = feedback ? { source: feedback.source, text: tail(feedback.text, 4000) } : undefined;
  await tx.log({
    kind: "ticket.moved",
    ticket: id,
    message: note ?? state,
    data: { move, from: ticket.state, to: state, setback },
  });

  // Whatever was being asked belonged to the state that the ticket has left.
  await withdrawQuestions(tx, id);
  const startsOver = state === "started" || state === "ignored";
  await withdrawApprovals(tx, id, startsOver || state === "merged" ? ["pending", "approved"] : ["pending"]);
  if (state === "merged" || state === "ignored")
    for (const reason of ["blocked", "lane"] as const) await wakeAll(tx, reason);
  if (startsOver || state === "coded") await withdrawPullApprovals(tx, id);
  return { ...ticket, state, moved_at: tx.now };
}
