import { setTimeout as sleep } from "node:timers/promises";
import { asFailure, hasCode, type Problem, type Waiting } from "../core/problems.js";
import { type Claimant, claimableTasks, deliveredTasks, mayHaveWork } from "../store/claiming.js";
import type { Task } from "../store/schema.js";
import type { Reader, Store, Transaction } from "../store/store.js";
import { fenceOf, LEASE_MS, moveTask, parkTask, readTask, ticketOf } from "../store/tasks.js";
import { holderOf } from "../store/worktrees.js";
import type { Context } from "./context.js";

// How one task is claimed and run. `drain` does this for one ticket in the foreground, and `serve` for all of them.

const HEARTBEAT_MS = 500;
const RENEW_MS = 20_000;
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

/** The other machine that has the workspace which a task needs. */
export async function neededMachine(context: Context, reader: Reader, task: Task): Promise<string | undefined> {
  const holder = context.store.isShared ? await holderOf(reader, ticketOf(task)) : undefined;
  return holder && holder !== context.machine ? holder : undefined;
}

/** The first of the candidates that is pending, due or abandoned, and that this machine can do. */
export const storeSource = (
  context: Context,
  candidates: (tx: Transaction) => Promise<Task[]> | AsyncIterable<Task>,
): TaskSource => ({
  async claim() {
    const owner = (await context.adapters.processes()).self();
    return context.store.write(async (tx) => {
      for await (let task of await candidates(tx)) {
        if (await isAbandoned(context, task)) task = await reclaim(tx, task);
        if (task.state === "parked" && (task.wake_at ?? Infinity) <= tx.now) task = await moveTask(tx, task, "wake");
        if (task.state !== "pending" || (await neededMachine(context, tx, task))) continue;
        return await moveTask(tx, task, "claim", { owner, machine: context.machine, lease_until: tx.now + LEASE_MS });
      }
      return undefined;
    });
  },
});

/** A worker's tasks: from pg-boss in a shared store, and otherwise straight from the table. */
export function workerSource(context: Context, claimant: () => Claimant): TaskSource {
  const { store } = context;
  if (!store.isShared) return storeSource(context, (tx) => claimableTasks(tx, claimant()));
  const delivered = storeSource(context, (tx) => deliveredTasks(tx, claimant()));
  return { claim: async () => ((await mayHaveWork(store, claimant(), store.now())) ? delivered.claim() : undefined) };
}

/** Looks often at whether the task has been taken away, and renews its lease seldom, since writes take turns. */
function keepLease(fenced: Store, task: Task, onLost: (error: unknown) => void): () => void {
  async function beat() {
    const { token, lease_until } = await readTask(fenced, task.id);
    // An empty write passes the fence, which renews the lease.
    if (token !== task.token || (lease_until ?? 0) - fenced.now() < LEASE_MS - RENEW_MS)
      await fenced.write(async () => {});
  }
  let beating: Promise<unknown> | undefined;
  const timer = setInterval(() => {
    beating ??= beat()
      .catch((error: unknown) => hasCode(error, "task_lost") && onLost(error))
      .finally(() => (beating = undefined));
  }, HEARTBEAT_MS);
  return () => clearInterval(timer);
}

/** Runs a claimed task under a heartbeat, and records how it ended. */
export async function runTask(context: Context, task: Task, handler: TaskHandler): Promise<Parked | Completed> {
  const store = context.store.as("worker", fenceOf(task));
  const stop = new AbortController();
  // `AbortSignal.any` would leave a trace of every task on a worker's long-lived signal.
  const interrupt = () => stop.abort(context.signal.reason);
  context.signal.addEventListener("abort", interrupt);
  const stopBeating = keepLease(store, task, (error) => stop.abort(error));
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
    stopBeating();
    context.signal.removeEventListener("abort", interrupt);
  }
}
