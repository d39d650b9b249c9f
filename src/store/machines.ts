import { openTaskStates } from "../core/machines/task.js";
import type { Schema } from "./schema.js";
import type { Reader, Transaction } from "./store.js";

export type Leftover = Schema["leftovers"];

export const listWorkers = ({ db }: Reader) => db.selectFrom("workers").selectAll().execute();

export async function markSeen({ db, now }: Transaction, machine: string): Promise<void> {
  await db.updateTable("workers").set({ seen_at: now }).where("machine", "=", machine).execute();
}

export async function noteHome({ db }: Transaction, path: string): Promise<void> {
  await db
    .insertInto("homes")
    .values({ path })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** Unless the store has a time zone already, so that a day begins at one moment for every machine. */
export async function noteTimeZone({ db }: Transaction, timeZone: string): Promise<void> {
  await db
    .insertInto("settings")
    .values({ scope: "", key: "time_zone", value: JSON.stringify(timeZone) })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** A clone is known by its path. This gives a function from that to the clone's path on every machine. */
export async function pathsEverywhere({ db }: Reader): Promise<(path: string) => string[]> {
  const homes = (await db.selectFrom("homes").select("path").execute()).map(({ path }) => `${path}/`);
  return (path) => [
    path,
    ...homes
      .filter((home) => path.startsWith(home))
      .flatMap((home) => homes.map((other) => other + path.slice(home.length))),
  ];
}

/** How many open tasks each machine has in each state. The loops' own are left out. */
export const tasksByMachine = ({ db }: Reader) =>
  db
    .selectFrom("tasks")
    .select((eb) => ["machine", "state", eb.fn.countAll<number>().as("total")])
    .where("state", "in", openTaskStates)
    .where("kind", "!=", "loop")
    .groupBy(["machine", "state"])
    .execute();

export const workspacesByMachine = ({ db }: Reader) =>
  db
    .selectFrom("worktrees")
    .select((eb) => ["machine", eb.fn.count<number>("ticket_id").distinct().as("total")])
    .where("git_dir", "is not", null)
    .groupBy("machine")
    .execute();

/** Pending tasks whose machine's worker was last heard from before `since`, or that have had no worker since then. */
export const strandedTasks = ({ db }: Reader, since: number, asker: string) =>
  db
    .selectFrom("tasks")
    .leftJoin("workers", "workers.machine", "tasks.machine")
    .where("state", "=", "pending")
    .where("tasks.machine", ">", "")
    .where("tasks.machine", "!=", asker)
    .where((eb) => eb(eb.fn.coalesce("seen_at", "moved_at"), "<", since));

/** Time that tasks spent in a worker's queue must not count as time that their machine has been without one. */
export async function restartWaits({ db, now }: Transaction, machine?: string): Promise<void> {
  await db
    .updateTable("tasks")
    .set({ moved_at: now })
    .where((eb) => eb.and({ state: "pending", machine }))
    .execute();
}

/** The times that a ticket was taken from a lost machine, oldest first. */
export const rescuesOf = ({ db }: Reader, ticket: number) =>
  db
    .selectFrom("events")
    .select(["at", "data"])
    .where("ticket_id", "=", ticket)
    .where("kind", "=", "task.rescued")
    .orderBy("id")
    .execute();

export const listLeftovers = ({ db }: Reader): Promise<Leftover[]> =>
  db.selectFrom("leftovers").selectAll().orderBy("ticket_id").execute();

export async function forgetLeftover({ db }: Transaction, { machine, dir }: Leftover): Promise<void> {
  await db
    .deleteFrom("leftovers")
    .where((eb) => eb.and({ machine, dir }))
    .execute();
}
