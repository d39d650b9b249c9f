import { randomUUID } from "node:crypto";
import type { Entry } from "../../core/journal.js";
import { authorize } from "../../core/permissions.js";
import { refused, type Waiting } from "../../core/problems.js";
import type { RunOptions } from "../../core/run-options.js";
import type { Context } from "../../runtime/context.js";
import { decideApproval, readApproval, withdrawApprovals } from "../../store/approvals.js";
import { lineOf, readEntries, titleFor } from "../../store/journals.js";
import { readRun, recordRunProgress, type Run, runsOfConversation } from "../../store/runs.js";
import type { Transaction } from "../../store/store.js";
import { awaitLimit } from "../deliver/allowance.js";
import { within } from "../projects/overlays.js";
import { carryOut, type Ended, type Started } from "./carry-out.js";
import { beginRun } from "./ledger.js";
import { chooseModel, openModel, type Surroundings, survey } from "./models.js";
import { optionsFor, type RunFlags, type TaskPlan } from "./plan.js";
import { askerOf, findRun, requireAtRest, requireOwnAgent, topRunOf } from "./records.js";

/** A run that has ended, or the limit that kept it from starting. */
export type Attempt = (Ended & { autoApproved?: string | undefined }) | { waiting: Waiting };

interface Opening {
  conversation: string;
  title: string | null;
  mark?: string | undefined;
  /** Joins the transaction that starts the run. */
  prepare(tx: Transaction, run: number): Promise<void>;
}

async function open(context: Context, around: Surroundings, options: RunOptions, opening: Opening) {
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

const saveTask = (tx: Transaction, run: number, task: Entry) => recordRunProgress(tx, run, { lines: [lineOf(task)] });

/** The run is stored with its task before anything is done, so that it can be found and resumed from the first instant. */
export function startTask(context: Context, plan: TaskPlan, mark?: string) {
  const task: Entry = { kind: "task", text: plan.task, memories: plan.memories.map(({ content }) => content) };
  const prepare = (tx: Transaction, run: number) => saveTask(tx, run, task);
  return open(context, plan, plan.options, { conversation: randomUUID(), title: titleFor(plan.task), mark, prepare });
}

export async function runTask(
  context: Context,
  plan: TaskPlan,
  attendance: { hitl_approval: boolean },
): Promise<Attempt> {
  const started = await startTask(context, plan);
  return "waiting" in started ? started : carryOut(context, started, attendance.hitl_approval);
}

/** A person who resumes the very run that showed them a call approves that call. Nothing else that resumes does. */
async function approveShown(tx: Transaction, { waiting }: Run): Promise<string | undefined> {
  if (waiting?.kind !== "approval" || !waiting.id || authorize(tx.actor, "decide").answer !== "allow") return undefined;
  if ((await readApproval(tx, waiting.id)).state !== "pending") return undefined;
  await decideApproval(tx, waiting.id, "approved");
  return waiting.call_id;
}

export interface ResumeFlags extends RunFlags {
  run_id: number;
  fresh_restart: boolean;
  hitl_approval: boolean;
}

/** Continues a conversation from its latest state. A subagent continues through its parent, whose budget it shares. */
export async function resumeTask(context: Context, flags: ResumeFlags): Promise<Attempt> {
  const named = await topRunOf(context.store, await findRun(context, flags, flags.run_id));
  const { conversation, options: own } = requireOwnAgent(named);
  const earlier = (await runsOfConversation(context.store, conversation)).at(-1)?.options ?? own;
  const task = (await readEntries(context.store, conversation)).find(({ kind }) => kind === "task");
  if (!task)
    throw refused(
      "run_pruned",
      `The transcript of run ${named.id} has been pruned.`,
      "Start it again with t3 agent run.",
    );

  const around = await survey(within(context, named.overlay), { ...flags, root: earlier.root });
  const sameModel = flags.provider === earlier.provider ? earlier.model : undefined;
  const { model } = chooseModel(context, around, { ...flags, model: flags.model ?? sameModel });
  const options = optionsFor(context, around, flags, model, earlier);
  let autoApproved: string | undefined;
  const started = await open(context, around, options, {
    conversation: flags.fresh_restart ? randomUUID() : conversation,
    title: named.title,
    async prepare(tx, run) {
      await requireAtRest(context, tx, conversation, run);
      if (flags.fresh_restart) {
        await withdrawApprovals(tx, await askerOf(tx, conversation), ["pending", "approved"]);
        await saveTask(tx, run, task);
      } else if (!flags.hitl_approval) autoApproved = await approveShown(tx, named);
    },
  });
  return "waiting" in started ? started : { ...(await carryOut(context, started, flags.hitl_approval)), autoApproved };
}
