import type PgBoss from "pg-boss";
import { once } from "../../core/async.js";
import { type PoolName, poolOf } from "../../core/pools.js";
import type { Task } from "../schema.js";
import type { Session } from "./session.js";

// The only module that knows pg-boss. A task has a job for exactly as long as it is pending.

export const QUEUE_SCHEMA = "teatree_queue";

/** Each call joins the transaction that is under way. */
export interface Queue {
  offer(task: Task): Promise<void>;
  withdraw(task: Task): Promise<unknown>;
  /** The id of the first task in a machine's queue. Withdraw it before the transaction ends. */
  fetch(pool: PoolName, machine: string): Promise<number | undefined>;
}

/** Leases and retries are the task's own, so pg-boss has nothing to supervise. */
async function createBoss(executeSql: Session["query"]): Promise<PgBoss> {
  const { default: Boss } = await import("pg-boss");
  return new Boss({ db: { executeSql }, schema: QUEUE_SCHEMA, supervise: false, schedule: false });
}

/** With only its own index, pg-boss sorts a whole queue for each fetch. */
const FETCH_INDEX = `create index if not exists job_in_order on ${QUEUE_SCHEMA}.job (name, priority desc, created_on, id)
  where state < 'active'`;

export async function installQueue(query: Session["query"]): Promise<void> {
  const boss = await createBoss(query);
  await boss.start();
  await boss.stop({ graceful: false });
  await query(FETCH_INDEX);
}

export const queueName = (pool: PoolName, machine: string): string => `${pool}/${machine}`;

/** Jobs that were made together are fetched in the order of their ids, so those follow the tasks'. */
const jobId = ({ id }: Task) => `00000000-0000-0000-0000-${id.toString(16).padStart(12, "0")}`;

export function openQueue(query: Session["query"]): Queue {
  const load = once(() => createBoss(query));
  const queueOf = ({ kind, machine }: Task) => queueName(poolOf(kind), machine);
  return {
    async offer(task) {
      const boss = await load();
      // Older tickets come first, so that work is finished before more is started.
      const send = () =>
        boss.send(
          queueOf(task),
          { task: task.id },
          { id: jobId(task), priority: -(task.ticket_id ?? 0), startAfter: new Date(0) },
        );
      if (await send()) return;
      await boss.createQueue(queueOf(task));
      await send();
    },
    withdraw: async (task) => (await load()).deleteJob(queueOf(task), jobId(task)),
    fetch: async (pool, machine) =>
      (await (await load()).fetch<{ task: number }>(queueName(pool, machine)))[0]?.data.task,
  };
}
