import { openTaskStates, type TaskState } from "../../core/machines/task.js";
import { refused } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import type { Task } from "../../store/schema.js";
import { releaseHolds } from "../../store/spending.js";
import { latestTask, moveTask, readTask } from "../../store/tasks.js";
import { LOOP_KIND } from "./loops.js";

// The queue as a person sees and steers it. The loops' own tasks are left out.

export const newestTasks = (
  { store }: Context,
  states: readonly TaskState[],
  limit: number,
  ticket?: number,
): Promise<Task[]> =>
  store.db
    .selectFrom("tasks")
    .selectAll()
    .where("state", "in", states)
    .where("kind", "!=", LOOP_KIND)
    .$if(ticket !== undefined, (query) => query.where("ticket_id", "=", ticket ?? 0))
    .orderBy("id", "desc")
    .limit(limit)
    .execute();

export async function countTasks({ store }: Context) {
  const groups = await store.db
    .selectFrom("tasks")
    .select((eb) => ["state", eb.fn.countAll().as("total")])
    .where("state", "in", [...openTaskStates, "failed"])
    .where("kind", "!=", LOOP_KIND)
    .groupBy("state")
    .execute();
  const total = (wanted: TaskState) => Number(groups.find(({ state }) => state === wanted)?.total ?? 0);
  return { pending: total("pending"), claimed: total("claimed"), parked: total("parked"), failed: total("failed") };
}

export const cancelTask = ({ store }: Context, id: number): Promise<Task> =>
  store.write(async (tx) => {
    const task = await moveTask(tx, await readTask(tx, id), "cancel");
    await tx.log({ kind: "remark", ticket: task.ticket_id, message: `The ${task.kind} task was cancelled` });
    return task;
  });

/** Makes a parked, failed or cancelled task due now, with its attempts afresh. */
export const retryTask = ({ store }: Context, id: number): Promise<Task> =>
  store.write(async (tx) => {
    const task = await readTask(tx, id);
    const latest = (await latestTask(tx, { key: task.key }))?.id;
    if (latest !== id)
      throw refused("task_superseded", `Task ${latest} has taken the place of task ${id}.`, `t3 tasks show ${latest}`);
    if (task.state === "pending") return task;
    if (task.state === "claimed" || task.state === "completed")
      throw refused("nothing_to_retry", `Task ${id} is ${task.state}.`, "t3 tasks list");
    if (task.waiting?.kind === "limit") await releaseHolds(tx);
    const message = `A person asked for the ${task.kind} task to be tried again`;
    await tx.log({ kind: "remark", ticket: task.ticket_id, message });
    return moveTask(tx, task, task.state === "parked" ? "wake" : "reopen", { attempts: 0, lost_leases: 0 });
  });
