import * as z from "zod";
import type { Reader } from "../../store/store.js";

/** Why work was sent back to its implementer: a failed check, a review's findings, a person's correction. */
export interface Setback {
  ticket: number;
  repo: string;
  fromStranger: boolean;
  source: string;
  text: string;
}

const recorded = z.object({ source: z.string(), text: z.string() });

/** Oldest first. */
export async function readSetbacks(
  { db }: Reader,
  of: { "tickets.id": number } | { overlay: string },
  since = 0,
): Promise<Setback[]> {
  const moves = await db
    .selectFrom("tickets")
    .innerJoin("events", "events.ticket_id", "tickets.id")
    .select(["tickets.id", "repo", "text", "data"])
    .where((eb) => eb.and(of))
    .where("moved_at", ">=", since)
    .where("kind", "=", "ticket.moved")
    .where("at", ">=", since)
    .orderBy("events.id")
    .execute();
  return moves.flatMap(({ id, repo, text: { fromStranger }, data }) => {
    const setback = recorded.safeParse(data.setback).data;
    return setback ? [{ ticket: id, repo, fromStranger, ...setback }] : [];
  });
}
