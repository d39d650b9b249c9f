import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chown, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";
import { installFromConda, unprivileged } from "./conda.js";
import { freePort } from "./free-port.js";

const VERSION = "18.6";

/** It needs escaping in a URL, so that every test finds out whether that is done. */
const PASSWORD = "dummy p@ss/word";

/** Runs its arguments until standard input closes: when the tests ask, or have died. */
const UNTIL_STDIN_CLOSES = '"$@" & read _; kill -QUIT $!; wait';

/** A real Postgres on loopback that asks for a password. `bin` holds its client programs. `durable` waits for the disk. */
export async function startPostgres({ durable = false } = {}) {
  const bin = await installFromConda("postgresql", VERSION);
  const dir = await mkdtemp(join(tmpdir(), "t3-postgres-"));
  await writeFile(join(dir, "password"), PASSWORD);
  await chown(dir, unprivileged.uid, unprivileged.gid);
  const options = { ...unprivileged, cwd: dir, env: { PATH: `${bin}:/usr/bin:/bin`, HOME: dir } };
  const account = ["--username=owner", "--pwfile=password", "--auth=scram-sha-256"];
  await promisify(execFile)("initdb", ["--no-sync", "--encoding=UTF8", "--locale=C", ...account, "data"], options);

  const port = await freePort();
  const settings = ["-D", "data", ...(durable ? [] : ["-F"]), "-h", "127.0.0.1", "-p", String(port), "-k", ""];
  const stdio = ["pipe", "ignore", "ignore"];
  let child, closed;
  const urlOf = (database) => `postgres://owner:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/${database}`;

  async function connect(database) {
    const client = new pg.Client(urlOf(database));
    await client.connect();
    return client;
  }

  async function query(database, sql) {
    const client = await connect(database);
    return (await client.query(sql).finally(() => client.end())).rows;
  }

  async function start() {
    child = spawn("sh", ["-c", UNTIL_STDIN_CLOSES, "sh", "postgres", ...settings], { ...options, stdio });
    closed = once(child, "close");
    for (let tries = 1; ; tries++) {
      try {
        return await query("postgres", "select 1");
      } catch (error) {
        if (tries === 1200) throw error;
        await sleep(50);
      }
    }
  }

  /** Ends it with no checkpoint, as a crash would. `start` brings it back. */
  async function crash() {
    child.stdin.end();
    await closed;
  }

  const stop = () => crash().then(() => rm(dir, { recursive: true, force: true, maxRetries: 3 }));

  let made = 0;
  /** Gives the URL of a new, empty database. */
  async function createDatabase() {
    const name = `store_${++made}`;
    await query("postgres", `create database ${name}`);
    return urlOf(name);
  }

  await start();
  const others = "select datname from pg_database where not datistemplate and datname <> 'postgres' order by 1";
  const databases = async () => (await query("postgres", others)).map(({ datname }) => datname);
  return { bin, url: urlOf("postgres"), urlOf, connect, query, databases, createDatabase, crash, start, stop };
}
