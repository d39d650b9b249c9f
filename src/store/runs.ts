import type { Insertable, Selectable } from "kysely";
import type { Usage } from "../core/ports/runner.js";
import { badUsage } from "../core/problems.js";
import type { Scope } from "../core/run-options.js";
import { dollars } from "../core/text.js";
import { inBatches } from "./batches.js";
import type { Schema } from "./schema.js";
import type { Reader, Transaction } from "./store.js";

export type Run = Selectable<Schema["runs"]>;

export const listRuns = ({ db }: Reader, ticket: number): Promise<Run[]> =>
  db.selectFrom("runs").selectAll().where("ticket_id", "=", ticket).orderBy("id").execute();

export async function readRun({ db }: Reader, id: number): Promise<Run> {
  const run = await db.selectFrom("runs").selectAll().where("id", "=", id).executeTakeFirst();
  if (run) return run;
  throw badUsage("unknown_run", `There is no run ${id}.`, "t3 audit list");
}

export const runsIn = ({ db }: Reader, { overlay, repo }: Scope) =>
  db
    .selectFrom("runs")
    .where("overlay", "=", overlay)
    .$if(repo !== "", (query) => query.where("repo", "in", [repo, ""]));

/** Oldest first. */
export const runsOfConversation = ({ db }: Reader, conversation: string): Promise<Run[]> =>
  db.selectFrom("runs").selectAll().where("conversation", "=", conversation).orderBy("id").execute();

export const totalCost = (runs: readonly Pick<Run, "cost_usd">[]): number =>
  runs.reduce((sum, run) => sum + run.cost_usd, 0);

/** A ticket has one run at a time, so any that is still open before the next belonged to a process that died. */
export async function closeOpenRuns(tx: Transaction, ticket: number): Promise<void> {
  await tx.db
    .updateTable("runs")
    .set({ outcome: "interrupted", ended_at: tx.now })
    .where("ticket_id", "=", ticket)
    .where("outcome", "is", null)
    .execute();
}

/** A run outside a ticket has no next run to close it, and would hold its share of the day's cap until midnight. */
export async function closeDeadRuns(tx: Transaction, isAlive: (process: string) => boolean): Promise<void> {
  const open = await tx.db.selectFrom("runs").select(["id", "process"]).where("outcome", "is", null).execute();
  for (const { id, process } of open) {
    if (process && !isAlive(process)) await endRun(tx, id, { outcome: "interrupted", error_code: "killed" });
  }
}

export type NewRun = Pick<
  Run,
  "ticket_id" | "overlay" | "repo" | "phase" | "runner" | "account" | "lane" | "budget_usd"
> &
  Partial<Pick<Run, "title" | "options" | "conversation" | "parent" | "process" | "mark">>;

export async function startRun(tx: Transaction, run: NewRun): Promise<number> {
  const { id } = await tx.db
    .insertInto("runs")
    .values({ ...run, options: run.options && JSON.stringify(run.options), started_at: tx.now })
    .returning("id")
    .executeTakeFirstOrThrow();
  const { ticket_id, phase, runner } = run;
  await tx.log({
    kind: "run.started",
    ticket: ticket_id,
    run: id,
    message: `The ${phase} run started`,
    data: { phase, runner },
  });
  return id;
}

export interface RunProgress {
  conversation?: string | undefined;
  usage?: Usage | undefined;
  lines: Omit<Insertable<Schema["transcripts"]>, "run_id">[];
}

export async function recordRunProgress(tx: Transaction, id: number, { conversation, usage, lines }: RunProgress) {
  if (conversation ?? usage) {
    const spent = usage && {
      model: usage.model,
      cost_usd: usage.costUsd,
      input_tokens: usage.inputTokens,
      cache_read_tokens: usage.cacheReadTokens,
      output_tokens: usage.outputTokens,
    };
    await tx.db
      .updateTable("runs")
      .set({ conversation, ...spent })
      .where("id", "=", id)
      .execute();
  }
  for (const batch of inBatches(lines)) {
    const rows = batch.map((line) => ({ ...line, run_id: id }));
    await tx.db.insertInto("transcripts").values(rows).execute();
  }
}

export type Ending = { outcome: NonNullable<Run["outcome"]> } & Partial<
  Pick<Run, "summary" | "error_code" | "waiting">
>;

export async function endRun(tx: Transaction, id: number, ending: Ending): Promise<void> {
  const { outcome, waiting } = ending;
  const { ticket_id, phase, cost_usd } = await tx.db
    .updateTable("runs")
    .set({ ...ending, waiting: waiting && JSON.stringify(waiting), ended_at: tx.now })
    .where("id", "=", id)
    .returningAll()
    .executeTakeFirstOrThrow();
  const message = `The ${phase} run ended: ${outcome.replace("_", " ")}, ${dollars(cost_usd)}`;
  await tx.log({ kind: "run.ended", ticket: ticket_id, run: id, message, data: { phase, outcome, cost_usd } });
}
