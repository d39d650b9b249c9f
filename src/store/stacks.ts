import type { Selectable } from "kysely";
import type { Schema } from "./schema.js";
import type { Reader, Transaction } from "./store.js";

// What a ticket holds besides its worktrees. Each row is written before its resource exists and deleted after it has
// gone, so a crash leaves a record of something missing and never something unrecorded.

export type ServiceRow = Selectable<Schema["services"]>;
export type DatabaseRow = Selectable<Schema["databases"]>;

export const listPorts = ({ db }: Reader, ticket: number): Promise<Omit<Schema["ports"], "ticket_id" | "machine">[]> =>
  db.selectFrom("ports").select(["repo", "name", "port"]).where("ticket_id", "=", ticket).orderBy("name").execute();

export const readPorts = async (reader: Reader, ticket: number): Promise<Map<string, number>> =>
  new Map((await listPorts(reader, ticket)).map(({ name, port }) => [name, port]));

/** False when another reservation on the machine has the port. */
export async function reservePort({ db }: Transaction, row: Schema["ports"]): Promise<boolean> {
  const { machine, port, ticket_id, name } = row;
  const holder = db.selectFrom("ports").select("port").where("machine", "=", machine).where("port", "=", port);
  if (await holder.executeTakeFirst()) return false;
  await db
    .deleteFrom("ports")
    .where((eb) => eb.and({ ticket_id, name }))
    .execute();
  await db.insertInto("ports").values(row).execute();
  return true;
}

export async function releasePorts({ db }: Transaction, ticket_id: number, repo: string): Promise<void> {
  await db
    .deleteFrom("ports")
    .where((eb) => eb.and({ ticket_id, repo }))
    .execute();
}

export const listServices = ({ db }: Reader, ticket: number): Promise<ServiceRow[]> =>
  db.selectFrom("services").selectAll().where("ticket_id", "=", ticket).orderBy("started_at").execute();

export async function saveService({ db }: Transaction, row: ServiceRow): Promise<void> {
  await db
    .insertInto("services")
    .values(row)
    .onConflict((conflict) => conflict.columns(["ticket_id", "name"]).doUpdateSet(row))
    .execute();
}

export async function forgetService({ db }: Transaction, { ticket_id, name }: ServiceRow): Promise<void> {
  await db
    .deleteFrom("services")
    .where((eb) => eb.and({ ticket_id, name }))
    .execute();
}

export const listDatabases = ({ db }: Reader, ticket: number): Promise<DatabaseRow[]> =>
  db.selectFrom("databases").selectAll().where("ticket_id", "=", ticket).execute();

export async function saveDatabase({ db }: Transaction, row: DatabaseRow): Promise<void> {
  await db
    .insertInto("databases")
    .values(row)
    .onConflict((conflict) => conflict.columns(["ticket_id", "repo"]).doUpdateSet(row))
    .execute();
}

export async function forgetDatabase({ db }: Transaction, { ticket_id, repo }: DatabaseRow): Promise<void> {
  await db
    .deleteFrom("databases")
    .where((eb) => eb.and({ ticket_id, repo }))
    .execute();
}
