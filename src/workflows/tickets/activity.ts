import { openTaskStates } from "../../core/machines/task.js";
import { type ActivityKind, isFinished, ticketName } from "../../core/machines/ticket.js";
import type { Waiting } from "../../core/problems.js";
import { firstLine } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { isAbandoned } from "../../runtime/scheduler.js";
import type { Task, Ticket } from "../../store/schema.js";

type Brief = Pick<Ticket, "id" | "state" | "hold"> & Partial<Pick<Ticket, "options">>;

export interface Activity {
  kind: ActivityKind;
  /** What the ticket is doing, or why it is doing nothing. */
  text: string;
  waiting: Waiting | null;
  /** It failed or reached a limit, and goes no further until a person looks. */
  stuck?: boolean;
}

/** An error's first line, without a last sentence that only leads to the others, such as "It printed:". */
const headline = (error: string) => firstLine(error).replace(/\. [^.]*:$/, ".");

const holdText = ({ hold }: Brief) => (hold === "paused" ? "paused" : "taken over");

export const awaitRelease = (ticket: Brief): Waiting => ({
  kind: "person",
  id: null,
  message: `It is ${holdText(ticket)}`,
  next: `t3 deliver ${ticketName(ticket.id)}`,
});

export const awaitsAcceptance = (
  { options }: Pick<Brief, "options">,
  task: Pick<Task, "state" | "error_code"> | undefined,
) =>
  options?.unaccepted &&
  (!task || ["completed", "cancelled"].includes(task.state) || task.error_code === "needs_sandbox");

export const stoppedBy = (error: string | null): string => `stopped: ${headline(error ?? "")}`;

/** The kinds of waiting whose names do not read after "waiting for". */
const awaited: Partial<Record<Waiting["kind"], string>> = {
  blocked: "what blocks it",
  lane: "its turn to merge",
  merge_queue: "the merge queue",
  other_process: "another process",
};

async function describe(context: Context, ticket: Brief, task: Task | undefined): Promise<Activity> {
  const { id, state, hold } = ticket;
  const rerun = `t3 deliver ${ticketName(id)}`;
  const plain = (kind: ActivityKind, text: string): Activity => ({ kind, text, waiting: null });
  if (isFinished(state)) return plain("finished", "");
  if (hold) return { kind: "held", text: holdText(ticket), waiting: awaitRelease(ticket) };
  if (task?.waiting) {
    const { kind, id: subject } = task.waiting;
    return {
      kind: "waiting",
      text: `waiting for ${awaited[kind] ?? kind}${subject ? ` ${subject}` : ""}`,
      waiting: task.waiting,
      stuck: kind === "limit" && !task.wake_at,
    };
  }
  if (awaitsAcceptance(ticket, task)) return plain("offered", "waiting for you to accept it");
  if (task?.state === "failed") return { ...plain("stopped", stoppedBy(task.error)), stuck: true };
  if (task?.state === "claimed" && !(await isAbandoned(context, task))) return plain("running", `running ${task.kind}`);
  if (openTaskStates.some((open) => open === task?.state)) return plain("ready", `ready to ${task?.kind}: ${rerun}`);
  return plain("idle", `idle: ${rerun}`);
}

/** Each ticket with what its latest task says about it. */
export async function withActivity<T extends Brief>(context: Context, tickets: readonly T[]) {
  const { db } = context.store;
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
  return Promise.all(
    tickets.map(async (ticket) => ({ ...ticket, activity: await describe(context, ticket, tasks.get(ticket.id)) })),
  );
}
