import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Kysely, type KyselyPlugin } from "kysely";
import type { Actor } from "../core/permissions.js";
import { Failure, failed, messageOf } from "../core/problems.js";
import { migrations } from "./migrations.js";
import { jsonColumns, type LedgerEvent, type Schema } from "./schema.js";
import { isBusy, openSqlite, sqliteDialect } from "./sqlite.js";

const BUSY_WAIT_MS = 30_000;

/** A file in `T3_HOME` that the worker watches, so that it need not poll the store. */
export const BELL = "bell";

/** A file in `T3_HOME` that changes with the settings and the managed repositories, so that the hook need not ask. */
export const CONFIGURED = "configured";

const configures = ({ kind }: LedgerEvent) => /^(setting\.|overlay\.|ticket\.added)/.test(kind);

export const storeFile = (home: string): string => join(home, "teatree.db");

export interface Reader {
  db: Kysely<Schema>;
}

export interface Entry {
  kind: string;
  message: string;
  ticket?: number | null | undefined;
  run?: number | undefined;
  data?: Record<string, unknown> | undefined;
}

export interface Transaction extends Reader {
  now: number;
  actor: Actor;
  /** Appends to the ledger. */
  log(entry: Entry): Promise<void>;
  /** Has the worker look at its queue once this has committed. */
  ring(): void;
}

/** Runs first in every transaction, and throws if the writer has lost its right to write. */
export type Fence = (tx: Transaction) => Promise<void>;

export interface Store extends Reader {
  /** The only way to write. Inside `work`, use the transaction it is given: the store itself would wait for it. */
  write<T>(work: (tx: Transaction) => Promise<T>): Promise<T>;
  /** The same store, writing as another actor, and behind a fence if one is given. */
  as(actor: Actor, fence?: Fence): Store;
  close(): Promise<void>;
}

export interface StoreOptions {
  home: string;
  actor: Actor;
  now(): number;
  /** Sees each ledger event once its transaction has committed. */
  onEvent(event: LedgerEvent): void;
}

const parseJsonColumns: KyselyPlugin = {
  transformQuery: ({ node }) => node,
  async transformResult({ result }) {
    for (const column of jsonColumns.filter((name) => name in (result.rows[0] ?? {}))) {
      for (const row of result.rows) if (typeof row[column] === "string") row[column] = JSON.parse(row[column]);
    }
    return result;
  },
};

async function migrate(db: Kysely<Schema>, file: string) {
  const versionOf = async ({ db }: Reader) =>
    (await db.selectFrom("schema_version").select("version").executeTakeFirst())?.version;
  const createVersionTable = db.schema.createTable("schema_version").ifNotExists().addColumn("version", "integer");
  await createVersionTable.execute();
  if ((await versionOf({ db })) === migrations.length) return;

  await db.transaction().execute(async (tx) => {
    const version = (await versionOf({ db: tx })) ?? 0;
    if (version > migrations.length) {
      throw failed("store_too_new", `${file} was written by a newer t3, and has been left alone.`, "Update t3.");
    }
    for (const migration of migrations.slice(version)) await migration(tx);
    await tx.deleteFrom("schema_version").execute();
    await tx.insertInto("schema_version").values({ version: migrations.length }).execute();
  });
}

async function connect(home: string) {
  const file = storeFile(home);
  try {
    mkdirSync(home, { recursive: true });
    chmodSync(home, 0o700);
    const database = openSqlite(file, BUSY_WAIT_MS);
    // Switching a new file to WAL does not wait for another process that is doing the same.
    for (let attempts = 1000; ; attempts--) {
      try {
        database.exec("pragma journal_mode = wal; pragma synchronous = normal");
        break;
      } catch (error) {
        if (!isBusy(error) || attempts === 0) throw error;
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
    }
    await migrate(new Kysely<Schema>({ dialect: sqliteDialect(async () => database) }), file);
    return database;
  } catch (error) {
    if (error instanceof Failure) throw error;
    const next = "Check that T3_HOME names a folder that you can write to, on a disk with space.";
    throw failed("store_unavailable", `Cannot open ${file}: ${messageOf(error)}`, next, error);
  }
}

/** Nothing is created or opened until the first query. */
export function openStore(options: StoreOptions): Store {
  const db = new Kysely<Schema>({ dialect: sqliteDialect(() => connect(options.home)), plugins: [parseJsonColumns] });

  const as = (actor: Actor, fence?: Fence): Store => ({
    db,
    as,
    close: () => db.destroy(),
    async write(work) {
      const events: LedgerEvent[] = [];
      let shouldRing = false;
      const result = await db.transaction().execute(async (inner) => {
        const now = options.now();
        const tx: Transaction = {
          db: inner,
          now,
          actor,
          ring() {
            shouldRing = true;
          },
          async log({ kind, message, ticket, run, data = {} }) {
            const row = { kind, message, actor, at: now, ticket_id: ticket, run_id: run, data: JSON.stringify(data) };
            events.push(await inner.insertInto("events").values(row).returningAll().executeTakeFirstOrThrow());
          },
        };
        await fence?.(tx);
        return work(tx);
      });
      if (shouldRing) writeFileSync(join(options.home, BELL), "");
      if (events.some(configures)) writeFileSync(join(options.home, CONFIGURED), "");
      for (const event of events) options.onEvent(event);
      return result;
    },
  });
  return as(options.actor);
}
