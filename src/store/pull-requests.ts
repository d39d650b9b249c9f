import { advance, allows } from "../core/machines/machine.js";
import { pullRequestMachine, type PullRequestMove } from "../core/machines/pull-request.js";
import type { Pull } from "../core/ports/forge.js";
import type { PullRequest } from "./schema.js";
import type { Reader, Transaction } from "./store.js";

export const listPullRequests = ({ db }: Reader, ticket: number): Promise<PullRequest[]> =>
  db.selectFrom("pull_requests").selectAll().where("ticket_id", "=", ticket).orderBy("id").execute();

export const latestPullRequest = async (reader: Reader, ticket: number, repo: string) =>
  (await listPullRequests(reader, ticket)).findLast((pull) => pull.repo === repo);

export async function movePullRequest(tx: Transaction, id: number, move: PullRequestMove): Promise<PullRequest> {
  const pull = await tx.db.selectFrom("pull_requests").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
  const state = advance(pullRequestMachine, pull.state, move);
  await tx.db.updateTable("pull_requests").set({ state }).where("id", "=", id).execute();
  const message = `${pull.repo} #${pull.number} is ${state.replace("_", " ")}`;
  const data = { repo: pull.repo, number: pull.number, move, from: pull.state, to: state };
  await tx.log({ kind: "pull_request.moved", ticket: pull.ticket_id, message, data });
  return { ...pull, state };
}

/** Brings the record of a pull request into line with what the forge says. */
export async function recordPull(
  tx: Transaction,
  ticket: number,
  repo: string,
  pull: Pick<Pull, "number" | "url" | "head" | "state">,
) {
  const { number, url, head } = pull;
  const identity = { ticket_id: ticket, repo, number };
  let row = await tx.db
    .selectFrom("pull_requests")
    .selectAll()
    .where((eb) => eb.and(identity))
    .executeTakeFirst();
  if (!row) {
    const values = { ...identity, url, head, pushed_at: tx.now, state: pullRequestMachine.initial };
    row = await tx.db.insertInto("pull_requests").values(values).returningAll().executeTakeFirstOrThrow();
  } else if (head && row.head !== head) {
    const update = tx.db.updateTable("pull_requests").set({ head, pushed_at: tx.now }).where("id", "=", row.id);
    row = await update.returningAll().executeTakeFirstOrThrow();
  }

  if (row.state === "closed" && pull.state !== "closed") row = await movePullRequest(tx, row.id, "reopen");
  if (pull.state === "open" || row.state === pull.state) return row;
  return movePullRequest(tx, row.id, pull.state === "merged" ? "mark_merged" : "mark_closed");
}

export async function withdrawPullApprovals(tx: Transaction, ticket: number): Promise<void> {
  for (const { id, state } of await listPullRequests(tx, ticket)) {
    if (allows(pullRequestMachine, state, "withdraw_approval")) await movePullRequest(tx, id, "withdraw_approval");
  }
}

export async function notePullText(
  tx: Transaction,
  id: number,
  hashes: Pick<PullRequest, "text_sent" | "text_seen">,
): Promise<void> {
  await tx.db.updateTable("pull_requests").set(hashes).where("id", "=", id).execute();
}
