import type { Worktree } from "./schema.js";
import type { Transaction } from "./store.js";

const ROWS_PER_INSERT = 1000;

export async function recordTouchedFiles({ db }: Transaction, { ticket_id, repo }: Worktree, paths: readonly string[]) {
  await db.deleteFrom("touched_files").where("ticket_id", "=", ticket_id).where("repo", "=", repo).execute();
  for (let start = 0; start < paths.length; start += ROWS_PER_INSERT) {
    const rows = paths.slice(start, start + ROWS_PER_INSERT).map((path) => ({ ticket_id, repo, path }));
    await db.insertInto("touched_files").values(rows).execute();
  }
}
