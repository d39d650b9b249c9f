import { setTimeout as sleep } from "node:timers/promises";
import { ticketName } from "../core/machines/ticket.js";
import { failed, Failure, ifCode, type Waiting } from "../core/problems.js";
import { attend, findWorker, leave } from "../store/presence.js";
import type { Task } from "../store/schema.js";
import { latestTask, listTasks, wakeTasks } from "../store/tasks.js";
import type { Context } from "./context.js";
import { neededMachine, runTask, storeSource, type TaskHandler } from "./scheduler.js";

const FOLLOW_MS = 100;
const worthSittingThrough: Waiting["kind"][] = ["checks", "lane", "merge_queue"];

const heldElsewhere = ({ kind }: Task, ticket: number, who = "Another t3 process is running"): Waiting => ({
  kind: "other_process",
  id: null,
  message: `${who} the ${kind} step`,
  next: `t3 ticket show ${ticketName(ticket)}`,
});

/** Runs the next task, or else says what holds it up. Null means that there is none, and undefined to look again. */
async function advance(context: Context, ticket: number, handler: TaskHandler) {
  const task = await storeSource(context, (tx) => listTasks(tx, ticket)).claim();
  if (task) {
    // Whoever took the task away has also decided what comes next.
    const outcome = await runTask(context, task, handler).catch(ifCode("task_lost", undefined));
    if (outcome && "waiting" in outcome) return outcome;
    if (outcome?.stop) throw new Failure("refused", outcome.stop);
    return undefined;
  }

  const last = await latestTask(context.store, { ticket_id: ticket });
  if (last?.error) throw failed("task_failed", last.error, `t3 deliver ${ticketName(ticket)} tries again.`);
  if (last?.waiting) return { waiting: last.waiting, wakeAt: last.wake_at ?? undefined };
  const holder =
    last && ["pending", "claimed"].includes(last.state) && (await neededMachine(context, context.store, last));
  if (holder) return { waiting: heldElsewhere(last, ticket, `${holder} has the workspace, so its worker does`) };
  if (last?.state !== "claimed") return last?.state === "pending" ? undefined : null;
  if (last.owner !== (await findWorker(context.store, context.machine))?.process)
    return { waiting: heldElsewhere(last, ticket) };
  context.audience.activity(`The worker is finishing the ${last.kind} step`);
  await sleep(FOLLOW_MS, undefined, { signal: context.signal });
  return undefined;
}

/**
 * Runs a ticket's tasks in the foreground until none is left, and gives what it waits for if one is parked. It sits
 * through at most `patienceMs` of waiting for CI or a merge. A task's failure is thrown. The worker keeps off meanwhile.
 */
export async function drain(
  context: Context,
  ticket: number,
  handler: TaskHandler,
  patienceMs: number,
): Promise<Waiting | undefined> {
  const attendant = { ticket_id: ticket, process: (await context.adapters.processes()).self() };
  await context.store.write((tx) => attend(tx, attendant));
  try {
    for (; ; context.signal.throwIfAborted()) {
      const parked = await advance(context, ticket, handler);
      if (parked === null) return undefined;
      if (!parked) continue;
      const { waiting, wakeAt } = parked;
      if (!worthSittingThrough.includes(waiting.kind) || wakeAt === undefined || patienceMs <= 0) return waiting;
      const pause = Math.max(1, Math.min(wakeAt - context.now(), patienceMs));
      context.audience.activity(waiting.message);
      await sleep(pause, undefined, { signal: context.signal });
      patienceMs -= pause;
      await context.store.write((tx) => wakeTasks(tx, ticket));
    }
  } finally {
    await context.store.write((tx) => leave(tx, attendant));
  }
}
