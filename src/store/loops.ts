import type { Selectable } from "kysely";
import type { Schema } from "./schema.js";
import type { Reader, Transaction } from "./store.js";

export type LoopRow = Selectable<Schema["loops"]>;

const untouched = (name: string): LoopRow => ({
  name,
  enabled: 1,
  last_run_at: null,
  failures: 0,
  errors: [],
  notices: [],
});

/** A loop has a row only once it has run or been switched. */
export async function readLoops({ db }: Reader, names: readonly string[]): Promise<LoopRow[]> {
  const rows = await db.selectFrom("loops").selectAll().where("name", "in", names).execute();
  return names.map((name) => rows.find((row) => row.name === name) ?? untouched(name));
}

export async function updateLoop(
  tx: Transaction,
  name: string,
  change: (loop: LoopRow) => Partial<LoopRow>,
): Promise<void> {
  const [before = untouched(name)] = await readLoops(tx, [name]);
  const after = { ...before, ...change(before) };
  const row = { ...after, errors: JSON.stringify(after.errors), notices: JSON.stringify(after.notices) };
  await tx.db
    .insertInto("loops")
    .values(row)
    .onConflict((conflict) => conflict.column("name").doUpdateSet(row))
    .execute();
}
