import { advance } from "../core/machines/machine.js";
import { openTaskStates, taskMachine, type TaskMove, type TaskState } from "../core/machines/task.js";
import { type Failure, refused } from "../core/problems.js";
import type { Task } from "./schema.js";
import type { Fence, Reader, Transaction } from "./store.js";

export const LEASE_MS = 60_000;

export type NewTask = Pick<Task, "kind" | "ticket_id" | "key" | "machine">;

type TaskChanges = Partial<Pick<Task, "owner" | "lease_until" | "lost_leases" | "waiting" | "wake_at" | "error">>;

export const listTasks = ({ db }: Reader, ticket: number, states: readonly TaskState[] = openTaskStates) =>
  db
    .selectFrom("tasks")
    .selectAll()
    .where("ticket_id", "=", ticket)
    .where("state", "in", states)
    .orderBy("id")
    .execute();

export const latestTask = ({ db }: Reader, where: { ticket_id: number; key?: string }) =>
  db
    .selectFrom("tasks")
    .selectAll()
    .where((eb) => eb.and(where))
    .orderBy("id", "desc")
    .executeTakeFirst();

/** Makes sure that a task with this key is open. One of the same kind that failed or was cancelled is reopened. */
export async function enqueueTask(tx: Transaction, task: NewTask): Promise<void> {
  const last = await latestTask(tx, { ticket_id: task.ticket_id, key: task.key });
  if (last?.kind === task.kind && (last.state === "failed" || last.state === "cancelled")) {
    await moveTask(tx, last, "reopen", { lost_leases: 0 });
    return;
  }
  await tx.db
    .insertInto("tasks")
    .values({ ...task, state: taskMachine.initial, created_at: tx.now })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** What a task held in its old state is cleared unless `changes` gives it again. */
export async function moveTask(tx: Transaction, task: Task, move: TaskMove, changes: TaskChanges = {}): Promise<Task> {
  const state = advance(taskMachine, task.state, move);
  const cleared = { owner: null, lease_until: null, wake_at: null, error: null };
  const waiting = changes.waiting ? JSON.stringify(changes.waiting) : null;
  const moved = await tx.db
    .updateTable("tasks")
    .set({ ...cleared, ...changes, waiting, state, token: task.token + 1 })
    .where((eb) => eb.and({ id: task.id, token: task.token }))
    .returningAll()
    .executeTakeFirst();
  if (!moved) throw taskLost();
  if (move === "error" || move === "lease_expired") {
    const message = changes.error ?? `The process working on the ${task.kind} step died`;
    await tx.log({ kind: `task.${move}`, ticket: task.ticket_id, message, data: { id: task.id } });
  }
  return moved;
}

export async function wakeTasks(tx: Transaction, ticket: number): Promise<void> {
  for (const task of await listTasks(tx, ticket, ["parked"])) await moveTask(tx, task, "wake");
}

/** Whoever is running one of them is fenced off at once, and stops at its next heartbeat. */
export async function cancelTasks(tx: Transaction, ticket: number): Promise<Task[]> {
  const open = await listTasks(tx, ticket);
  for (const task of open) await moveTask(tx, task, "cancel");
  return open;
}

export const taskLost = (): Failure =>
  refused("task_lost", "Another t3 command has stopped or taken up this work.", "t3 status");

/** Lets a write through only while the task is still held with this token, and renews its lease. */
export const fenceOf =
  ({ id, token }: Task): Fence =>
  async (tx) => {
    const { numUpdatedRows } = await tx.db
      .updateTable("tasks")
      .set({ lease_until: tx.now + LEASE_MS })
      .where((eb) => eb.and({ id, token }))
      .executeTakeFirstOrThrow();
    if (numUpdatedRows === 0n) throw taskLost();
  };
