import { Kysely } from "kysely";
import { inBatches } from "./batches.js";
import { indexMemories } from "./memories.js";
import type { Schema } from "./schema.js";
import { openSqlite, sqliteDialect } from "./sqlite.js";
import { parseJsonColumns, type Store, type Transaction } from "./store.js";
import { createDreamTables } from "./tables/dreams.js";
import { createMachineTables } from "./tables/machines.js";
import { tableMaker } from "./tables/maker.js";
import { createMemoryTables } from "./tables/memories.js";

/** Every overlay's memories, since they all count towards how rare a word is. */
async function copyMemories(from: Kysely<Schema>, db: Kysely<Schema>): Promise<void> {
  await createMemoryTables(db);
  await createDreamTables(tableMaker(db));
  await createMachineTables(tableMaker(db));
  for (const memories of inBatches(await from.selectFrom("memories").selectAll().execute())) {
    const rows = memories.map((memory) => ({ ...memory, tags: JSON.stringify(memory.tags) }));
    await db.insertInto("memories").values(rows).execute();
    await indexMemories({ db }, memories);
  }
  const dreams = await from.selectFrom("dreams").select(["id", "overlay", "state", "at"]).execute();
  for (const rows of inBatches(dreams.map((dream) => ({ ...dream, data: "{}" }))))
    await db.insertInto("dreams").values(rows).execute();
  for (const table of ["memory_links", "homes"] as const)
    for (const rows of inBatches(await from.selectFrom(table).selectAll().execute()))
      await db.insertInto(table).values(rows).execute();
}

/** Gives `work` a private copy of all that recall reads, to change for as long as it likes while nobody waits. */
export async function rehearse<T>(store: Store, work: (copy: Transaction) => Promise<T>): Promise<T> {
  const dialect = sqliteDialect(async () => openSqlite(":memory:", 0));
  const scratch = new Kysely<Schema>({ dialect, plugins: [parseJsonColumns] });
  try {
    return await scratch.transaction().execute(async (db) => {
      await copyMemories(store.db, db);
      return work({ db, now: store.now(), actor: "worker", queue: undefined, ring() {}, async log() {} });
    });
  } finally {
    await scratch.destroy();
  }
}
