import { startOfDay } from "../../core/budget.js";
import { finishedStates, ticketName } from "../../core/machines/ticket.js";
import { asFailure, type Problem } from "../../core/problems.js";
import { isOutage } from "../../core/retries.js";
import { clip, dollars, oneLine } from "../../core/text.js";
import { HOUR_MS, isoTime } from "../../core/time.js";
import type { Context } from "../../runtime/context.js";
import { readSettings, type Settings } from "../../runtime/settings.js";
import { describeDrift, listDrift, MISSING_ADVICE } from "../../store/claims.js";
import { readLoops } from "../../store/loops.js";
import { listLeftovers } from "../../store/machines.js";
import { findWorker } from "../../store/presence.js";
import { listHolds, readDaySpend } from "../../store/spending.js";
import { loadNamedOverlay } from "../projects/overlays.js";
import { listRegistrations } from "../projects/registrations.js";
import { stoppedSteps } from "../tickets/overview.js";
import { LOOP_KIND, loopNames } from "./loops.js";
import { readWorkers } from "./machines.js";
import { liveWorker } from "./state.js";

/** Red: the worker, a loop or an overlay is out of action until a person steps in. Yellow: something is held up. */
export interface KnownIssue extends Problem {
  level: "yellow" | "red";
}

type Check = (context: Context, settings: Settings) => Promise<KnownIssue[]>;

const FAILURES_BEFORE_RED = 3;
const MOST_LISTED = 20;

const issueAt =
  (level: KnownIssue["level"]) =>
  (code: string, message: string, next: string): KnownIssue => ({ level, code, message, next });
const [yellow, red] = [issueAt("yellow"), issueAt("red")];

const brief = (error: string | null) => clip(oneLine(error ?? ""), 200);

const worker: Check = async (context, { loop_runner_enabled }) => {
  if (!loop_runner_enabled)
    return [yellow("loops_off", "The kill switch has stopped the worker.", "t3 config set loop_runner_enabled true")];
  if (await liveWorker(context)) return [];
  // A worker that is stopped on purpose removes its row.
  if (await findWorker(context.store, context.machine))
    return [red("worker_died", "The worker has died.", "t3 worker ensure")];
  if ((await readWorkers(context)).some(({ isLost }) => !isLost)) return [];
  const due = await context.store.db
    .selectFrom("tasks")
    .select("id")
    .where((eb) => eb("state", "=", "pending").or(eb("state", "=", "parked").and("wake_at", "<=", context.now())))
    .where("kind", "!=", LOOP_KIND)
    .limit(1)
    .executeTakeFirst();
  return due ? [yellow("no_worker", "Tasks are due, and no worker is running.", "t3 worker ensure")] : [];
};

const machines: Check = async (context) => {
  if (!context.store.isShared) return [];
  const lost = (await readWorkers(context)).filter(({ machine, isLost }) => isLost && machine !== context.machine);
  const leftovers = (await listLeftovers(context.store)).slice(0, MOST_LISTED);
  const forget = (machine: string) => `If it has gone for good, t3 worker forget ${machine}`;
  return [
    ...lost.map(({ machine }) =>
      yellow("machine_lost", `${machine} is silent.`, `Start its worker. ${forget(machine)}`),
    ),
    ...leftovers.map(({ ticket_id, machine, dir, holds }) => {
      const message = `${ticketName(ticket_id)} left ${dir} on ${machine}, with ${holds}.`;
      return yellow("left_behind", message, `Take what you want from it there, and delete it. ${forget(machine)}`);
    }),
  ];
};

const failingLoops: Check = async ({ store }) =>
  (await readLoops(store, loopNames))
    .filter(({ enabled }) => enabled)
    .flatMap(({ name, errors, failures }) =>
      errors.slice(0, 3).map(({ code, message, next }) => {
        const mayPass = failures < FAILURES_BEFORE_RED || code === "forge_rate_limited" || isOutage(code);
        return (mayPass ? yellow : red)(code, `The ${name} loop: ${message}`, next);
      }),
    );

const stoppedTickets: Check = async ({ store }) => {
  const stopped = (await stoppedSteps(store, undefined)).slice(0, MOST_LISTED);
  return stopped.map(({ id, ticket, kind, error, waiting }) =>
    waiting
      ? yellow("at_limit", `${ticketName(ticket)} waits: ${waiting.message}.`, waiting.next)
      : yellow("task_failed", `${ticketName(ticket)} stopped at ${kind}: ${brief(error)}`, `t3 tasks show ${id}`),
  );
};

/** A chore that is still called for is queued again within a day, so only the latest go at each counts. */
const failedChores: Check = async ({ store: { db }, now }) => {
  const latest = db
    .selectFrom("tasks")
    .select((eb) => eb.fn.max("id").as("id"))
    .where("ticket_id", "is", null)
    .where("created_at", ">", now() - 24 * HOUR_MS)
    .where("chore", "is not", null)
    .groupBy("chore");
  const tasks = await db
    .selectFrom("tasks")
    .select(["id", "key", "error"])
    .where("state", "=", "failed")
    .where("id", "in", latest)
    .limit(MOST_LISTED)
    .execute();
  return tasks.map(({ id, key, error }) =>
    yellow("task_failed", `The task "${key}" failed: ${brief(error)}`, `t3 tasks show ${id}`),
  );
};

const limits: Check = async ({ store, now }, { max_day_usd, time_zone }) => {
  const issues = (await listHolds(store, now())).map(({ account, until }) => {
    const message = `${account} is at its usage limit until ${isoTime(until)}.`;
    return yellow("usage_limit", message, "Work resumes then by itself.");
  });
  const { usd } = await readDaySpend(store, startOfDay(now(), time_zone));
  if (usd >= max_day_usd)
    issues.push(yellow("day_cap", `Today's ${dollars(usd)} has reached max_day_usd.`, "Work resumes at midnight."));
  return issues;
};

const unconfirmedWrites: Check = async ({ store, now }) => {
  const open = await store.db
    .selectFrom("outside_writes")
    .innerJoin("tickets", "tickets.id", "ticket_id")
    .select("tickets.id")
    .distinct()
    .where("outside_writes.state", "=", "intended")
    .where("at", "<", now() - HOUR_MS)
    .whereRef("at", ">=", "tickets.moved_at")
    .where("tickets.state", "not in", finishedStates)
    .execute();
  return open.map(({ id }) => {
    const message = `A write to the forge for ${ticketName(id)} may or may not have landed.`;
    return yellow("write_not_confirmed", message, `t3 deliver ${ticketName(id)} looks before it retries.`);
  });
};

const drift: Check = async ({ store }) =>
  (await listDrift(store)).map((claim) =>
    yellow(
      "drift",
      `Drift: ${describeDrift(claim)}.`,
      claim.drift === "missing" ? MISSING_ADVICE : `t3 claims dismiss ${claim.id}`,
    ),
  );

/** Nothing here is stored, so an issue clears itself as soon as its cause has gone. */
export async function knownIssues(context: Context): Promise<KnownIssue[]> {
  const settings = await readSettings(context, undefined);
  const issues = [];
  for (const check of [worker, machines, failingLoops, stoppedTickets, failedChores, limits, unconfirmedWrites, drift])
    issues.push(...(await check(context, settings)));
  return issues;
}

/** An overlay's own checks can be slow, so they are run when asked for and not for every statusline. */
export async function overlayIssues(context: Context): Promise<KnownIssue[]> {
  const { runHealthCheck } = await import("../projects/overlay-code.js");
  const issues: KnownIssue[] = [];
  const note = (level: KnownIssue["level"]) => (error: unknown) =>
    void issues.push(...asFailure(error).problems.map((problem) => ({ ...problem, level })));
  for (const { name } of await listRegistrations(context)) {
    const overlay = await loadNamedOverlay(context, name).catch(note("red"));
    if (!overlay) continue;
    const checks = Object.keys(overlay.health);
    await Promise.all(checks.map((check) => runHealthCheck(context, overlay, check).catch(note("yellow"))));
  }
  return issues;
}

export const verdictOf = (issues: readonly KnownIssue[]): "green" | "yellow" | "red" =>
  issues.some(({ level }) => level === "red") ? "red" : issues.length > 0 ? "yellow" : "green";
