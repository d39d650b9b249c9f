import { type Kysely, sql } from "kysely";
import { poolOf } from "../core/pools.js";
import { failed } from "../core/problems.js";
import { isPostgres } from "./postgres/dialect.js";
import { QUEUE_SCHEMA, queueName } from "./postgres/queue.js";
import type { Schema } from "./schema.js";
import type { Transaction } from "./store.js";

type Db = Kysely<Schema>;

const jobs = sql.table(`${QUEUE_SCHEMA}.job`);
const pendingTasks = (db: Db) => db.selectFrom("tasks").selectAll().where("state", "=", "pending").execute();

export async function fileFaults(db: Db): Promise<string[]> {
  const pages = await sql<{ integrity_check: string }>`pragma integrity_check(5)`.execute(db);
  const orphans = await sql<{ table: string }>`pragma foreign_key_check`.execute(db);
  return [
    ...pages.rows.map((row) => row.integrity_check).filter((finding) => finding !== "ok"),
    ...new Set(orphans.rows.map(({ table }) => `${table} names a ticket that is not there`)),
  ];
}

async function queueFaults(db: Db): Promise<string[]> {
  const { rows } = await sql<{ name: string; task: string }>`
    select name, data ->> 'task' as task from ${jobs} where state = 'created'`.execute(db);
  const queued = new Set(rows.map(({ name, task }) => `${name} ${task}`));
  const missing = (await pendingTasks(db)).filter(
    ({ id, kind, machine }) => !queued.delete(`${queueName(poolOf(kind), machine)} ${id}`),
  );
  return [
    ...missing.slice(0, 5).map(({ id }) => `task ${id} is pending and in no queue`),
    ...(queued.size > 0 ? ["a queue holds a task that is not pending"] : []),
  ];
}

/** `name` begins the sentence that says what is wrong. */
export async function requireIntact(db: Db, name: string, next: string): Promise<void> {
  const faults = await (isPostgres(db) ? queueFaults(db) : fileFaults(db));
  const indexed = db.selectFrom("memory_words").select("rowid");
  const unindexed = await db.selectFrom("memories").select("id").where("id", "not in", indexed).limit(5).execute();
  faults.push(...unindexed.map(({ id }) => `memory ${id} is not in the search index`));
  if (faults.length > 0) throw failed("store_damaged", `${name} is damaged: ${faults.join("; ")}.`, next);
}

/** After the rows have been replaced. */
export async function rebuildQueue({ db, queue }: Transaction): Promise<void> {
  if (!queue) return;
  await sql`delete from ${jobs}`.execute(db);
  for (const task of await pendingTasks(db)) await queue.offer(task);
}
