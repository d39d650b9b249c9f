import type { Schema } from "./schema.js";
import type { Reader, Transaction } from "./store.js";

// Which processes are at work. A row outlives a process that was killed, so ask whether its `process` is alive.

export const findWorker = ({ db }: Reader, machine: string) =>
  db.selectFrom("workers").selectAll().where("machine", "=", machine).executeTakeFirst();

export async function saveWorker(
  { db }: Transaction,
  machine: string,
  worker?: Omit<Schema["workers"], "machine">,
): Promise<void> {
  await db.deleteFrom("workers").where("machine", "=", machine).execute();
  if (worker)
    await db
      .insertInto("workers")
      .values({ machine, ...worker })
      .execute();
}

export const listAttendants = ({ db }: Reader) => db.selectFrom("attendants").selectAll().execute();

export async function attend({ db }: Transaction, attendant: Schema["attendants"]): Promise<void> {
  await db.insertInto("attendants").values(attendant).execute();
}

export async function leave(tx: Transaction, attendant: Schema["attendants"]): Promise<void> {
  await tx.db
    .deleteFrom("attendants")
    .where((eb) => eb.and(attendant))
    .execute();
  tx.ring();
}
