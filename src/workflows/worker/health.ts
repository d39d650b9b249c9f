import { startOfDay } from "../../core/budget.js";
import { isFinished, ticketName, ticketStates } from "../../core/machines/ticket.js";
import type { Problem } from "../../core/problems.js";
import { clip, count, dollars, oneLine } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { readSettings, type Settings } from "../../runtime/settings.js";
import { describeDrift, listDrift } from "../../store/claims.js";
import { readLoops } from "../../store/loops.js";
import { findWorker } from "../../store/presence.js";
import { listHolds, readDaySpend } from "../../store/spending.js";
import { loopNames } from "./loops.js";
import { liveWorker } from "./state.js";

/** Red: work has stopped, and only a person can restart it. Yellow: something is held up, or may pass by itself. */
export interface KnownIssue extends Problem {
  level: "yellow" | "red";
}

type Check = (context: Context, settings: Settings) => Promise<KnownIssue[]>;

const FAILURES_BEFORE_RED = 3;
const MOST_LISTED = 20;

const worker: Check = async (context, { loop_runner_enabled }) => {
  if (!loop_runner_enabled)
    return [
      {
        level: "yellow",
        code: "loops_off",
        message: "The kill switch has stopped the worker.",
        next: "t3 config set loop_runner_enabled true",
      },
    ];
  if (await liveWorker(context)) return [];
  const next = "t3 worker ensure";
  // A worker that is stopped on purpose removes its row.
  if (await findWorker(context.store, context.machine))
    return [{ level: "red", code: "worker_died", message: "The worker has died.", next }];
  const due = await context.store.db
    .selectFrom("tasks")
    .select("id")
    .where("state", "=", "pending")
    .where("kind", "!=", "loop")
    .limit(1)
    .execute();
  return due.length > 0
    ? [{ level: "yellow", code: "no_worker", message: "Tasks are due, and no worker is running.", next }]
    : [];
};

const failingLoops: Check = async ({ store }) =>
  (await readLoops(store, loopNames))
    .filter(({ enabled }) => enabled)
    .flatMap(({ name, errors, failures }) =>
      errors.slice(0, 3).map(({ code, message, next }) => {
        const passes = code === "forge_rate_limited" || code === "forge_unreachable";
        return {
          level: failures >= FAILURES_BEFORE_RED && !passes ? ("red" as const) : ("yellow" as const),
          code,
          message: `The ${name} loop: ${message}`,
          next,
        };
      }),
    );

const failedTasks: Check = async ({ store: { db } }) => {
  const later = db.selectFrom("tasks as later").select((eb) => eb.fn.max("later.id").as("id"));
  const tasks = await db
    .selectFrom("tasks")
    .leftJoin("tickets", "tickets.id", "ticket_id")
    .select(["tasks.id", "kind", "ticket_id", "error", "tasks.key"])
    .where("tasks.state", "=", "failed")
    .where((eb) =>
      eb("ticket_id", "is", null).or(
        "tickets.state",
        "in",
        ticketStates.filter((state) => !isFinished(state)),
      ),
    )
    .orderBy("tasks.id", "desc")
    .limit(MOST_LISTED)
    .execute();
  const issues: KnownIssue[] = [];
  for (const { id, kind, ticket_id, error, key } of tasks) {
    if ((await later.where("later.key", "=", key).executeTakeFirst())?.id !== id) continue;
    const message = `${ticket_id ? `${ticketName(ticket_id)} stopped at ${kind}` : `The task "${key}" failed`}: ${clip(oneLine(error ?? ""), 200)}`;
    issues.push({ level: "yellow", code: "task_failed", message, next: `t3 tasks show ${id}` });
  }
  return issues;
};

const limits: Check = async ({ store, now }, { max_day_usd }) => {
  const issues = (await listHolds(store, now())).map(({ account, until }): KnownIssue => ({
    level: "yellow",
    code: "usage_limit",
    message: `${account} is at its usage limit until ${new Date(until).toISOString()}.`,
    next: "Work resumes then by itself.",
  }));
  const { usd } = await readDaySpend(store, startOfDay(now()));
  if (usd >= max_day_usd)
    issues.push({
      level: "yellow",
      code: "day_cap",
      message: `Today's ${dollars(usd)} has reached max_day_usd.`,
      next: "Work resumes at midnight.",
    });
  return issues;
};

const unconfirmedWrites: Check = async ({ store, now }) => {
  const open = await store.db
    .selectFrom("outside_writes")
    .innerJoin("tickets", "tickets.id", "ticket_id")
    .select("ticket_id")
    .where("outside_writes.state", "=", "intended")
    .where("at", "<", now() - 3600_000)
    .whereRef("at", ">=", "tickets.moved_at")
    .execute();
  const message = `${count(open.length, "write")} to a forge may or may not have landed.`;
  return open.length > 0 ? [{ level: "yellow", code: "write_not_confirmed", message, next: "t3 recover" }] : [];
};

const drift: Check = async ({ store }) =>
  (await listDrift(store)).map((claim) => ({
    level: "yellow",
    code: "drift",
    message: `Drift: ${describeDrift(claim)}.`,
    next: `t3 claims dismiss ${claim.id}`,
  }));

/** Nothing here is stored, so an issue clears itself as soon as its cause has gone. */
export async function knownIssues(context: Context): Promise<KnownIssue[]> {
  const settings = await readSettings(context, undefined);
  const issues = [];
  for (const check of [worker, failingLoops, failedTasks, limits, unconfirmedWrites, drift])
    issues.push(...(await check(context, settings)));
  return issues;
}

export const verdictOf = (issues: readonly KnownIssue[]): "green" | "yellow" | "red" =>
  issues.some(({ level }) => level === "red") ? "red" : issues.length > 0 ? "yellow" : "green";
