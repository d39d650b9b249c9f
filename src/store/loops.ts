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

export async function updateLoops(
  tx: Transaction,
  names: readonly string[],
  change: (loop: LoopRow) => Partial<LoopRow>,
): Promise<void> {
  if (names.length === 0) return;
  const rows = (await readLoops(tx, names))
    .map((before) => ({ ...before, ...change(before) }))
    .map((after) => ({ ...after, errors: JSON.stringify(after.errors), notices: JSON.stringify(after.notices) }));
  await tx.db.deleteFrom("loops").where("name", "in", names).execute();
  await tx.db.insertInto("loops").values(rows).execute();
}
