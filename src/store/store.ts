import { watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Kysely, type KyselyPlugin } from "kysely";
import { once } from "../core/async.js";
import type { Actor } from "../core/permissions.js";
import { Failure } from "../core/problems.js";
import { cannotOpen, makeHome } from "./location.js";
import { createVersionTable, migrate, migrations, versionOf } from "./migrations.js";
import { postgresDialect } from "./postgres/dialect.js";
import type { Queue } from "./postgres/queue.js";
import type { Server } from "./postgres/server.js";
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
  /** Has one machine's worker look at its queue once this has committed, or else every worker. */
  ring(machine?: string): void;
  /** What delivers pending tasks, in a shared store. */
  queue: Queue | undefined;
}

/** Runs first in every transaction, and throws if the writer has lost its right to write. */
export type Fence = (tx: Transaction) => Promise<void>;

export interface Store extends Reader {
  /** The only way to write. Inside `work`, use the transaction it is given: the store itself would wait for it. */
  write<T>(work: (tx: Transaction) => Promise<T>): Promise<T>;
  /** The same store, writing as another actor, and behind a fence if one is given. */
  as(actor: Actor, fence?: Fence): Store;
  /** Whether it is in Postgres, where other machines may be using it. */
  isShared: boolean;
  /** The time by the store's clock, which every machine agrees on. */
  now(this: void): number;
  /** Calls back whenever this machine's worker is rung for, until the function that it gives is called. */
  listen(onRing: () => void): Promise<() => void>;
  close(): Promise<void>;
}

export interface StoreOptions {
  home: string;
  machine: string;
  /** Of a Postgres database. Without one, the store is a SQLite file in `home`. */
  url?: string | undefined;
  hurried?: boolean | undefined;
  actor: Actor;
  now(): number;
  /** Sees each ledger event once its transaction has committed. */
  onEvent(event: LedgerEvent): void;
}

export const parseJsonColumns: KyselyPlugin = {
  transformQuery: ({ node }) => node,
  async transformResult({ result }) {
    for (const column of jsonColumns.filter((name) => name in (result.rows[0] ?? {}))) {
      for (const row of result.rows) if (typeof row[column] === "string") row[column] = JSON.parse(row[column]);
    }
    return result;
  },
};

async function connect(home: string) {
  const file = storeFile(home);
  try {
    makeHome(home);
    const database = openSqlite(file, BUSY_WAIT_MS);
    // Switching a new file to WAL does not wait for another process that is doing the same.
    for (let attempts = 1000; ; attempts--) {
      try {
        database.exec("pragma journal_mode = wal; pragma synchronous = normal");
        break;
      } catch (error) {
        if (!isBusy(error) || attempts === 0) throw error;
        await sleep(5);
      }
    }
    const db = new Kysely<Schema>({ dialect: sqliteDialect(async () => database) });
    await createVersionTable(db);
    if ((await versionOf(db)) !== migrations.length) await migrate(db, home);
    return database;
  } catch (error) {
    throw error instanceof Failure ? error : cannotOpen(file, error);
  }
}

/** Nothing is created or opened until the first query. */
export function openStore({ home, machine, url, hurried, ...options }: StoreOptions): Store {
  let server: Server | undefined;
  const loadServer = once(
    async () =>
      (server = (await import("./postgres/server.js")).openServer({ home, machine, url: url ?? "", hurried })),
  );
  const dialect = url ? postgresDialect(async () => (await loadServer()).driver) : sqliteDialect(() => connect(home));
  const db = new Kysely<Schema>({ dialect, plugins: [parseJsonColumns] });
  const now = () => options.now() + (server?.skew() ?? 0);
  const touch = (file: string) => writeFileSync(join(home, file), "");

  const listen: Store["listen"] = async (onRing) => {
    if (url) {
      (await loadServer()).listen((notice) => {
        if (notice === CONFIGURED) touch(CONFIGURED);
        if (notice === machine || notice === "") onRing();
      });
    }
    const watcher = watch(home, (_event, file) => file === BELL && onRing());
    return () => watcher.close();
  };

  const as = (actor: Actor, fence?: Fence): Store => ({
    db,
    as,
    now,
    listen,
    isShared: Boolean(url),
    close: () => db.destroy(),
    async write(work) {
      const events: LedgerEvent[] = [];
      const rung = new Set<string>();
      const result = await db.transaction().execute(async (inner) => {
        const tx: Transaction = {
          db: inner,
          now: now(),
          actor,
          queue: server?.queue,
          ring: (machine = "") => void rung.add(machine),
          async log({ kind, message, ticket, run, data = {} }) {
            const row = {
              kind,
              message,
              actor,
              at: tx.now,
              ticket_id: ticket,
              run_id: run,
              data: JSON.stringify(data),
            };
            events.push(await inner.insertInto("events").values(row).returningAll().executeTakeFirstOrThrow());
          },
        };
        await fence?.(tx);
        const value = await work(tx);
        if (server)
          for (const notice of events.some(configures) ? [...rung, CONFIGURED] : rung) await server.notify(notice);
        return value;
      });
      if (rung.size > 0 && !server) touch(BELL);
      if (events.some(configures)) touch(CONFIGURED);
      for (const event of events) options.onEvent(event);
      return result;
    },
  });
  return as(options.actor);
}
