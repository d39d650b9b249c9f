import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { inject, onTestFinished } from "vitest";
import { openSqlite } from "../../src/store/sqlite.js";
import { storeFile } from "../../src/store/store.js";

const server = inject("postgres");

/** Whether this run's stores are in Postgres. */
export const onPostgres = Boolean(server);

async function ask(sql) {
  const { default: pg } = await import("pg");
  const client = new pg.Client(server.url);
  await client.connect();
  await client.query(sql).finally(() => client.end());
}

/** The variables that give a test a store of its own: none for SQLite, and for Postgres a new database. */
export async function storeVariables() {
  if (!server) return {};
  const name = `world_${randomUUID().replaceAll("-", "")}`;
  await ask(`create database ${name} template empty_store strategy file_copy`);
  onTestFinished(() => ask(`drop database ${name} with (force)`));
  return { T3_DATABASE_URL: new URL(name, server.url).href };
}

/** A table's rows, read past t3 and without waiting. */
export function readTable(t3Home, { T3_DATABASE_URL: url }, table) {
  if (url) {
    const args = ["--no-psqlrc", "-At", "-c", `select coalesce(json_agg(t), '[]') from teatree.${table} t`, url];
    return JSON.parse(execFileSync(join(server.bin, "psql"), args, { env: {}, encoding: "utf8" }));
  }
  const store = openSqlite(storeFile(t3Home), 30_000);
  const rows = store.prepare(`select * from ${table}`).all([]);
  store.close();
  return rows;
}
