import { isAbsolute } from "node:path";
import { advance } from "../core/machines/machine.js";
import { openTaskStates, taskMachine, type TaskMove, type TaskState } from "../core/machines/task.js";
import { badUsage, type Failure, refused, type Waiting } from "../core/problems.js";
import type { Chore } from "../core/signals.js";
import type { Task } from "./schema.js";
import type { Fence, Reader, Transaction } from "./store.js";
import { holderOf } from "./worktrees.js";

export const LEASE_MS = 60_000;

export type NewTask = Pick<Task, "kind" | "ticket_id" | "key" | "machine">;

type TaskChanges = Partial<
  Pick<
    Task,
    "machine" | "owner" | "lease_until" | "lost_leases" | "attempts" | "waiting" | "wake_at" | "error" | "error_code"
  >
>;

export const listTasks = ({ db }: Reader, ticket: number, states: readonly TaskState[] = openTaskStates) =>
  db
    .selectFrom("tasks")
    .selectAll()
    .where("ticket_id", "=", ticket)
    .where("state", "in", states)
    .orderBy("id")
    .execute();

export const latestTask = ({ db }: Reader, where: { ticket_id: number } | { key: string }) =>
  db
    .selectFrom("tasks")
    .selectAll()
    .where((eb) => eb.and(where))
    .orderBy("id", "desc")
    .executeTakeFirst();

/** The ticket whose workspace a task may need. */
export const ticketOf = ({ ticket_id, chore }: Pick<Task, "ticket_id" | "chore">): number | undefined =>
  ticket_id ?? (chore?.kind === "sync" || chore?.kind === "tidy" ? chore.ticket : undefined);

/** A repository with no overlay is known by its path, which means nothing on another machine. */
const isLocalChore = ({ chore }: Pick<Task, "chore">): boolean =>
  Boolean(chore && "overlay" in chore && isAbsolute(chore.overlay ?? ""));

/** Whose queue a task belongs in. A step that has no workspace yet stays where a person asked for it, or where it ran. */
async function placeOf(tx: Transaction, task: NewTask & Pick<Task, "chore">, isNew = false): Promise<string> {
  if (!tx.queue) return task.machine;
  const stays = task.ticket_id ? !isNew || tx.actor !== "worker" : isLocalChore(task);
  return (await holderOf(tx, ticketOf(task))) ?? (stays ? task.machine : "");
}

async function addTask(tx: Transaction, task: NewTask, chore: Chore | null): Promise<void> {
  const machine = await placeOf(tx, { ...task, chore }, true);
  const times = { created_at: tx.now, moved_at: tx.now };
  const added = await tx.db
    .insertInto("tasks")
    .values({ ...task, ...times, machine, chore: chore && JSON.stringify(chore), state: taskMachine.initial })
    .onConflict((conflict) => conflict.doNothing())
    .returningAll()
    .executeTakeFirst();
  if (added) await tx.queue?.offer(added);
  tx.ring(machine);
}

/** Puts a pending task back in the queue where it now belongs. */
export async function requeueTask(tx: Transaction, task: Task, fallback = task.machine): Promise<void> {
  const machine = await placeOf(tx, { ...task, machine: fallback });
  await tx.queue?.withdraw(task);
  await tx.queue?.offer({ ...task, machine });
  if (machine === task.machine) return;
  await tx.db.updateTable("tasks").set({ machine, moved_at: tx.now }).where("id", "=", task.id).execute();
  tx.ring(machine);
}

/** Makes sure that a task with this key is open. One of the same kind that failed or was cancelled is reopened. */
export async function enqueueTask(tx: Transaction, task: NewTask): Promise<void> {
  const last = await latestTask(tx, { key: task.key });
  if (last?.kind === task.kind && (last.state === "failed" || last.state === "cancelled")) {
    await moveTask(tx, { ...last, machine: task.machine }, "reopen", { lost_leases: 0, attempts: 0 });
  } else await addTask(tx, task, null);
}

/** Queues a chore unless a task has ever had its key, and says whether it did. */
export async function enqueueOnce(
  tx: Transaction,
  { chore, ...task }: Omit<NewTask, "ticket_id"> & { chore: Chore },
): Promise<boolean> {
  if (await latestTask(tx, { key: task.key })) return false;
  await addTask(tx, { ...task, ticket_id: null }, chore);
  return true;
}

/** The key of the chore that finishes a post once its approval is decided. */
export const afterApproval = (id: number): string => `after approval ${id}`;

export async function readTask({ db }: Reader, id: number): Promise<Task> {
  const task = await db.selectFrom("tasks").selectAll().where("id", "=", id).executeTakeFirst();
  if (task) return task;
  throw badUsage("unknown_task", `There is no task ${id}.`, "t3 tasks list");
}

/** What a task held in its old state is cleared unless `changes` gives it again. */
export async function moveTask(tx: Transaction, task: Task, move: TaskMove, changes: TaskChanges = {}): Promise<Task> {
  const state = advance(taskMachine, task.state, move);
  const cleared = { owner: null, lease_until: null, wake_at: null, error: null, error_code: null };
  const waiting = changes.waiting ? JSON.stringify(changes.waiting) : null;
  const machine = state === "pending" ? await placeOf(tx, task) : task.machine;
  const moved = await tx.db
    .updateTable("tasks")
    .set({ ...cleared, machine, ...changes, waiting, state, token: task.token + 1, moved_at: tx.now })
    .where((eb) => eb.and({ id: task.id, token: task.token }))
    .returningAll()
    .executeTakeFirst();
  if (!moved) throw taskLost();
  if (task.state === "pending") await tx.queue?.withdraw(task);
  if (state === "pending") await tx.queue?.offer(moved);
  if (move !== "claim") tx.ring(machine);
  if (move === "error" || move === "lease_expired") {
    const message = changes.error ?? `The process working on the ${task.kind} step died`;
    await tx.log({ kind: `task.${move}`, ticket: task.ticket_id, message, data: { id: task.id } });
  }
  return moved;
}

const wakeable = ({ db }: Reader) => db.selectFrom("tasks").selectAll().where("state", "in", ["parked", "claimed"]);

/** A running task may have looked just before the change, so it is left a note, which `parkTask` reads. */
async function wake(tx: Transaction, task: Task): Promise<void> {
  if (task.state === "parked") await moveTask(tx, task, "wake");
  else await tx.db.updateTable("tasks").set({ wake_at: tx.now }).where("id", "=", task.id).execute();
}

/** Has a ticket's task look again, because something that it may be waiting for has changed. */
export async function wakeTasks(tx: Transaction, ticket: number): Promise<void> {
  for (const task of await wakeable(tx).where("ticket_id", "=", ticket).execute()) await wake(tx, task);
}

/** The same for every step that waits for this reason. A running one may yet stop at a limit that has since been raised. */
export async function wakeAll(tx: Transaction, reason: Waiting["kind"]): Promise<void> {
  const steps = await wakeable(tx).where("ticket_id", "is not", null).execute();
  for (const task of steps) if ((task.waiting?.kind ?? "limit") === reason) await wake(tx, task);
}

/** The same for the chores that wait, or may be about to, for one approval or question. They have no ticket to be woken by. */
export async function wakeChores(tx: Transaction, kind: Waiting["kind"], id: number): Promise<void> {
  for (const task of await wakeable(tx).where("chore", "is not", null).execute())
    if (!task.waiting || (task.waiting.kind === kind && task.waiting.id === id)) await wake(tx, task);
}

/** A task that was woken while it ran is due again at once, unless it is backing off after a failure. */
export async function parkTask(tx: Transaction, task: Task, waiting: Waiting, wakeAt: number | undefined) {
  const isRetry = waiting.kind === "retry";
  const wokenAt = isRetry ? null : (await readTask(tx, task.id)).wake_at;
  // A limit is no failure, and no sign that the failures are over either.
  const attempts = isRetry ? task.attempts + 1 : waiting.kind === "limit" ? task.attempts : 0;
  await moveTask(tx, task, "park", { waiting, wake_at: wokenAt ?? wakeAt ?? null, attempts, lost_leases: 0 });
}

/** Whoever is running one of them is fenced off at once, and stops at its next heartbeat. */
export async function cancelTasks(tx: Transaction, ticket: number): Promise<Task[]> {
  const open = await listTasks(tx, ticket);
  for (const task of open) await moveTask(tx, task, "cancel");
  return open;
}

export const taskLost = (): Failure =>
  refused("task_lost", "Another t3 command has stopped or taken up this work.", "t3 status");

/** Lets a write through only while the task is held with this token and its lease has not run out, and renews it. */
export const fenceOf =
  ({ id, token }: Task): Fence =>
  async (tx) => {
    const { numUpdatedRows } = await tx.db
      .updateTable("tasks")
      .set({ lease_until: tx.now + LEASE_MS })
      .where((eb) => eb.and({ id, token }))
      .where("lease_until", ">=", tx.now)
      .executeTakeFirstOrThrow();
    if (numUpdatedRows === 0n) throw taskLost();
  };
