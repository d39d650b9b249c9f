import { DatabaseSync } from "@photostructure/sqlite";
import {
  type DatabaseConnection,
  CompiledQuery,
  type SqliteDatabase,
  SqliteDialect,
  SqliteDriver,
  type SqliteStatement,
  type TransactionSettings,
} from "kysely";
import { messageOf } from "../core/problems.js";

const KEPT_STATEMENTS = 200;

export interface SqliteFile extends SqliteDatabase {
  exec(sql: string): void;
}

/** The only module that knows the SQLite driver. `waitMs` is how long a statement waits for another process. */
export function openSqlite(file: string, waitMs: number): SqliteFile {
  const database = new DatabaseSync(file, { timeout: waitMs });
  const prepared = new Map<string, SqliteStatement>();

  function prepare(sql: string): SqliteStatement {
    const statement = database.prepare(sql);
    const wrapped: SqliteStatement = {
      reader: statement.columns().length > 0,
      all: (parameters) => statement.all(...parameters),
      run: (parameters) => statement.run(...parameters),
      iterate: (parameters) => statement.iterate(...parameters),
    };
    if (prepared.size === KEPT_STATEMENTS) prepared.clear();
    prepared.set(sql, wrapped);
    return wrapped;
  }

  return {
    exec: (sql) => database.exec(sql),
    close: () => database.close(),
    prepare: (sql) => prepared.get(sql) ?? prepare(sql),
  };
}

export const isBusy = (error: unknown): boolean =>
  error instanceof Error && error.message.includes("database is locked");

export const isCorrupt = (error: unknown): boolean =>
  error instanceof Error && /disk image is malformed|file is not a database/.test(error.message);

export function sqliteDialect(database: () => Promise<SqliteDatabase>): SqliteDialect {
  class Driver extends SqliteDriver {
    // A transaction that reads and then writes would fail at once, without waiting, if another process wrote between.
    override async beginTransaction(connection: DatabaseConnection, settings?: TransactionSettings) {
      await connection.executeQuery(
        CompiledQuery.raw(settings?.accessMode === "read only" ? "begin" : "begin immediate"),
      );
    }

    // On a full disk SQLite has rolled back by itself, and its complaint about a second rollback would hide the cause.
    override rollbackTransaction(connection: DatabaseConnection) {
      return super.rollbackTransaction(connection).catch((error: unknown) => {
        if (!messageOf(error).includes("no transaction is active")) throw error;
      });
    }
  }
  return Object.assign(new SqliteDialect({ database }), { createDriver: () => new Driver({ database }) });
}

/** A consistent copy of a database, even of one that is being written to. */
export function copySqlite(from: string, to: string): void {
  const source = openSqlite(from, 30_000);
  try {
    source.prepare("vacuum into ?").run([to]);
  } finally {
    source.close();
  }
}
