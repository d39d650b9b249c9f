import { openTaskStates } from "../../../core/machines/task.js";
import { finishedStates, isFinished, ticketStates } from "../../../core/machines/ticket.js";
import { DAY_MS } from "../../../core/time.js";
import { withActivity } from "../../tickets/activity.js";
import type { Scanner } from "./scanner.js";

const MOST_STALE = 20;

/** A ticket that has merged always has its retro and cleanup to come, even if a person made the move. */
export const taskQueue: Scanner = async ({ context: { store } }) => {
  const queued = store.db
    .selectFrom("tasks")
    .select("ticket_id")
    .where("state", "in", [...openTaskStates, "failed"])
    .where("ticket_id", "is not", null);
  const tickets = await store.db
    .selectFrom("tickets")
    .select(["id", "state", "moved_at"])
    .where("state", "in", ["merged", "retrospected"])
    .where("hold", "is", null)
    .where("id", "not in", queued)
    .execute();
  return tickets.map(({ id, state, moved_at }) => ({ kind: "ticket_unqueued", ticket: id, state, since: moved_at }));
};

export const staleWork: Scanner = async ({ context, settings }) => {
  const tickets = await context.store.db
    .selectFrom("tickets")
    .select(["id", "state", "hold", "moved_at"])
    .where(
      "state",
      "in",
      ticketStates.filter((state) => !isFinished(state)),
    )
    .where("moved_at", "<", context.now() - settings.stale_days * DAY_MS)
    .limit(MOST_STALE)
    .execute();
  return (await withActivity(context, tickets)).map(({ id, moved_at, activity }) => ({
    kind: "ticket_stale",
    ticket: id,
    days: Math.floor((context.now() - moved_at) / DAY_MS),
    activity: activity.text,
  }));
};

export const cleanup: Scanner = async ({ context: { store, machine, now }, day }) => {
  const left = await store.db
    .selectFrom("worktrees")
    .innerJoin("tickets", "tickets.id", "ticket_id")
    .select("ticket_id")
    .where("git_dir", "is not", null)
    .where((eb) => eb("machine", "=", machine).or("machine", "in", eb.selectFrom("workers").select("machine")))
    .where("tickets.state", "in", finishedStates)
    // A person may have made a finished ticket's workspace again, to look at something.
    .where((eb) => eb("used_at", "<", now() - DAY_MS).and("moved_at", "<", now() - DAY_MS))
    .execute();
  return [
    { kind: "housekeeping_due", day },
    ...left.map(({ ticket_id }) => ({ kind: "workspace_finished" as const, ticket: ticket_id, day })),
  ];
};

export const storeBackup: Scanner = async ({ day }) => [{ kind: "backup_due", day }];
