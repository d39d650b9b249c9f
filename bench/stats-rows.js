import { strictEqual } from "node:assert";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { copyRows, storeTickets } from "./stage.js";

/** Every ticket has its runs and evidence, and has merged within the period, which is the most that stats can have to read. */
function storeLedger(stage, total) {
  storeTickets(stage, total);
  const database = new DatabaseSync(join(stage.env.T3_HOME, "teatree.db"));
  for (const table of ["runs", "evidence"]) copyRows(database, table, "ticket_id", total);
  database.close();
  strictEqual(JSON.parse(stage.t3(["stats", "--json"])).all.merged, total * 0.99 - 1);
}

export const statsRows = [
  { total: 10_000, target: 10 },
  { total: 100_000, target: 60 },
].map(({ total, target }) => ({
  name: `stats, ${total.toLocaleString("en")} tickets`,
  target,
  pairs: 11,
  prepare: (stage) => storeLedger(stage, total),
  run: ({ t3 }) => t3(["stats"]),
}));
