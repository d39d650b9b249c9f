import { kindsIn, type PoolName } from "../core/pools.js";
import type { Task } from "./schema.js";
import type { Reader, Transaction } from "./store.js";
import { moveTask, readTask, requeueTask } from "./tasks.js";

// Which tasks a worker may try to claim. Older tickets come first, so that work is finished before more is started.

const WOKEN_AT_ONCE = 100;

export interface Claimant {
  machine: string;
  pool: PoolName;
  /** It keeps off these, and off these tickets' steps. */
  busy: { tasks: number[]; tickets: number[] };
}

const freeTasks = ({ db }: Reader, { pool, busy }: Claimant) =>
  db
    .selectFrom("tasks")
    .selectAll()
    .where("kind", "in", kindsIn(pool))
    .where("id", "not in", busy.tasks)
    .where((eb) => eb("ticket_id", "is", null).or("ticket_id", "not in", busy.tickets));

/** Straight from the table, for a store with one machine. */
export async function claimableTasks(tx: Transaction, claimant: Claimant): Promise<Task[]> {
  const free = freeTasks(tx, claimant);
  const due = free.where((eb) =>
    eb.or([eb("state", "=", "pending"), eb("state", "=", "parked").and("wake_at", "<=", tx.now)]),
  );
  return [
    ...(await free.where("state", "=", "claimed").execute()),
    ...(await due.orderBy("ticket_id").orderBy("id").limit(1).execute()),
  ];
}

function sharedTasks(reader: Reader, claimant: Claimant, now: number) {
  const free = freeTasks(reader, claimant);
  return {
    queued: free.where("state", "=", "pending").where("machine", "in", [claimant.machine, ""]),
    due: free.where("state", "=", "parked").where("wake_at", "<=", now),
    perhapsAbandoned: free
      .where("state", "=", "claimed")
      .where((eb) => eb("machine", "=", claimant.machine).or("lease_until", "<", now)),
  };
}

/** Asked without the write lock, so that idle workers keep out of the others' way. */
export async function mayHaveWork(reader: Reader, claimant: Claimant, now: number): Promise<boolean> {
  const kinds = Object.values(sharedTasks(reader, claimant, now));
  const question = reader.db.selectNoFrom((eb) => eb.or(kinds.map((tasks) => eb.exists(tasks))).as("found"));
  return Boolean((await question.executeTakeFirstOrThrow()).found);
}

/** From the machine's own queue, and then from everyone's. A task that the caller passes over goes back. */
export async function* deliveredTasks(tx: Transaction, claimant: Claimant): AsyncGenerator<Task> {
  const { machine, pool, busy } = claimant;
  const { due, perhapsAbandoned } = sharedTasks(tx, claimant, tx.now);
  yield* await perhapsAbandoned.execute();
  for (const task of await due.orderBy("wake_at").limit(WOKEN_AT_ONCE).execute()) await moveTask(tx, task, "wake");

  const passedOver: Task[] = [];
  try {
    for (const place of [machine, ""]) {
      for (let id; (id = await tx.queue?.fetch(pool, place));) {
        const task = await readTask(tx, id);
        if (!busy.tasks.includes(id) && !busy.tickets.includes(task.ticket_id ?? 0)) yield task;
        passedOver.push(task);
      }
    }
  } finally {
    for (const task of passedOver) await requeueTask(tx, task);
  }
}

/** In a shared store a machine keeps time for its own tasks, and comes across any other's when it next looks up. */
export async function nextWake(
  { db }: Reader,
  after: number,
  machine: string | undefined,
): Promise<number | undefined> {
  const parked = db
    .selectFrom("tasks")
    .select("wake_at")
    .where("state", "=", "parked")
    .where("wake_at", ">", after)
    .where((eb) => eb.and({ machine }));
  return (await parked.orderBy("wake_at").limit(1).executeTakeFirst())?.wake_at ?? undefined;
}
