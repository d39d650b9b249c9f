import { type RawBuilder, sql } from "kysely";
import type { Account, Spending } from "../core/budget.js";
import { isoTime } from "../core/time.js";
import type { Reader, Transaction } from "./store.js";

/** A run in progress counts for all that it may yet spend, so that runs which start together cannot pass a cap together. */
export const committed = sql<number>`coalesce(sum(case when outcome is null and budget_usd > cost_usd then budget_usd else cost_usd end), 0)`;
export const spent = sql<number>`coalesce(sum(cost_usd), 0)`;

/** What metered runs have spent since a day began, and that with all that those in progress may yet spend. */
export const readDaySpend = ({ db }: Reader, day: number) =>
  db
    .selectFrom("runs")
    .select([spent.as("usd"), committed.as("committed")])
    .where("started_at", ">=", day)
    .where("lane", "=", "metered")
    .executeTakeFirstOrThrow();

const runsSince = ({ db }: Reader, since: number, overlay: string | undefined) =>
  db
    .selectFrom("runs")
    .where("started_at", ">=", since)
    .$if(overlay !== undefined, (query) => query.where("overlay", "=", overlay ?? ""));

const total = <Name extends string>(column: Name) =>
  sql<number>`cast(sum(${sql.ref(column)}) as double precision)`.as(column);

/** Each run's row holds only its own use, even when it resumed a conversation, so they can simply be added up. */
const sums = (reader: Reader, since: number, overlay: string | undefined) =>
  runsSince(reader, since, overlay)
    .select(["model", "lane", sql<number>`cast(count(*) as integer)`.as("runs")])
    .select([total("cost_usd"), total("input_tokens"), total("cache_read_tokens"), total("output_tokens")])
    .groupBy(["model", "lane"]);

export const sumRuns = (reader: Reader, since: number, overlay: string | undefined) =>
  sums(reader, since, overlay).select("phase").groupBy("phase").execute();

/** With `top`, only that many of the dearest tickets, and the runs that have none. */
export function sumRunsByTicket(reader: Reader, since: number, overlay: string | undefined, top: number | undefined) {
  const dearest = runsSince(reader, since, overlay)
    .select("ticket_id")
    .where("ticket_id", "is not", null)
    .groupBy("ticket_id")
    .orderBy(spent, "desc");
  return sums(reader, since, overlay)
    .select("ticket_id")
    .groupBy("ticket_id")
    .$if(top !== undefined, (query) =>
      query.where((eb) => eb("ticket_id", "is", null).or("ticket_id", "in", dearest.limit(top ?? 0))),
    )
    .execute();
}

/** `midnights` are in order. Each run gets the index of the last one before it, or -1, so a day may have any length. */
export function sumRunsByDay(reader: Reader, since: number, overlay: string | undefined, midnights: readonly number[]) {
  function dayAmong(first: number, last: number): RawBuilder<number> {
    if (first === last) return sql.lit(first);
    const middle = Math.ceil((first + last) / 2);
    return sql`case when started_at < ${sql.lit(midnights[middle])} then ${dayAmong(first, middle - 1)} else ${dayAmong(middle, last)} end`;
  }
  return sums(reader, since, overlay)
    .select(["phase", dayAmong(-1, midnights.length - 1).as("day")])
    .groupBy(["phase", "day"])
    .execute();
}

export const readWindow = ({ db }: Reader, account: Account, since: number): Promise<Spending["window"]> =>
  db
    .selectFrom("runs")
    .select(["started_at", "model", "input_tokens", "cache_read_tokens", "output_tokens"])
    .where("started_at", ">", since)
    .where("account", "=", account.id)
    .orderBy("started_at")
    .execute();

export async function readSpending(
  { db }: Reader,
  ticket: number | null,
  account: Account,
  since: { day: number; window: number },
): Promise<Spending> {
  const runs = db.selectFrom("runs");
  const ofTicket =
    ticket === null ? undefined : await runs.select(spent.as("usd")).where("ticket_id", "=", ticket).executeTakeFirst();
  const today = await readDaySpend({ db }, since.day);
  const window = await readWindow({ db }, account, since.window);
  const hold = await db.selectFrom("holds").select("until").where("account", "=", account.id).executeTakeFirst();
  return {
    ticketUsd: ofTicket?.usd ?? 0,
    dayUsd: today.usd,
    dayCommittedUsd: today.committed,
    window,
    heldUntil: hold?.until,
  };
}

export const listHolds = ({ db }: Reader, now: number) =>
  db.selectFrom("holds").selectAll().where("until", ">", now).execute();

/** Keeps every run off an account until its usage limit resets. */
export async function holdAccount(tx: Transaction, account: string, until: number): Promise<void> {
  await tx.db
    .insertInto("holds")
    .values({ account, until })
    .onConflict((conflict) => conflict.column("account").doUpdateSet({ until }))
    .execute();
  await tx.log({
    kind: "account.held",
    message: `${account} is at its usage limit until ${isoTime(until)}`,
  });
}

export async function releaseHolds(tx: Transaction): Promise<void> {
  await tx.db.deleteFrom("holds").execute();
}
