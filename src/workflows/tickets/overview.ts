import { sql } from "kysely";
import { finishedStates, isFinished, ticketStates } from "../../core/machines/ticket.js";
import type { Context } from "../../runtime/context.js";
import type { Reader } from "../../store/store.js";
import { isNoJob } from "../../store/tickets.js";
import { awaitsAcceptance, withActivity } from "./activity.js";

/** Kinds of event that only `--json` and `--all` show. */
export const bookkeeping = ["write.done", "run.started", "worktree.moved", "pull_request.moved"];

export const selectTickets = ({ db }: Reader, overlay: string | undefined) =>
  db.selectFrom("tickets").$if(overlay !== undefined, (query) => query.where("overlay", "=", overlay ?? ""));

/** Without the scheduled jobs' runs that went well, which would soon outnumber the work. */
export const selectWork = (reader: Reader, overlay: string | undefined) =>
  selectTickets(reader, overlay).where((eb) => eb("state", "!=", "review_posted").or(isNoJob));

/** How many of those are in each state. Counting all and taking the jobs away is faster than filtering. */
export async function countWork(reader: Reader, overlay: string | undefined) {
  const count = selectTickets(reader, overlay)
    .select((eb) => ["state", eb.fn.countAll().as("total")])
    .groupBy("state");
  const jobs = await count
    .where("state", "=", "review_posted")
    .where((eb) => eb.not(isNoJob))
    .executeTakeFirst();
  const totals = (await count.execute()).map(
    ({ state, total }) => [state, Number(total) - Number(state === jobs?.state ? jobs.total : 0)] as const,
  );
  return Object.fromEntries(totals.filter(([, total]) => total > 0));
}

/** True of a ticket whose name, title, repository or branch holds the word. */
export const mentions = (word: string) =>
  sql<boolean>`lower('T' || id || ' ' || title || ' ' || repo || ' ' || coalesce(branch, ''))
    like lower(${`%${word.replace(/[!%_]/g, "!$&")}%`}) escape '!'`;

/** Tickets that were delivered as far as a plan, which waits for a person to read it. */
export async function plansToRead(reader: Reader, overlay: string | undefined) {
  const planned = await selectTickets(reader, overlay)
    .select(["id", "title", "options", "feedback"])
    .where("state", "=", "planned")
    .where("hold", "is", null)
    .orderBy("id")
    .execute();
  return planned.filter(({ options, feedback }) => options.until === "plan" && !options.unaccepted && !feedback);
}

/** Steps that failed or reached a cap, newest first, until a person moves the ticket on, holds it or dismisses the task. */
export async function stoppedSteps({ db }: Reader, overlay: string | undefined) {
  const steps = await db
    .selectFrom("tasks")
    .innerJoin("tickets", "tickets.id", "ticket_id")
    .select(["tasks.id", "tasks.state", "kind", "error", "error_code", "waiting"])
    .select(["tickets.id as ticket", "title", "options"])
    .where("tasks.state", "in", ["failed", "parked"])
    .where("wake_at", "is", null)
    .where(sql<boolean>`(waiting is null or waiting like '%"kind":"limit"%')`)
    .where("tickets.state", "not in", finishedStates)
    .where("hold", "is", null)
    .$if(overlay !== undefined, (query) => query.where("overlay", "=", overlay ?? ""))
    .where("tasks.id", "=", (eb) =>
      eb
        .selectFrom("tasks as own")
        .select((own) => own.fn.max("own.id").as("id"))
        .whereRef("own.ticket_id", "=", "tickets.id"),
    )
    .orderBy("tasks.id", "desc")
    .execute();
  return steps.filter((step) => step.waiting ?? !awaitsAcceptance(step, step));
}

/** An approval or a question that belongs to no ticket shows under every overlay. */
const showsUnder = (reader: Reader, overlay: string | undefined) =>
  sql<boolean>`(ticket_id is null or ticket_id in ${selectTickets(reader, overlay).select("id")})`;

export const pendingApprovals = (reader: Reader, overlay: string | undefined, all = false) =>
  reader.db
    .selectFrom("approvals")
    .select(["id", "ticket_id", "action", "state", "summary", "target", "created_at"])
    .select((eb) => eb.selectFrom("tickets").select("title").whereRef("tickets.id", "=", "ticket_id").as("title"))
    .$if(overlay !== undefined, (query) => query.where(showsUnder(reader, overlay)))
    .$if(!all, (query) => query.where("state", "=", "pending"))
    .orderBy("id")
    .execute();

/** So does a question. */
export const pendingQuestions = (reader: Reader, overlay: string | undefined, all = false) =>
  reader.db
    .selectFrom("questions")
    .select(["id", "ticket_id", "overlay", "question", "answer", "state", "created_at"])
    .$if(overlay !== undefined, (query) => query.where(showsUnder(reader, overlay)))
    .$if(!all, (query) => query.where("state", "=", "pending"))
    .orderBy("id")
    .execute();

export async function newestUnfinished(context: Context, overlay: string | undefined, limit: number) {
  const unfinished = ticketStates.filter((state) => !isFinished(state));
  // The ids come from the index alone, so only the rows that are shown get read.
  const newest = selectTickets(context.store, overlay)
    .select("id")
    .where("state", "in", unfinished)
    .orderBy("id", "desc")
    .limit(limit);
  const tickets = context.store.db
    .selectFrom("tickets")
    .select(["id", "title", "state", "hold", "options"])
    .where("id", "in", newest);
  return withActivity(context, await tickets.orderBy("id", "desc").execute());
}
