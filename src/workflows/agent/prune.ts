import { rmSync } from "node:fs";
import { groupBy } from "../../core/lists.js";
import { finishedStates } from "../../core/machines/ticket.js";
import type { Scope } from "../../core/run-options.js";
import { count } from "../../core/text.js";
import { DAY_MS } from "../../core/time.js";
import type { Context } from "../../runtime/context.js";
import { closeDeadRuns, runsIn } from "../../store/runs.js";
import type { Transaction } from "../../store/store.js";
import { logOf } from "./records.js";

export interface Retention {
  days?: number | undefined;
  keep?: number | undefined;
}

/** A conversation's runs with those of its subagents, newest first. They go together, since they share one budget. */
async function familiesIn(tx: Transaction, scope: Scope) {
  const runs = await runsIn(tx, scope)
    .select(["id", "ticket_id", "conversation", "parent", "ended_at", "waiting"])
    .select((eb) =>
      eb.selectFrom("transcripts").select("transcripts.id").whereRef("run_id", "=", "runs.id").limit(1).as("line"),
    )
    .orderBy("id", "desc")
    .execute();
  const parents = new Map(runs.map(({ conversation, parent }) => [conversation, parent]));
  const topOf = (conversation: string): string => {
    const parent = parents.get(conversation);
    return parent ? topOf(parent) : conversation;
  };
  const families = groupBy(runs, ({ id, conversation }) => (conversation ? topOf(conversation) : String(id)));
  return [...families.values()].filter((family) => family.some(({ line }) => line !== null));
}

/**
 * Deletes transcripts and logs, and gives the runs that lost theirs. Runs, events and approvals stay, so no cap is reset
 * and no decision is lost. So does whatever is running, waits for an approval or belongs to an unfinished ticket.
 */
export async function pruneTranscripts(context: Context, scope: Scope, { days = 0, keep = 0 }: Retention) {
  const processes = await context.adapters.processes();
  const pruned = await context.store.write(async (tx) => {
    const { db, now } = tx;
    await closeDeadRuns(tx, (process) => processes.isAlive(process));
    const idsOf = (rows: { id: number }[]) => new Set<unknown>(rows.map(({ id }) => id));
    const approvals = idsOf(
      await db.selectFrom("approvals").select("id").where("state", "in", ["pending", "approved"]).execute(),
    );
    const tickets = idsOf(
      await db.selectFrom("tickets").select("id").where("state", "not in", finishedStates).execute(),
    );
    const stale = (await familiesIn(tx, scope))
      .slice(keep)
      .filter((family) =>
        family.every(
          ({ ended_at, waiting, ticket_id }) =>
            ended_at !== null &&
            ended_at <= now - days * DAY_MS &&
            !approvals.has(waiting?.id) &&
            !tickets.has(ticket_id),
        ),
      );
    const ids = stale.flat().map(({ id }) => id);
    for (const id of ids) await db.deleteFrom("transcripts").where("run_id", "=", id).execute();
    await tx.log({
      kind: "audit.pruned",
      message: `Pruned the transcripts of ${count(ids.length, "run")}`,
      data: { ids },
    });
    return ids;
  });
  for (const id of pruned) rmSync(logOf(context, id), { force: true });
  return pruned;
}
