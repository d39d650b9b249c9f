import { ticketName } from "../../core/machines/ticket.js";
import { repoPage } from "../../core/remotes.js";
import type { Parked } from "../../runtime/scheduler.js";
import { withGlobalLock } from "../../store/locks.js";
import type { Transaction } from "../../store/store.js";
import { listTasks } from "../../store/tasks.js";
import { readTicket } from "../../store/tickets.js";
import { type Job, rerun } from "../job.js";
import type { Checkout } from "../workspace/checkout.js";

/** How long a holder may go unattended, as when `t3 deliver` has stopped waiting, before it loses its turn. */
const GRACE_MS = 15_000;
const RETRY_MS = 1000;

const laneOf = ({ repo: { hosting }, worktree }: Checkout) =>
  `${hosting.kind === "hosted" ? repoPage(hosting.forge) : hosting.path} ${worktree.base}`;

/** Nothing releases a lane. It is held for as long as its ticket is actually on its way to a merge. */
async function isOnItsWay(tx: Transaction, id: number): Promise<boolean> {
  const { state } = await readTicket(tx, id);
  const [task] = await listTasks(tx, id);
  if (!task || !["coded", "tested", "reviewed", "shipped", "in_review"].includes(state)) return false;
  if (task.state === "claimed") return (task.lease_until ?? 0) > tx.now;
  if (task.state === "pending") return task.created_at + GRACE_MS > tx.now;
  return task.waiting?.kind === "checks" && (task.wake_at ?? 0) + GRACE_MS > tx.now;
}

/**
 * Takes the lanes of all of a ticket's base branches, or none. While one ticket catches up with a base and is tested
 * again, the others wait, instead of each doing so and all but one starting over.
 */
export function enterLanes(job: Job, changes: readonly Checkout[]): Promise<Parked | undefined> {
  const ticket_id = job.ticket.id;
  const lanes = changes.map(laneOf);
  return job.context.store.write(async (tx) => {
    for (const holder of await tx.db.selectFrom("lanes").select("ticket_id").where("lane", "in", lanes).execute()) {
      if (holder.ticket_id === ticket_id || !(await isOnItsWay(tx, holder.ticket_id))) continue;
      const message = `${ticketName(holder.ticket_id)} is merging first`;
      return {
        waiting: { kind: "lane", id: null, message, next: `${rerun(job)} --wait SECONDS waits longer` },
        wakeAt: tx.now + RETRY_MS,
      };
    }
    await tx.db.deleteFrom("lanes").where("lane", "in", lanes).execute();
    await tx.db
      .insertInto("lanes")
      .values([...new Set(lanes)].map((lane) => ({ lane, ticket_id })))
      .execute();
    return undefined;
  });
}

/** A lane can lapse, so the look at the base and the merge itself also happen under a lock that cannot. */
export function exclusivelyMerging<T>(job: Job, changes: readonly Checkout[], work: () => Promise<T>): Promise<T> {
  const lanes = [...new Set(changes.map(laneOf))].sort();
  return lanes.reduce((inner, lane) => () => withGlobalLock(job.context, `merge ${lane}`, inner), work)();
}
