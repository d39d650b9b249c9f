import { hash } from "node:crypto";
import { setImmediate as letOthersRun } from "node:timers/promises";
import { type Kysely, sql } from "kysely";
import { type Failure, failed } from "../core/problems.js";
import { indexMemories } from "./memories.js";
import { isPostgres } from "./postgres/dialect.js";
import type { Schema } from "./schema.js";

// Every row of one store into another, of either kind. Each `db` here is a transaction, so that it holds still.

type Db = Kysely<Schema>;
type Row = Record<string, unknown>;

const ROWS_AT_ONCE = 500;

/** The tables that hold a store's content, with the one that the others refer to first. Indexes can be made again. */
async function tablesOf(db: Db): Promise<string[]> {
  const listing = isPostgres(db)
    ? sql<{ name: string }>`select tablename as name from pg_tables where schemaname = current_schema()`
    : sql<{ name: string }>`select name from sqlite_master where type = 'table'`;
  const names = (await listing.execute(db)).rows.map(({ name }) => name);
  return ["tickets", ...names.filter((name) => !/^(tickets$|schema_version$|memory_words|sqlite_)/.test(name)).sort()];
}

/** Rows as they are stored, with JSON left as text. */
async function* batchesOf(parsing: Db, table: string): AsyncGenerator<Row[]> {
  const db = parsing.withoutPlugins();
  const limit = sql.lit(ROWS_AT_ONCE);
  if (isPostgres(db)) await sql`declare batches cursor for select * from ${sql.table(table)}`.execute(db);
  for (let last: unknown = 0; ; await letOthersRun()) {
    const next = isPostgres(db)
      ? sql<Row>`fetch ${limit} from batches`
      : sql<Row>`select rowid as _place, * from ${sql.table(table)} where rowid > ${last} order by rowid limit ${limit}`;
    const { rows } = await next.execute(db);
    if (rows.length === 0) break;
    last = rows.at(-1)?._place;
    yield rows.map(({ _place, ...row }) => row);
  }
  if (isPostgres(db)) await sql`close batches`.execute(db);
}

/** A count, and a digest that does not depend on the order of the rows. */
async function summarise(db: Db, table: string, visit?: (rows: Row[]) => Promise<unknown>) {
  let [count, digest] = [0, 0n];
  for await (const rows of batchesOf(db, table)) {
    count += rows.length;
    for (const row of rows) digest += BigInt(`0x${hash("sha1", JSON.stringify(Object.values(row)))}`);
    await visit?.(rows);
  }
  return { count, digest };
}

export async function countRows(db: Db): Promise<number> {
  let total = 0;
  // Postgres reads a row whole only when it must spell it out. SQLite's own check reads every page.
  const counted = isPostgres(db) ? sql`cast(whole as text)` : sql`*`;
  for (const table of await tablesOf(db)) {
    const { rows } = await sql<Row>`select count(${counted}) as total from ${sql.table(table)} as whole`.execute(db);
    total += Number(rows[0]?.total);
  }
  return total;
}

/** Kysely's types know the schema, but a copy goes by the tables that it finds. */
const insert = (db: Db, table: string, rows: Row[]) =>
  (db as unknown as Kysely<Record<string, Row>>).insertInto(table).values(rows).execute();

/** Lifts the limits that keep an ordinary transaction short. */
export async function allowTime(db: Db): Promise<void> {
  if (!isPostgres(db)) return;
  const limits = sql`('transaction_timeout', 'idle_in_transaction_session_timeout')`;
  await sql`select set_config(name, '0', true) from pg_settings where name in ${limits}`.execute(db);
}

export const copyDiffers = (finding: string): Failure =>
  failed("copy_differs", `${finding}, so none was kept.`, "t3 store check");

/** Replaces all that `to` holds, reads it back, and gives the number of rows. Both must be of one version. */
export async function copyRows(from: Db, to: Db): Promise<number> {
  for (const db of [from, to]) await allowTime(db);
  const tables = await tablesOf(to);
  for (const table of ["memory_words", ...tables.toReversed()]) await sql`delete from ${sql.table(table)}`.execute(to);

  let total = 0;
  for (const table of await tablesOf(from)) {
    const sent = await summarise(from, table, (rows) => insert(to, table, rows));
    if ((await summarise(to, table)).digest !== sent.digest)
      throw copyDiffers(`The copy of ${table} differs from the original`);
    total += sent.count;
  }
  for await (const rows of batchesOf(to, "memories")) {
    for (const { id, content, tags } of rows)
      await indexMemories({ db: to }, [{ id: Number(id), content: String(content), tags: JSON.parse(String(tags)) }]);
  }
  return total;
}
