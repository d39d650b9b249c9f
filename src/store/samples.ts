import { sql } from "kysely";
import { hasMerged, ticketStates } from "../core/machines/ticket.js";
import type { Reader } from "./store.js";

/** A `Sample` for each ticket that an agent coded and that has moved since, with its first coding run's runner and model. */
export function selectSamples({ db }: Reader, overlay: string | undefined, since = 0) {
  const wanted = db
    .selectFrom("tickets")
    .select("id")
    .where("moved_at", ">=", since)
    .$if(overlay !== undefined, (query) => query.where("overlay", "=", overlay ?? ""));
  const totals = db
    .selectFrom("runs")
    .select([
      "ticket_id",
      sql<number>`min(started_at)`.as("started_at"),
      sql<number>`sum(cost_usd)`.as("cost_usd"),
      sql<number>`cast(count(case when phase = 'code' and outcome = 'finished' then 1 end) as integer)`.as("rounds"),
      sql<number>`min(case when phase = 'code' then id end)`.as("first_coding"),
    ])
    .where("ticket_id", "in", wanted)
    .groupBy("ticket_id");
  return db
    .selectFrom(totals.as("totals"))
    .innerJoin("tickets", "tickets.id", "totals.ticket_id")
    .innerJoin("runs", "runs.id", "first_coding")
    .select(["totals.started_at", "totals.cost_usd", "totals.rounds", "runs.runner", "runs.model", "tickets.state"])
    .select((eb) =>
      eb
        .selectFrom("evidence")
        .select(sql<number | null>`max(at)`.as("at"))
        .whereRef("evidence.ticket_id", "=", "tickets.id")
        .where("kind", "=", "merge")
        .where("tickets.state", "in", ticketStates.filter(hasMerged))
        .as("merged_at"),
    );
}
