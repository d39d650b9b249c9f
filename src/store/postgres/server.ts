import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type DatabaseConnection, type Driver, Kysely, type TransactionSettings } from "kysely";
import { failed, hasCode } from "../../core/problems.js";
import { keepMachineName } from "../location.js";
import { migrate, migrations, tooNew } from "../migrations.js";
import type { Schema } from "../schema.js";
import { postgresDialect } from "./dialect.js";
import { installQueue, openQueue, type Queue } from "./queue.js";
import { CHANNEL, openSession, type Session } from "./session.js";

// One connection, used by one caller at a time, and one lock that every write takes: as with SQLite.

/** Any number would do, so long as every t3 uses it. */
const LOCK = "select pg_advisory_xact_lock(8387209)";
/** Taken outside any transaction: one that had waited for it would not see the schemas that were made meanwhile. */
const INSTALLING = 8387210;
const CLOCK = "select floor(extract(epoch from clock_timestamp()) * 1000) as time";

const PATIENCE = { connectMs: 10_000, silenceMs: 120_000 };
/** A hook must answer before its agent gives up on it, which would let the call through unguarded. */
const HURRY = { connectMs: 1000, silenceMs: 15_000 };
/** How long a connection that was lost is waited for, and how long those in a hurry remember an outage. */
const OUTAGE_MS = 30_000;
const RECONNECT_MS = 250;

export interface ServerOptions {
  home: string;
  machine: string;
  url: string;
  hurried?: boolean | undefined;
}

export interface Server {
  driver: Driver;
  queue: Queue;
  /** How far the database's clock is ahead of this machine's. */
  skew(): number;
  /** Tells every listener, once the transaction that is under way has committed. */
  notify(payload: string): Promise<unknown>;
  /** Takes effect with the next query. An empty payload also follows a lost connection, since some may be missed. */
  listen(listener: (payload: string) => void): void;
}

function takingTurns() {
  let last = Promise.resolve();
  return () =>
    new Promise<() => void>((start) => {
      last = last.then(() => new Promise((release) => start(release)));
    });
}

export function openServer({ home, machine, url, hurried }: ServerOptions): Server {
  keepMachineName(home, machine);
  const note = join(home, "unreachable");
  let session: Session | undefined;
  let listener: ((payload: string) => void) | undefined;
  let listening: Session | undefined;
  let [skew, lostAt] = [0, -Infinity];
  const query: Session["query"] = async (...statement) => {
    if (session) return session.query(...statement);
    throw new Error("The store was queried outside a turn.");
  };

  /** Clocks that agree to within the time that the question took count as the same. */
  async function readClock(before: string): Promise<number | null> {
    const sent = Date.now();
    const { rows } = await query(`${before}; ${CLOCK}, (select version from schema_version)`);
    skew = rows[0].time - Math.max(sent, Math.min(rows[0].time, Date.now()));
    return rows[0].version;
  }

  const connection: DatabaseConnection = {
    async executeQuery({ sql, parameters }) {
      const { rows, rowCount } = await query(sql, parameters);
      return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
    },
    streamQuery() {
      throw new Error("The store does not stream.");
    },
  };

  // A rollback fails only when the connection has gone, and the transaction with it.
  async function rollBack() {
    await query("rollback").catch(() => {});
  }

  const inTurn: Driver = {
    init: async () => {},
    destroy: async () => {},
    acquireConnection: async () => connection,
    releaseConnection: async () => {},
    rollbackTransaction: rollBack,
    async beginTransaction(_, { accessMode }: TransactionSettings) {
      if (accessMode === "read only") {
        await query("begin isolation level repeatable read, read only");
        return;
      }
      try {
        // Another machine may have been updated since this one connected.
        if (((await readClock(`begin isolation level read committed; ${LOCK}`)) ?? 0) > migrations.length)
          throw tooNew();
      } catch (error) {
        await rollBack();
        throw error;
      }
    },
    async commitTransaction() {
      if ((await query("commit")).command !== "COMMIT") throw new Error("Postgres rolled the transaction back.");
    },
  };

  async function prepare() {
    const { rows } = await query("select to_regclass('schema_version') as found");
    if (!rows[0].found) {
      await query(`select pg_advisory_lock(${INSTALLING})`);
      await installQueue(query);
      await query("create schema if not exists teatree; create table if not exists schema_version (version integer)");
      await query(`select pg_advisory_unlock(${INSTALLING})`);
    }
    if ((await readClock("")) !== migrations.length)
      await migrate(new Kysely<Schema>({ dialect: postgresDialect(async () => inTurn) }), home);
  }

  async function connect() {
    function onLost() {
      lostAt = performance.now();
      if (hurried) writeFileSync(note, "");
      listener?.("");
    }
    const limits = hurried ? HURRY : PATIENCE;
    session = await openSession({ url, ...limits, onLost, onNotice: (payload) => listener?.(payload) });
    await prepare().catch(async (error: unknown) => {
      await session?.close();
      throw error;
    });
  }

  async function connectInHurry() {
    if (Date.now() - (statSync(note, { throwIfNoEntry: false })?.mtimeMs ?? 0) < OUTAGE_MS)
      throw failed("store_unavailable", "The store in Postgres could not be reached just now.", "t3 store check");
    await connect().catch((error: unknown) => {
      if (hasCode(error, "store_unavailable")) writeFileSync(note, "");
      throw error;
    });
  }

  /** A restart of Postgres is sat through, so that running agents are not stopped for it. */
  async function connectPatiently() {
    for (; ; await sleep(RECONNECT_MS)) {
      try {
        return await connect();
      } catch (error) {
        if (!hasCode(error, "store_unavailable") || performance.now() - lostAt > OUTAGE_MS) throw error;
      }
    }
  }

  const awaitTurn = takingTurns();
  let endTurn = () => {};
  const driver: Driver = {
    ...inTurn,
    async acquireConnection() {
      endTurn = await awaitTurn();
      try {
        if (!session?.isOpen()) await (hurried ? connectInHurry() : connectPatiently());
        if (listener && listening !== session) await query(`listen ${CHANNEL}`).then(() => (listening = session));
        return connection;
      } catch (error) {
        endTurn();
        throw error;
      }
    },
    releaseConnection: async () => endTurn(),
    async destroy() {
      const release = await awaitTurn();
      await session?.close().finally(release);
    },
  };

  return {
    driver,
    queue: openQueue(query),
    skew: () => skew,
    notify: (payload) => query("select pg_notify($1, $2)", [CHANNEL, payload]),
    listen: (given) => void (listener = given),
  };
}
