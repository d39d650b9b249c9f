import { inBatches } from "./batches.js";
import type { Worktree } from "./schema.js";
import type { Transaction } from "./store.js";

export async function recordTouchedFiles({ db }: Transaction, { ticket_id, repo }: Worktree, paths: readonly string[]) {
  await db.deleteFrom("touched_files").where("ticket_id", "=", ticket_id).where("repo", "=", repo).execute();
  for (const batch of inBatches(paths)) {
    const rows = batch.map((path) => ({ ticket_id, repo, path }));
    await db.insertInto("touched_files").values(rows).execute();
  }
}
