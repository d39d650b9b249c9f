import { finishedStates, ticketName } from "../../core/machines/ticket.js";
import { openTaskStates } from "../../core/machines/task.js";
import type { Waiting } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import type { Task, Ticket } from "../../store/schema.js";
import type { Reader } from "../../store/store.js";

type Brief = Pick<Ticket, "id" | "state" | "hold">;

export interface Activity {
  /** What the ticket is doing, or why it is doing nothing. */
  text: string;
  waiting: Waiting | null;
}

function describe({ id, state, hold }: Brief, task: Task | undefined, now: number): Activity {
  const rerun = `t3 deliver ${ticketName(id)}`;
  const idle = (text: string): Activity => ({ text, waiting: null });
  if (finishedStates.some((finished) => finished === state)) return idle("");
  if (hold) {
    const message = hold === "paused" ? "paused" : "taken over";
    return { text: message, waiting: { kind: "person", id: null, message: `It is ${message}`, next: rerun } };
  }
  if (task?.waiting) {
    const { kind, id: subject } = task.waiting;
    return { text: `waiting for ${kind}${subject ? ` ${subject}` : ""}`, waiting: task.waiting };
  }
  if (task?.state === "failed") return idle(`stopped: ${task.error?.split("\n")[0]}`);
  if (task?.state === "claimed" && (task.lease_until ?? 0) >= now) return idle(`running ${task.kind}`);
  return idle(
    openTaskStates.some((open) => open === task?.state) ? `ready to ${task?.kind}: ${rerun}` : `idle: ${rerun}`,
  );
}

/** Each ticket with what its latest task says about it. */
export async function withActivity<T extends Brief>({ store: { db }, now }: Context, tickets: readonly T[]) {
  const latest = db
    .selectFrom("tasks")
    .select((eb) => eb.fn.max("id").as("id"))
    .where("ticket_id", "in", [0, ...tickets.map(({ id }) => id)])
    .groupBy("ticket_id");
  const tasks = new Map(
    (await db.selectFrom("tasks").selectAll().where("id", "in", latest).execute()).map((task) => [
      task.ticket_id,
      task,
    ]),
  );
  return tickets.map((ticket) => ({ ...ticket, activity: describe(ticket, tasks.get(ticket.id), now()) }));
}

export const selectTickets = ({ db }: Reader, overlay: string | undefined) =>
  db.selectFrom("tickets").$if(overlay !== undefined, (query) => query.where("overlay", "=", overlay ?? ""));

export const pendingApprovals = (reader: Reader, overlay: string | undefined, all = false) =>
  selectTickets(reader, overlay)
    .innerJoin("approvals", "approvals.ticket_id", "tickets.id")
    .select(["approvals.id", "ticket_id", "action", "approvals.state", "summary", "target", "approvals.created_at"])
    .$if(!all, (query) => query.where("approvals.state", "=", "pending"))
    .orderBy("approvals.id")
    .execute();

export const pendingQuestions = (reader: Reader, overlay: string | undefined, all = false) =>
  selectTickets(reader, overlay)
    .innerJoin("questions", "questions.ticket_id", "tickets.id")
    .select(["questions.id", "ticket_id", "question", "answer", "questions.state", "questions.created_at"])
    .$if(!all, (query) => query.where("questions.state", "=", "pending"))
    .orderBy("questions.id")
    .execute();
