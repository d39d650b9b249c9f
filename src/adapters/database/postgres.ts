import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { userInfo } from "node:os";
import pg from "pg";
import { pickVariables } from "../../core/environment.js";
import type { PostgresServer } from "../../core/ports/postgres.js";
import type { Environment, Processes } from "../../core/ports/processes.js";
import { Failure, failed, messageOf } from "../../core/problems.js";
import { tail } from "../../core/text.js";

const CONNECT_TIMEOUT_MS = 10_000;
const OBJECT_IN_USE = "55006";
/** What Prisma and Doctrine keep in a URL, and the Postgres programs reject. */
const ORM_PARAMETER =
  /^(schema|connection_limit|(pool|socket)_timeout|pgbouncer|statement_cache_size|serverVersion|charset)=/;

// Shell commands that fill the database `$1` from `$2`.
const PSQL = 'psql --quiet --no-psqlrc --set ON_ERROR_STOP=1 --output /dev/null --dbname "$1"';
const FROM_DATABASE = `pg_dump --no-owner --no-acl --dbname "$2" | ${PSQL}`;
const FROM_ARCHIVE = 'pg_restore --no-owner --no-acl --exit-on-error --dbname "$1" "$2"';
/** A script from `pg_dump --create` or `pg_dumpall` would drop and refill the database that it was taken from. */
const FROM_SCRIPT = String.raw`
if grep -aiE -m1 '^(\\c(onnect)? |(drop|create) database .*;)' <(gzip -dcf <"$2"); then
  echo "That line of $2 would act on another database. Take the dump without --create."; exit 1
fi
gzip -dcf <"$2" | ${PSQL}`;

/** Goes by what the dump is, and not by its name. */
function restoreCommand(dump: string): string {
  if (!existsSync(dump))
    throw failed("dump_missing", `There is no dump at ${dump}.`, 'Put one there, or correct "dump" in the overlay.');
  if (statSync(dump).isDirectory()) return FROM_ARCHIVE;
  const start = Buffer.alloc(262);
  const file = openSync(dump, "r");
  readSync(file, start);
  closeSync(file);
  const magic = start.toString("latin1");
  return magic.startsWith("PGDMP") || magic.endsWith("ustar") ? FROM_ARCHIVE : FROM_SCRIPT;
}

export function createPostgres(
  adminUrl: string,
  processes: Processes,
  userEnv: Environment,
  signal: AbortSignal,
): PostgresServer {
  // A socket's URL may have a user and no host, which `URL` refuses.
  const [, scheme = "", user = "", password = "", host = "", database = "", query = ""] =
    /^(\w+:\/\/)(?:([^:@/]*)(?::([^/]*))?@)?([^/?]*)\/?([^?]*)(.*)$/.exec(adminUrl) ?? [];
  // Libraries disagree on who connects when the URL does not say, so it always says.
  const login = user || (/[?&]user=/.test(query) ? "" : encodeURIComponent(userEnv.PGUSER ?? userInfo().username));
  const address = (name: string, secret: string, parameters = query) =>
    `${scheme}${login && `${login}${secret && `:${secret}`}@`}${host}/${name}${parameters}`;
  const urlOf = (name: string) => address(encodeURIComponent(name), password);
  const understood = query
    .slice(1)
    .split("&")
    .filter((parameter) => !ORM_PARAMETER.test(parameter))
    .join("&");
  const clientUrl = (name: string) => address(encodeURIComponent(name), "", understood && `?${understood}`);

  async function connected<T>(work: (client: pg.Client) => Promise<T>): Promise<T> {
    const client = new pg.Client({
      connectionString: address(database || "postgres", password),
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    });
    try {
      await client.on("error", () => {}).connect();
      return await work(client);
    } catch (error) {
      if (error instanceof Failure || signal.aborted) throw error;
      const message = `Postgres at ${host || "its socket"}: ${messageOf(error) || "it cannot be reached"}.`;
      throw failed("database_failed", message, 'Check that it is running, and "database" in the overlay.', error);
    } finally {
      await client.end();
    }
  }

  /** The password goes by the environment, since any user can read a command line. */
  async function runClient(script: string, name: string, source: string) {
    const env = {
      ...pickVariables(userEnv, (key) => /^(PG|PATH$|HOME$)/.test(key)),
      ...(password && { PGPASSWORD: decodeURIComponent(password) }),
    };
    const args = ["-o", "pipefail", "-c", script, "t3", clientUrl(name), source];
    const exit = await processes.supervise({ program: "bash", args, cwd: "/", env, signal });
    if (exit.code === 0) return;
    const next =
      exit.code === 127 ? "Install the Postgres client programs." : "Put that right, then run the command again.";
    throw failed("database_failed", `Could not fill the database ${name}: ${tail(exit.log.trim(), 2000)}`, next);
  }

  /** False when the template has a connection. Those are the user's, so they are never ended. */
  async function clone(client: pg.Client, name: string, template: string): Promise<boolean> {
    const busy = await client.query(
      "select 1 from pg_stat_activity where datname = $1 and backend_type = 'client backend' and pid <> pg_backend_pid()",
      [template],
    );
    if (busy.rows.length > 0) return false;
    try {
      await client.query(`create database ${pg.escapeIdentifier(name)} template ${pg.escapeIdentifier(template)}`);
      return true;
    } catch (error) {
      if (error instanceof pg.DatabaseError && error.code === OBJECT_IN_USE) return false;
      throw error;
    }
  }

  return {
    urlOf,
    create: (name, { template, dump }) =>
      connected(async (client) => {
        if (template && (await clone(client, name, template))) return;
        const restore = dump && restoreCommand(dump);
        await client.query(`create database ${pg.escapeIdentifier(name)} template template0`);
        if (template) await runClient(FROM_DATABASE, name, clientUrl(template));
        if (restore) await runClient(restore, name, dump);
      }),
    async drop(name) {
      await connected((client) => client.query(`drop database if exists ${pg.escapeIdentifier(name)} with (force)`));
    },
    exists: (name) =>
      connected(
        async (client) => (await client.query("select 1 from pg_database where datname = $1", [name])).rows.length > 0,
      ),
  };
}
