import { type Selectable, sql } from "kysely";
import { startOfDay } from "../core/budget.js";
import { finishedStates } from "../core/machines/ticket.js";
import type { Load, MaintainerSpending } from "../core/maintainer.js";
import { HOUR_MS } from "../core/time.js";
import { listRuns, totalCost } from "./runs.js";
import type { Schema } from "./schema.js";
import { committed, spent } from "./spending.js";
import type { Reader, Transaction } from "./store.js";

export type Triage = Selectable<Schema["triages"]>;
export type Sighting = Selectable<Schema["sightings"]>;

/** A triage's fields before its run, and before a person's decision. */
export const untriaged = { verdict: null, rationale: null, reply: null, missing: [], decision: null, decided_at: null };

export const findTriage = ({ db }: Reader, ticket: number): Promise<Triage | undefined> =>
  db.selectFrom("triages").selectAll().where("ticket_id", "=", ticket).executeTakeFirst();

export async function saveTriage({ db }: Transaction, triage: Triage): Promise<void> {
  const row = { ...triage, duplicates: JSON.stringify(triage.duplicates), missing: JSON.stringify(triage.missing) };
  await db
    .insertInto("triages")
    .values(row)
    .onConflict((conflict) => conflict.column("ticket_id").doUpdateSet(row))
    .execute();
}

/** Those that are being worked on, or that wait for a person. */
export const openTriages = ({ db }: Reader) =>
  db
    .selectFrom("triages")
    .innerJoin("tickets", "tickets.id", "ticket_id")
    .where("decision", "is", null)
    .where("tickets.state", "not in", finishedStates);

/** The ticket that a branch belongs to, if that is the maintainer's and nobody has accepted or rejected it. */
export const unacceptedOn = (reader: Reader, place: { overlay: string; repo: string; branch: string }) =>
  openTriages(reader)
    .selectAll("tickets")
    .where((eb) => eb.and(place))
    .executeTakeFirst();

/** What a person has accepted is an ordinary ticket from then on, and its later runs are not the maintainer's. */
const readToday = ({ db }: Reader, day: number) =>
  db
    .selectFrom("runs")
    .innerJoin("triages", "triages.ticket_id", "runs.ticket_id")
    .select([spent.as("dayUsd"), committed.as("dayCommittedUsd")])
    .where("started_at", ">=", day)
    .where((eb) => eb("decided_at", "is", null).or("started_at", "<", eb.ref("decided_at")))
    .executeTakeFirstOrThrow();

export const readMaintainerSpending = async (
  reader: Reader,
  ticket: number,
  day: number,
): Promise<MaintainerSpending> => ({
  ...(await readToday(reader, day)),
  issueUsd: totalCost(await listRuns(reader, ticket)),
});

/** Counted from the rows themselves, so a restart forgets no cap. */
export async function readLoad(reader: Reader, now: number, timeZone: string | null): Promise<Load> {
  const total = sql<number>`cast(count(*) as integer)`.as("total");
  const open = await openTriages(reader).select(total).executeTakeFirstOrThrow();
  const taken = await reader.db
    .selectFrom("triages")
    .select(total)
    .where("taken_at", ">", now - HOUR_MS)
    .executeTakeFirstOrThrow();
  const { dayUsd } = await readToday(reader, startOfDay(now, timeZone));
  return { open: open.total, takenThisHour: taken.total, usdToday: dayUsd };
}

export const findSighting = ({ db }: Reader, key: string): Promise<Sighting | undefined> =>
  db.selectFrom("sightings").selectAll().where("key", "=", key).executeTakeFirst();

export const listSightings = ({ db }: Reader, page: string): Promise<Sighting[]> =>
  db.selectFrom("sightings").selectAll().where("page", "=", page).orderBy("issue").execute();

export async function saveSighting({ db }: Transaction, sighting: Sighting): Promise<void> {
  const row = { ...sighting, labels_at_start: sighting.labels_at_start && JSON.stringify(sighting.labels_at_start) };
  await db
    .insertInto("sightings")
    .values(row)
    .onConflict((conflict) => conflict.column("key").doUpdateSet(row))
    .execute();
}

export async function forgetSighting({ db }: Transaction, key: string): Promise<void> {
  await db.deleteFrom("sightings").where("key", "=", key).execute();
}

export const listMaintained = ({ db }: Reader) => db.selectFrom("maintained").selectAll().execute();

export async function saveMaintained(
  { db }: Transaction,
  row: Pick<Schema["maintained"], "path" | "overlay"> & Partial<Schema["maintained"]>,
): Promise<void> {
  await db
    .insertInto("maintained")
    .values({ due_at: 0, ...row })
    .onConflict((conflict) => conflict.column("path").doUpdateSet(row))
    .execute();
}
