import { randomUUID } from "node:crypto";
import type { Entry } from "../../core/journal.js";
import type { Waiting } from "../../core/problems.js";
import type { RunOptions } from "../../core/run-options.js";
import type { Context } from "../../runtime/context.js";
import { lineOf, titleFor } from "../../store/journals.js";
import { readRun, recordRunProgress } from "../../store/runs.js";
import type { Transaction } from "../../store/store.js";
import { awaitLimit } from "../deliver/allowance.js";
import { carryOut, type Ended, type Started } from "./carry-out.js";
import { beginRun } from "./ledger.js";
import { openModel, type Surroundings } from "./models.js";
import type { TaskPlan } from "./plan.js";

/** A run that has ended, or the limit that kept it from starting. */
export type Attempt = (Ended & { autoApproved?: string | undefined }) | { waiting: Waiting };

interface Opening {
  conversation: string;
  title: string | null;
  mark?: string | undefined;
  /** Joins the transaction that starts the run. */
  prepare(tx: Transaction, run: number): Promise<void>;
}

export async function openRun(context: Context, around: Surroundings, options: RunOptions, opening: Opening) {
  const { settings, scope, overlay } = around;
  const { conversation, title, mark } = opening;
  const model = await openModel(context, settings, options);
  const row = {
    ...scope,
    ticket_id: null,
    phase: "task",
    runner: `builtin:${model.name}`,
    conversation,
    title,
    mark,
    options,
  } as const;
  return context.store.write(async (tx): Promise<Started | { waiting: Waiting }> => {
    const begun = await beginRun(context, tx, settings, model.payer, row);
    if ("limit" in begun) return awaitLimit(begun.limit);
    await opening.prepare(tx, begun.run);
    return { run: await readRun(tx, begun.run), options, settings, overlay, model };
  });
}

export const saveTask = (tx: Transaction, run: number, task: Entry) =>
  recordRunProgress(tx, run, { lines: [lineOf(task)] });

/** The run is stored with its task before anything is done, so that it can be found and resumed from the first instant. */
export function startTask(context: Context, plan: TaskPlan, mark?: string) {
  const text = plan.clarity ? `${plan.task}\n\n${plan.clarity.specification}` : plan.task;
  const task: Entry = { kind: "task", text, memories: plan.memories.map(({ content }) => content) };
  const prepare = (tx: Transaction, run: number) => saveTask(tx, run, task);
  return openRun(context, plan, plan.options, {
    conversation: randomUUID(),
    title: titleFor(plan.task),
    mark,
    prepare,
  });
}

export async function runTask(
  context: Context,
  plan: TaskPlan,
  attendance: { hitl_approval: boolean },
): Promise<Attempt> {
  const started = await startTask(context, plan);
  return "waiting" in started ? started : carryOut(context, started, attendance.hitl_approval);
}
