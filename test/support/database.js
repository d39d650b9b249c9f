import { randomUUID } from "node:crypto";
import { inject, onTestFinished } from "vitest";

const server = inject("postgres");

/** Whether this run's stores are in Postgres. */
export const onPostgres = Boolean(server);

async function ask(sql) {
  const { default: pg } = await import("pg");
  const client = new pg.Client(server);
  await client.connect();
  await client.query(sql).finally(() => client.end());
}

/** The variables that give a test a store of its own: none for SQLite, and for Postgres a new database. */
export async function storeVariables() {
  if (!server) return {};
  const name = `world_${randomUUID().replaceAll("-", "")}`;
  await ask(`create database ${name} template empty_store strategy file_copy`);
  onTestFinished(() => ask(`drop database ${name} with (force)`));
  return { T3_DATABASE_URL: new URL(name, server).href };
}
