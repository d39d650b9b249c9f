import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { openTaskStates } from "../../core/machines/task.js";
import { finishedStates, isFinished } from "../../core/machines/ticket.js";
import { hasCode } from "../../core/problems.js";
import type { Chore } from "../../core/signals.js";
import { DAY_MS, HOUR_MS, isoTime } from "../../core/time.js";
import { type Context, remark } from "../../runtime/context.js";
import type { Parked } from "../../runtime/scheduler.js";
import { readSettings } from "../../runtime/settings.js";
import { backupsFolder } from "../../store/backup.js";
import { latestTask, wakeTasks } from "../../store/tasks.js";
import { readTicket } from "../../store/tickets.js";
import { backUpStore } from "../store/backups.js";
import { admitForDelivery } from "../deliver/deliver.js";
import { enqueueNextStep } from "../deliver/steps.js";
import { jobFor } from "../job.js";
import { postOnceApproved } from "../posts/post.js";
import { within } from "../projects/overlays.js";
import { locatePull } from "../pulls/locate.js";
import { finishReview } from "../pulls/post-review.js";
import { reviewJob, reviewPull } from "../pulls/review-pull.js";
import { syncTicket } from "../pulls/sync.js";
import { cleanIfUnused } from "../workspace/cleanup.js";
import { isBeingDelivered } from "../workspace/here.js";

const KEPT_MS = 30 * DAY_MS;
const BACKUPS_KEPT = 7;
const BUSY_RETRY_MS = 5000;
const REVIEW_RETRY_MS = HOUR_MS;

const queue = (context: Context, ticket: number) =>
  context.store.write((tx) => enqueueNextStep(tx, ticket, context.machine));

async function admit(context: Context, url: string): Promise<void> {
  try {
    const { ticket } = await admitForDelivery(context, url, {});
    if (ticket.state === "not_started") await queue(context, ticket.id);
  } catch (error) {
    if (!hasCode(error, "issue_closed")) throw error;
  }
}

/** A raised cap wakes only a ticket's own tasks, so this one looks again by itself. */
async function review(context: Context, url: string): Promise<Parked | undefined> {
  const located = await locatePull(context, url);
  if (located.pull.state !== "open") return undefined;
  const verdict = await reviewPull(await reviewJob(context, located, undefined), located);
  return "waiting" in verdict ? { ...verdict, wakeAt: verdict.wakeAt ?? context.now() + REVIEW_RETRY_MS } : undefined;
}

/** A delivery at its gate reads the forge for itself, so it only needs a nudge. Any other ticket is reconciled here. */
async function sync(context: Context, id: number): Promise<Parked | undefined> {
  const ticket = await readTicket(context.store, id);
  const task = await latestTask(context.store, { ticket_id: id });
  if (isFinished(ticket.state)) return undefined;
  if (await isBeingDelivered({ context, ticket })) {
    // The step may have read the forge just before the change.
    return {
      waiting: { kind: "other_process", id: null, message: "Its step is running", next: "Wait" },
      wakeAt: context.now() + BUSY_RETRY_MS,
    };
  }
  const isAtGate = !ticket.hold && (ticket.state === "shipped" || ticket.state === "in_review");
  // An ejection is itself a change on the forge, and must not put the pull request straight back in the queue.
  const mayRetry = task?.state === "failed" && task.error_code !== "ejected";
  if (isAtGate && (task?.state === "parked" || task?.state === "pending"))
    await context.store.write((tx) => wakeTasks(tx, id));
  else if (isAtGate && mayRetry) await queue(context, id);
  else if (task?.state !== "pending")
    for (const news of await syncTicket(await jobFor(context, ticket))) await remark(context, id, news);
  return undefined;
}

/** The ledger and the runs are never pruned, so no cap is reset and no decision is lost. */
async function housekeep(context: Context): Promise<void> {
  const { transcript_days } = await readSettings(context, undefined);
  const processes = await context.adapters.processes();
  await context.store.write(async ({ db, now }) => {
    const finished = db.selectFrom("tickets").select("id").where("state", "in", finishedStates);
    const oldRuns = db
      .selectFrom("runs")
      .select("id")
      .where("ended_at", "<", now - transcript_days * DAY_MS)
      .where("ticket_id", "in", finished);
    await db.deleteFrom("transcripts").where("run_id", "in", oldRuns).execute();
    // An unfinished ticket's latest task says where it stands.
    await db
      .deleteFrom("tasks")
      .where("state", "not in", openTaskStates)
      .where((eb) => eb("ticket_id", "is", null).or("ticket_id", "in", finished))
      .where("created_at", "<", now - KEPT_MS)
      .execute();
    await db
      .deleteFrom("responses")
      .where("at", "<", now - KEPT_MS)
      .execute();
    for (const { process } of await db.selectFrom("attendants").select("process").execute()) {
      if (!processes.isAlive(process)) await db.deleteFrom("attendants").where("process", "=", process).execute();
    }
  });
}

async function backUp(context: Context): Promise<void> {
  const folder = backupsFolder(context.home);
  await backUpStore(context, join(folder, `teatree-${isoTime(context.now()).slice(0, 10)}.db`));
  const copies = readdirSync(folder).filter((name) => /^teatree-[\d-]+\.db$/.test(name));
  for (const name of copies.sort().slice(0, -BACKUPS_KEPT)) rmSync(join(folder, name));
}

/** Each can be done twice without harm. */
export async function doChore(context: Context, chore: Chore): Promise<Parked | void> {
  switch (chore.kind) {
    case "admit":
      return admit(within(context, chore.overlay), chore.url);
    case "review_pull":
      return review(within(context, chore.overlay), chore.url);
    case "post":
      return postOnceApproved(context, chore);
    case "post_review":
      return finishReview(within(context, chore.overlay), chore);
    case "answer":
      return (await import("../inbox/answerer.js")).answerMention(within(context, chore.overlay), chore);
    case "notion_write":
      return (await import("../notion/write.js")).finishWrite(context, chore);
    case "notion_row":
      return (await import("../notion/bridge.js")).fileRow(context, chore);
    case "proposals":
      return (await import("../learning/proposals/tick.js")).tickInBackground(context, chore);
    case "adopt":
      return (await import("../learning/adopt.js")).adopt(context, chore);
    case "sync":
      return sync(context, chore.ticket);
    case "requeue":
      return queue(context, chore.ticket);
    case "tidy":
      return cleanIfUnused(context, await readTicket(context.store, chore.ticket), false).then(() => undefined);
    case "rescue":
      return (await import("../workspace/rescue.js")).rescueMachine(context, chore.machine);
    case "housekeep":
      return housekeep(context);
    case "backup":
      return backUp(context);
  }
}
