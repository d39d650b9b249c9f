import { setTimeout as sleep } from "node:timers/promises";
import { asFailure, hasCode, type Problem, type Waiting } from "../core/problems.js";
import type { Task } from "../store/schema.js";
import type { Transaction } from "../store/store.js";
import { fenceOf, LEASE_MS, moveTask, parkTask } from "../store/tasks.js";
import type { Context } from "./context.js";

// How one task is claimed and run. `drain` does this for one ticket in the foreground, and `serve` for all of them.

const HEARTBEAT_MS = 500;
const MAX_LOST_LEASES = 10;
/** What a dead process started gets a second to end before it is killed. Two agents must never share a worktree. */
const ORPHAN_GRACE_MS = 1300;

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

async function reclaim(tx: Transaction, task: Task): Promise<Task> {
  const lost_leases = task.lost_leases + 1;
  if (lost_leases < MAX_LOST_LEASES) return moveTask(tx, task, "lease_expired", { lost_leases });
  return moveTask(tx, task, "error", {
    error: `The ${task.kind} step was cut short ${lost_leases} times.`,
    error_code: "cut_short",
  });
}

/** Tasks straight from the store: the first of the candidates that is pending, due or abandoned. */
export const storeSource = (context: Context, candidates: (tx: Transaction) => Promise<Task[]>): TaskSource => ({
  async claim() {
    const owner = (await context.adapters.processes()).self();
    return context.store.write(async (tx) => {
      for (let task of await candidates(tx)) {
        if (await isAbandoned(context, task)) task = await reclaim(tx, task);
        if (task.state === "parked" && (task.wake_at ?? Infinity) <= tx.now) task = await moveTask(tx, task, "wake");
        if (task.state !== "pending") continue;
        return moveTask(tx, task, "claim", { owner, lease_until: tx.now + LEASE_MS });
      }
      return undefined;
    });
  },
});

/** Runs a claimed task under a heartbeat, and records how it ended. */
export async function runTask(context: Context, task: Task, handler: TaskHandler): Promise<Parked | Completed> {
  const store = context.store.as("worker", fenceOf(task));
  const stop = new AbortController();
  // `AbortSignal.any` would leave a trace of every task on a worker's long-lived signal.
  const interrupt = () => stop.abort(context.signal.reason);
  context.signal.addEventListener("abort", interrupt);
  // An empty write passes the fence, which renews the lease.
  const beat = () =>
    store.write(async () => {}).catch((error: unknown) => hasCode(error, "task_lost") && stop.abort(error));
  const heartbeat = setInterval(() => void beat(), HEARTBEAT_MS);
  try {
    context.signal.throwIfAborted();
    if (task.lost_leases > 0) await sleep(ORPHAN_GRACE_MS, undefined, { signal: stop.signal });
    const outcome = await handler(task, { ...context, actor: "worker", store, signal: stop.signal });
    await store.write(async (tx) => {
      if ("waiting" in outcome) return parkTask(tx, task, outcome.waiting, outcome.wakeAt);
      await moveTask(tx, task, "success");
      await outcome.commit(tx);
    });
    return outcome;
  } catch (error) {
    if (hasCode(stop.signal.reason, "task_lost")) throw stop.signal.reason;
    const { message, problems } = asFailure(error);
    await store.write((tx) =>
      context.signal.aborted
        ? moveTask(tx, task, "release")
        : moveTask(tx, task, "error", { error: message, error_code: problems[0]?.code }),
    );
    throw error;
  } finally {
    clearInterval(heartbeat);
    context.signal.removeEventListener("abort", interrupt);
  }
}
