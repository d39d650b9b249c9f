import { advance } from "../core/machines/machine.js";
import { worktreeMachine, type WorktreeMove } from "../core/machines/worktree.js";
import { noFootprint } from "../core/ticket.js";
import type { Worktree } from "./schema.js";
import type { Reader, Transaction } from "./store.js";

export const listWorktrees = ({ db }: Reader, ticket: number): Promise<Worktree[]> =>
  db.selectFrom("worktrees").selectAll().where("ticket_id", "=", ticket).orderBy("id").execute();

/** The machine that has a ticket's workspace, if there is one. */
export async function holderOf({ db }: Reader, ticket: number | undefined): Promise<string | undefined> {
  if (!ticket) return undefined;
  return (await db.selectFrom("worktrees").select("machine").where("ticket_id", "=", ticket).executeTakeFirst())
    ?.machine;
}

export async function addWorktree(
  tx: Transaction,
  worktree: Pick<Worktree, "ticket_id" | "repo" | "machine" | "path" | "base" | "base_sha">,
): Promise<void> {
  const footprint = JSON.stringify(noFootprint());
  await tx.db
    .insertInto("worktrees")
    .values({ ...worktree, head: worktree.base_sha, footprint, state: worktreeMachine.initial })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export type WorktreeChanges = Partial<
  Pick<Worktree, "machine" | "path" | "git_dir" | "base" | "base_sha" | "head" | "setup_sha" | "footprint">
>;

export async function updateWorktree(tx: Transaction, id: number, { footprint, ...plain }: WorktreeChanges) {
  await tx.db
    .updateTable("worktrees")
    .set({ ...plain, footprint: footprint && JSON.stringify(footprint) })
    .where("id", "=", id)
    .execute();
}

export async function moveWorktree(tx: Transaction, id: number, move: WorktreeMove, message: string) {
  const {
    state: from,
    ticket_id,
    repo,
  } = await tx.db.selectFrom("worktrees").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
  const state = advance(worktreeMachine, from, move);
  await tx.db.updateTable("worktrees").set({ state }).where("id", "=", id).execute();
  await tx.log({ kind: "worktree.moved", ticket: ticket_id, message, data: { repo, move, from, to: state } });
  return state;
}

/** For a repository that the ticket turned out not to need, once its worktree is off the disk. */
export async function forgetWorktree(tx: Transaction, id: number): Promise<void> {
  await tx.db.deleteFrom("worktrees").where("id", "=", id).where("git_dir", "is", null).execute();
}
