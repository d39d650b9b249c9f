import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Kysely } from "kysely";
import { badUsage, Failure, failed, hasCode, messageOf, refused } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { isAbandoned } from "../../runtime/scheduler.js";
import { backupFile, keepBackup, withFile, withSnapshot, writeBackup } from "../../store/backup.js";
import { allowTime, copyRows, countRows } from "../../store/copy.js";
import { rebuildQueue, requireIntact } from "../../store/integrity.js";
import { keepMachineName } from "../../store/location.js";
import { withLockIfFree } from "../../store/locks.js";
import { restartWaits } from "../../store/machines.js";
import { migrations, runMigrations, tooNew, versionOf } from "../../store/migrations.js";
import type { Schema } from "../../store/schema.js";
import { copySqlite, isCorrupt } from "../../store/sqlite.js";
import { CONFIGURED, storeFile, type Transaction } from "../../store/store.js";
import { isFile, replaceFile } from "../files.js";
import { readWorkers } from "../worker/machines.js";
import { workerRunning } from "../worker/state.js";

const RESTORE = "t3 store restore FILE puts a backup in its place.";

/** On a connection of its own, so that a worker's tasks go on meanwhile. */
function readStore<T>(context: Context, work: (snapshot: Kysely<Schema>) => Promise<T>): Promise<T> {
  const { store } = context.open({});
  return withSnapshot(store.db, work).finally(() => store.close());
}

export const backUpStore = (context: Context, file: string): Promise<number> =>
  readStore(context, (snapshot) => writeBackup(snapshot, file));

const describe = async (db: Kysely<Schema>) => ({ version: await versionOf(db), rows: await countRows(db) });

/** Reads every row. */
export async function checkStore(context: Context) {
  try {
    return await readStore(context, async (snapshot) => {
      await allowTime(snapshot);
      await requireIntact(snapshot, "The store", RESTORE);
      return describe(snapshot);
    });
  } catch (error) {
    throw isCorrupt(error) ? failed("store_damaged", `The store is damaged: ${messageOf(error)}`, RESTORE) : error;
  }
}

/** Gives `work` a copy of a backup that has been checked and brought up to this release. The file is only read. */
async function withBackup<T>({ home }: Context, file: string, work: (backup: Kysely<Schema>) => Promise<T>) {
  if (!isFile(file)) throw badUsage("file_not_found", `There is no file at ${file}.`, "Check the path.");
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const copy = join(mkdtempSync(join(home, "backup-")), "copy.db");
  const next = "Choose another backup.";
  try {
    try {
      copySqlite(file, copy);
      await withFile(copy, async (db) => {
        const version = await versionOf(db);
        if (version > migrations.length) throw tooNew();
        await runMigrations(db, version, migrations.length);
        await requireIntact(db, file, next);
      });
    } catch (error) {
      if (error instanceof Failure) throw error;
      throw failed("bad_backup", `${file} is not a backup that t3 can read: ${messageOf(error)}`, next, error);
    }
    return await withFile(copy, work);
  } finally {
    rmSync(dirname(copy), { recursive: true });
  }
}

export const checkBackup = (context: Context, file: string) => withBackup(context, file, describe);

/** Work that went on would be done twice, or recorded in a store that nobody reads again. */
async function requireStill(caller: Context, tx: Transaction): Promise<void> {
  const context = { ...caller, store: { ...caller.store, db: tx.db } };
  const busy = (await readWorkers(context)).filter(({ isLost }) => !isLost).map(({ machine }) => machine);
  for (const task of await tx.db.selectFrom("tasks").selectAll().where("state", "=", "claimed").execute())
    if (!(await isAbandoned(context, task))) busy.push(task.machine);
  if (busy.length === 0) return;
  const message = `t3 is at work on ${[...new Set(busy)].join(", ")}.`;
  throw refused("store_in_use", message, "Run t3 worker stop there, and let any t3 deliver end.");
}

/** A file that SQLite cannot read is kept whole, in place of the backup that cannot be taken of it. */
async function setAsideIfDamaged(context: Context): Promise<string | undefined> {
  const file = storeFile(context.home);
  if (context.store.isShared || !existsSync(file)) return undefined;
  if (await checkStore(context).then(Boolean, (error: unknown) => !hasCode(error, "store_damaged"))) return undefined;
  const kept = backupFile(context.home, "damaged");
  mkdirSync(dirname(kept), { recursive: true, mode: 0o700 });
  const isAlone = await withLockIfFree(context, "worker", async () => {
    for (const suffix of ["-wal", "-shm", ""]) if (existsSync(file + suffix)) renameSync(file + suffix, kept + suffix);
  });
  if (!isAlone) throw workerRunning(undefined);
  return kept;
}

/** Replaces every row in one transaction. `kept` is a copy of what was there. */
export const restoreStore = (context: Context, file: string): Promise<{ rows: number; kept: string }> =>
  withBackup(context, file, async (backup) => {
    const damaged = await setAsideIfDamaged(context);
    const restored = await context.store.write(async (tx) => {
      await requireStill(context, tx);
      const kept = damaged ?? (await keepBackup(tx.db, context.home, "before-restore"));
      const rows = await copyRows(backup, tx.db);
      // The workers that were running when the backup was taken have not died: they have been stopped since.
      await tx.db.deleteFrom("workers").execute();
      if (context.store.isShared) await restartWaits(tx);
      await rebuildQueue(tx);
      return { rows, kept };
    });
    replaceFile(join(context.home, CONFIGURED), "");
    return restored;
  });

async function requireEmpty(db: Kysely<Schema>): Promise<void> {
  if ((await countRows(db)) > 0)
    throw refused("target_not_empty", "That database already holds a store.", "Create an empty one to move into.");
}

/** Copies the store into an empty Postgres database, and gives the number of rows. The store itself stays as it is. */
export async function moveStore(context: Context, url: string): Promise<number> {
  // This machine must keep the name that its workspaces are recorded under.
  keepMachineName(context.home, context.machine);
  const { store: target } = context.open({ env: { ...context.env, T3_DATABASE_URL: url } });
  try {
    // Before any lock is taken, since the target could be this very store.
    await withSnapshot(target.db, requireEmpty);
    if ((await withSnapshot(context.store.db, countRows)) === 0) return 0;
    return await context.store.write(async (source) => {
      await requireStill(context, source);
      return target.write(async (tx) => {
        await requireEmpty(tx.db);
        const rows = await copyRows(source.db, tx.db);
        await rebuildQueue(tx);
        return rows;
      });
    });
  } finally {
    await target.close();
  }
}
