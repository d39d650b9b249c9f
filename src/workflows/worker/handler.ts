import { RateLimited } from "../../core/ports/rate-limits.js";
import { asFailure, hasCode } from "../../core/problems.js";
import { retryDelay } from "../../core/retries.js";
import { clip, oneLine } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import type { Parked, TaskHandler } from "../../runtime/scheduler.js";
import { readSettings } from "../../runtime/settings.js";
import type { Task } from "../../store/schema.js";
import { cadenceOf, LOOP_KIND, loopKey } from "./loops.js";
import { tick } from "./tick.js";

/** A long outage need not fill the ticket's timeline. */
const RETRIES_REMARKED = 4;

/** The next tick is counted from the end of this one, so the ticks that a sleeping laptop missed are not made up. */
async function runLoop(context: Context, { key }: Task): Promise<Parked> {
  const name = key.slice(loopKey("").length);
  await tick(context, [name]);
  return {
    waiting: { kind: "schedule", id: null, message: "Until its next tick", next: `t3 loops tick --loop ${name}` },
    wakeAt: context.now() + cadenceOf(name, await readSettings(context, undefined)) * 1000,
  };
}

/** An idle worker never loads the code that delivers. */
const perform: TaskHandler = async (task, context) => {
  if (task.kind === LOOP_KIND) return runLoop(context, task);
  if (!task.chore) return (await import("./ticket-step.js")).runStep(task, context);
  const { doChore } = await import("./chores.js");
  return (await doChore(context, task.chore)) ?? { commit: async () => {} };
};

/** Runs any task. With nobody there to run it again, a failure that may pass is parked for another attempt. */
export const workerHandler: TaskHandler = async (task, context) => {
  try {
    return await perform(task, context);
  } catch (error) {
    if (context.signal.aborted || hasCode(error, "task_lost")) throw error;
    const { message, problems } = asFailure(error);
    const waiting = { id: null, message: clip(oneLine(message), 500), next: `t3 tasks retry ${task.id} tries at once` };
    if (error instanceof RateLimited) return { waiting: { ...waiting, kind: "limit" }, wakeAt: error.resetsAt };

    const attempts = task.attempts + 1;
    const delay = retryDelay(problems[0]?.code ?? "", attempts, (await readSettings(context, undefined)).max_attempts);
    if (delay === undefined) throw error;
    const note = `The ${task.kind} step failed, and will be tried again: ${waiting.message}`;
    if (attempts <= RETRIES_REMARKED)
      await context.store.write((tx) => tx.log({ kind: "remark", ticket: task.ticket_id, message: note }));
    return { waiting: { ...waiting, kind: "retry" }, wakeAt: context.now() + delay };
  }
};
