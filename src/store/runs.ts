import type { Insertable, Selectable } from "kysely";
import type { Usage } from "../core/ports/runner.js";
import { dollars } from "../core/text.js";
import type { Schema } from "./schema.js";
import type { Reader, Transaction } from "./store.js";

export type Run = Selectable<Schema["runs"]>;

export const listRuns = ({ db }: Reader, ticket: number): Promise<Run[]> =>
  db.selectFrom("runs").selectAll().where("ticket_id", "=", ticket).orderBy("id").execute();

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

export async function startRun(
  tx: Transaction,
  run: Pick<Run, "ticket_id" | "phase" | "runner" | "account" | "lane" | "budget_usd">,
): Promise<number> {
  const { id } = await tx.db
    .insertInto("runs")
    .values({ ...run, started_at: tx.now })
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

const ROWS_PER_INSERT = 1000;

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
  for (let start = 0; start < lines.length; start += ROWS_PER_INSERT) {
    const rows = lines.slice(start, start + ROWS_PER_INSERT).map((line) => ({ ...line, run_id: id }));
    await tx.db.insertInto("transcripts").values(rows).execute();
  }
}

export async function endRun(tx: Transaction, id: number, outcome: NonNullable<Run["outcome"]>, summary?: string) {
  const { ticket_id, phase, cost_usd } = await tx.db
    .updateTable("runs")
    .set({ outcome, summary, ended_at: tx.now })
    .where("id", "=", id)
    .returningAll()
    .executeTakeFirstOrThrow();
  const message = `The ${phase} run ended: ${outcome.replace("_", " ")}, ${dollars(cost_usd)}`;
  await tx.log({ kind: "run.ended", ticket: ticket_id, run: id, message, data: { phase, outcome, cost_usd } });
}
