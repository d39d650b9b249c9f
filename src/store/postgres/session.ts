import pg from "pg";
import { badUsage, type Failure, failed, messageOf } from "../../core/problems.js";

// The only module that knows the Postgres driver. Nothing that it throws holds the URL.

export const CHANNEL = "teatree";

/** Postgres ends a session that stops in the middle of a transaction, which frees the write lock for the others. */
const SETTINGS = `
  set search_path = teatree;
  set idle_in_transaction_session_timeout = '10s';
  set tcp_user_timeout = '10s';
  select set_config(name, '30s', false) from pg_settings where name = 'transaction_timeout'`;

/** Text in Postgres cannot hold U+0000, so a code point that Unicode reserves for such uses stands in for it. */
const NUL = "\ufdd0";

const { INT8, NUMERIC, TEXT } = pg.types.builtins;
const types = new pg.TypeOverrides();
types.setTypeParser(INT8, Number);
types.setTypeParser(NUMERIC, Number);
types.setTypeParser(TEXT, (text) => text.replaceAll(NUL, "\0"));

export interface Session {
  /** Of several statements, gives the last one's result. */
  query(this: void, sql: string, parameters?: readonly unknown[]): Promise<pg.QueryResult>;
  isOpen(): boolean;
  close(): Promise<void>;
}

export interface SessionOptions {
  url: string;
  connectMs: number;
  /** A server that has gone without a word is noticed after this long. */
  silenceMs: number;
  onNotice(payload: string): void;
  onLost(): void;
}

/** The driver's own errors can quote the URL, so none is kept as a cause. */
const unavailable = (error: unknown): Failure =>
  failed(
    "store_unavailable",
    `Cannot reach the store in Postgres: ${messageOf(error instanceof AggregateError ? error.errors[0] : error)}`,
    "Check that Postgres is running, and that its URL is right.",
  );

const badUrl = (): Failure =>
  badUsage(
    "bad_database_url",
    "The database's URL is not a Postgres URL, or names a certificate that cannot be read.",
    "Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded.",
  );

function createClient({ url, connectMs, silenceMs }: SessionOptions): pg.Client {
  if (!/^postgres(ql)?:\/\//.test(url)) throw badUrl();
  const limits = { connectionTimeoutMillis: connectMs, query_timeout: silenceMs, keepAlive: true };
  try {
    return new pg.Client({ connectionString: url, application_name: "teatree", types, ...limits });
  } catch {
    throw badUrl();
  }
}

/** A statement that Postgres refused, on a connection that is still good. Classes 08, 25P03-4 and 57 end a session. */
const isRefusal = (error: unknown) => error instanceof pg.DatabaseError && !/^(08|25P0[34]|57P)/.test(error.code ?? "");

export async function openSession(options: SessionOptions): Promise<Session> {
  const client = createClient(options);
  let isOpen = true;
  function lose() {
    if (isOpen) options.onLost();
    isOpen = false;
    client.connection.stream.destroy();
  }
  client.on("error", lose).on("notification", ({ payload = "" }) => options.onNotice(payload));
  await client.connect().catch((error: unknown) => {
    client.connection.stream.destroy();
    throw unavailable(error);
  });

  const query: Session["query"] = async (sql, parameters = []) => {
    const values = parameters.map((value) => (typeof value === "string" ? value.replaceAll("\0", NUL) : value));
    try {
      const results = [await client.query(sql, values)].flat();
      return results.reduce((_, last) => last);
    } catch (error) {
      if (isRefusal(error)) throw error;
      lose();
      throw unavailable(error);
    }
  };
  await query(SETTINGS);
  return {
    query,
    isOpen: () => isOpen,
    async close() {
      if (!isOpen) return;
      isOpen = false;
      await client.end();
    },
  };
}
