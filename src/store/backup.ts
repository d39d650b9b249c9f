import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Kysely, sql } from "kysely";
import { copyDiffers, copyRows, countRows } from "./copy.js";
import { fileFaults } from "./integrity.js";
import { createVersionTable, runMigrations, versionOf } from "./migrations.js";
import { isPostgres } from "./postgres/dialect.js";
import type { Schema } from "./schema.js";
import { copySqlite, openSqlite, sqliteDialect } from "./sqlite.js";

// A backup is a SQLite store, whichever kind it was taken from, so it needs no tool and restores into either.

export const backupsFolder = (home: string): string => join(home, "backups");

export async function withFile<T>(file: string, work: (db: Kysely<Schema>) => Promise<T>): Promise<T> {
  const db = new Kysely<Schema>({ dialect: sqliteDialect(async () => openSqlite(file, 0)) });
  return work(db).finally(() => db.destroy());
}

/** One moment's rows, which writers need not wait for. */
export const withSnapshot = <T>(db: Kysely<Schema>, work: (snapshot: Kysely<Schema>) => Promise<T>): Promise<T> =>
  db.transaction().setAccessMode("read only").execute(work);

const copyByRows = (snapshot: Kysely<Schema>, file: string) =>
  withFile(file, (db) =>
    db.transaction().execute(async (tx) => {
      await createVersionTable(tx);
      await runMigrations(tx, 0, await versionOf(snapshot));
      return copyRows(snapshot, tx);
    }),
  );

/** SQLite copies itself several times as fast. It does so on a connection of its own, which sees what is committed. */
async function copyByPages(snapshot: Kysely<Schema>, file: string) {
  const { rows } = await sql<{ file: string }>`select file from pragma_database_list`.execute(snapshot);
  copySqlite(rows[0]?.file ?? "", file);
  return withFile(file, async (db) => {
    const faults = await fileFaults(db);
    if (faults.length > 0) throw copyDiffers(`The copy is damaged (${faults.join("; ")})`);
    return countRows(db);
  });
}

/** Gives the number of rows. The file appears only once each has been read back from it. */
export async function writeBackup(snapshot: Kysely<Schema>, file: string): Promise<number> {
  const draft = `${file}.${randomUUID()}`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(draft, "", { mode: 0o600 });
  try {
    const rows = await (isPostgres(snapshot) ? copyByRows : copyByPages)(snapshot, draft);
    renameSync(draft, file);
    return rows;
  } finally {
    rmSync(draft, { force: true });
  }
}

export const backupFile = (home: string, occasion: string): string =>
  join(backupsFolder(home), `${occasion}-${new Date().toISOString().replaceAll(":", "")}.db`);

/** Before a change that cannot be undone. Gives the file. */
export async function keepBackup(snapshot: Kysely<Schema>, home: string, occasion: string): Promise<string> {
  const file = backupFile(home, occasion);
  await writeBackup(snapshot, file);
  return file;
}
