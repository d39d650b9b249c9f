import { setTimeout as sleep } from "node:timers/promises";
import { ticketName } from "../core/machines/ticket.js";
import { asFailure, failed, Failure, hasCode, type Problem, type Waiting } from "../core/problems.js";
import type { Task } from "../store/schema.js";
import type { Transaction } from "../store/store.js";
import { fenceOf, latestTask, LEASE_MS, listTasks, moveTask, wakeTasks } from "../store/tasks.js";
import type { Context } from "./context.js";

const HEARTBEAT_MS = 500;
const MAX_LOST_LEASES = 10;
const worthSittingThrough: Waiting["kind"][] = ["checks", "lane", "merge_queue"];

/** Frees the task's slot until `wakeAt`, or until a person acts. */
export interface Parked {
  waiting: Waiting;
  wakeAt?: number | undefined;
}

/** `commit` joins the transaction that completes the task. `stop` ends a foreground drain after it. */
export interface Completed {
  commit(tx: Transaction): Promise<void>;
  stop?: Problem[] | undefined;
}

/** Its context acts as the worker, and can write only while it holds the task. To fail, it throws. */
export type TaskHandler = (task: Task, context: Context) => Promise<Parked | Completed>;

/** How tasks reach a process. The task's row is the record, whatever delivers it. */
export interface TaskSource {
  claim(): Promise<Task | undefined>;
}

/** Whether a task's lease has run out, or the process that claimed it is known to be dead. */
export async function isAbandoned(context: Context, { state, lease_until, machine, owner }: Task): Promise<boolean> {
  if (state !== "claimed") return false;
  if ((lease_until ?? 0) < context.now()) return true;
  return machine === context.machine && !(await context.adapters.processes()).isAlive(owner ?? "");
}

/** One ticket's tasks, straight from the store. */
function ticketTasks(context: Context, ticket: number): TaskSource {
  return {
    async claim() {
      const processes = await context.adapters.processes();
      return context.store.write(async (tx) => {
        for (let task of await listTasks(tx, ticket)) {
          if (await isAbandoned(context, task)) {
            const lost_leases = task.lost_leases + 1;
            const error = `The ${task.kind} step was cut short ${lost_leases} times.`;
            task = await (lost_leases < MAX_LOST_LEASES
              ? moveTask(tx, task, "lease_expired", { lost_leases })
              : moveTask(tx, task, "error", { error }));
          }
          if (task.state !== "pending") continue;
          return moveTask(tx, task, "claim", { owner: processes.self(), lease_until: tx.now + LEASE_MS });
        }
        return undefined;
      });
    },
  };
}

/** Runs a claimed task under a heartbeat, and records how it ended. */
async function runTask(context: Context, task: Task, handler: TaskHandler): Promise<Parked | Completed> {
  const store = context.store.as("worker", fenceOf(task));
  const lost = new AbortController();
  // An empty write passes the fence, which renews the lease.
  const beat = () =>
    store.write(async () => {}).catch((error: unknown) => hasCode(error, "task_lost") && lost.abort(error));
  const heartbeat = setInterval(() => void beat(), HEARTBEAT_MS);
  try {
    const signal = AbortSignal.any([context.signal, lost.signal]);
    const outcome = await handler(task, { ...context, actor: "worker", store, signal });
    await store.write(async (tx) => {
      if ("waiting" in outcome) await moveTask(tx, task, "park", { waiting: outcome.waiting, wake_at: outcome.wakeAt });
      else await moveTask(tx, task, "success").then(() => outcome.commit(tx));
    });
    return outcome;
  } catch (error) {
    lost.signal.throwIfAborted();
    await store.write((tx) =>
      context.signal.aborted
        ? moveTask(tx, task, "release")
        : moveTask(tx, task, "error", { error: asFailure(error).message }),
    );
    throw error;
  } finally {
    clearInterval(heartbeat);
  }
}

/**
 * Runs a ticket's tasks in the foreground until none is left, and gives what it waits for if one is parked. It sits
 * through at most `patienceMs` of waiting for CI or a merge. A task's failure is thrown.
 */
export async function drain(context: Context, ticket: number, handler: TaskHandler, patienceMs: number) {
  const source = ticketTasks(context, ticket);
  for (let task; (task = await source.claim()); context.signal.throwIfAborted()) {
    const outcome = await runTask(context, task, handler);
    if (!("waiting" in outcome)) {
      if (outcome.stop) throw new Failure("refused", outcome.stop);
      continue;
    }
    if (!worthSittingThrough.includes(outcome.waiting.kind) || outcome.wakeAt === undefined || patienceMs <= 0)
      return outcome.waiting;
    const pause = Math.max(1, Math.min(outcome.wakeAt - context.now(), patienceMs));
    context.audience.activity(outcome.waiting.message);
    await sleep(pause, undefined, { signal: context.signal });
    patienceMs -= pause;
    await context.store.write((tx) => wakeTasks(tx, ticket));
  }
  const last = await latestTask(context.store, { ticket_id: ticket });
  if (last?.error) throw failed("task_failed", last.error, `t3 deliver ${ticketName(ticket)} tries again.`);
  const [open] = await listTasks(context.store, ticket);
  return open && (open.waiting ?? heldElsewhere(open));
}

const heldElsewhere = ({ kind, ticket_id }: Task): Waiting => ({
  kind: "other_process",
  id: null,
  message: `Another t3 process is running the ${kind} step`,
  next: `t3 ticket show ${ticketName(ticket_id)}`,
});
