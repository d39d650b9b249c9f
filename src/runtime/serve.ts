import { setMaxListeners } from "node:events";
import { isElsewhere } from "../core/machine-names.js";
import { type PoolName, poolOf } from "../core/pools.js";
import { ticketName } from "../core/machines/ticket.js";
import { asFailure, hasCode } from "../core/problems.js";
import { nextWake } from "../store/claiming.js";
import { listAttendants } from "../store/presence.js";
import type { Task } from "../store/schema.js";
import type { Context } from "./context.js";
import { runTask, type TaskHandler, workerSource } from "./scheduler.js";

/** Timers stand still while a laptop sleeps, and nothing rings when another process dies, so look up now and then. */
const LONGEST_NAP_MS = 20_000;
const AFTER_ERROR_MS = 5000;

/** Kinds of task that share a number of slots. */
export interface Pool {
  name: PoolName;
  slots: number;
}

export interface Service {
  handler: TaskHandler;
  /** Asked afresh before each round of claims, so that a setting takes effect at once. */
  pools(): Promise<Pool[]>;
  /** Called after each round of claims. */
  onRound?(): void;
  /** Return when nothing is running or due, rather than wait for more. */
  untilIdle?: boolean;
}

/** A doorbell that remembers a ring made while nobody was waiting. */
function createBell() {
  let hasRung = false;
  let wake: (() => void) | undefined;
  return {
    ring(this: void) {
      hasRung = true;
      wake?.();
    },
    hasRung: () => hasRung,
    async wait(milliseconds: number) {
      if (!hasRung) {
        const timer = setTimeout(() => wake?.(), milliseconds);
        await new Promise<void>((resolve) => (wake = resolve));
        clearTimeout(timer);
      }
      hasRung = false;
    },
  };
}

/** Tickets that a live `t3 deliver` is draining in somebody's terminal. */
async function attendedTickets({ store, machine, adapters }: Context): Promise<number[]> {
  const processes = await adapters.processes();
  return (await listAttendants(store))
    .filter(({ process }) => !isElsewhere(process, machine) && processes.isAlive(process))
    .map(({ ticket_id }) => ticket_id);
}

/** Runs every due task, several at a time, until the context's signal ends it. Running tasks are then given back. */
export async function serve(context: Context, service: Service): Promise<void> {
  const { store, machine, signal, audience } = context;
  const running = new Map<Task, Promise<unknown>>();
  const bell = createBell();

  function start(task: Task) {
    // Any other failure goes on the task's record, which is where it is reported from.
    const ended = runTask(context, task, service.handler)
      .catch((error: unknown) => {
        const whose = task.ticket_id ? `${ticketName(task.ticket_id)}'s ${task.kind} step` : `The ${task.kind} task`;
        if (hasCode(error, "task_lost"))
          audience.note(`${whose} was taken from this worker, which can record no more of it.`);
      })
      .finally(() => {
        running.delete(task);
        bell.ring();
      });
    running.set(task, ended);
  }

  async function fill({ name, slots }: Pool, attended: number[]) {
    const tasks = () => [...running.keys()];
    // A ticket's cancelled step must have stopped before its next one starts.
    const source = workerSource(context, () => {
      const tickets = [...attended, ...tasks().flatMap(({ ticket_id }) => ticket_id ?? [])];
      return { machine, pool: name, busy: { tasks: tasks().map(({ id }) => id), tickets } };
    });
    while (!signal.aborted && tasks().filter(({ kind }) => poolOf(kind) === name).length < slots) {
      const task = await source.claim();
      if (!task) return;
      start(task);
    }
  }

  /** Fills the free slots, and gives how long it may be until there is more to do. */
  async function round(): Promise<number> {
    const began = context.now();
    const attended = await attendedTickets(context);
    for (const pool of await service.pools()) await fill(pool, attended);
    service.onRound?.();
    const wake = await nextWake(store, began, store.isShared ? machine : undefined);
    return Math.min(LONGEST_NAP_MS, (wake ?? Infinity) - context.now());
  }

  const stopListening = await store.listen(bell.ring);
  // Each running task listens too.
  setMaxListeners(0, signal);
  signal.addEventListener("abort", bell.ring);
  try {
    while (!signal.aborted) {
      const nap = await round().catch((error: unknown) => {
        if (service.untilIdle) throw error;
        audience.note(`The worker could not read its queue, and will try again: ${asFailure(error).message}`);
        return AFTER_ERROR_MS;
      });
      // A task that ended during the round may have queued another.
      if (service.untilIdle && running.size === 0 && !bell.hasRung()) break;
      await bell.wait(Math.max(0, nap));
    }
  } finally {
    stopListening();
    signal.removeEventListener("abort", bell.ring);
    await Promise.all(running.values());
  }
}
