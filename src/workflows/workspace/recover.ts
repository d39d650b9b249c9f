import { existsSync } from "node:fs";
import { openTaskStates } from "../../core/machines/task.js";
import { isFinished, ticketName } from "../../core/machines/ticket.js";
import { asFailure } from "../../core/problems.js";
import { isOutage } from "../../core/retries.js";
import type { Context } from "../../runtime/context.js";
import type { Ticket } from "../../store/schema.js";
import { latestTask } from "../../store/tasks.js";
import { listWorktrees } from "../../store/worktrees.js";
import { deliverDetached, queueDelivery } from "../deliver/deliver.js";
import { type Job, jobFor, nameOf, rerun } from "../job.js";
import { stopServices } from "../services/stack.js";
import { deadServices } from "../services/view.js";
import { liveWorker } from "../worker/state.js";
import { sweepWorkspace } from "./cleanup.js";
import { isBeingDelivered } from "./here.js";
import { ticketsWithWorkspaces } from "./inventory.js";
import { provisionWorkspace } from "./provision.js";

const CI_WAIT_SECONDS = 1800;

export interface Stranded {
  ticket: string;
  kind: "interrupted" | "dead_services" | "missing_worktree" | "leftover_workspace" | "unreadable";
  message: string;
  /** What `--apply` does, or what only a person can. */
  remedy: string;
  apply?(this: void): Promise<unknown>;
}

type Finder = (job: Job) => Promise<Omit<Stranded, "ticket"> | undefined>;

/** A running worker takes up by itself all but what has failed. Of failures, only an outage may well not recur. */
const interrupted: Finder = async (job) => {
  const { context, ticket, settings } = job;
  const task = await latestTask(context.store, { ticket_id: ticket.id });
  if (!task || ticket.hold || isFinished(ticket.state)) return undefined;
  const hasWorker = settings.loop_runner_enabled && Boolean(await liveWorker(context));
  const needsRunning = task.state === "claimed" || task.state === "pending" || task.waiting?.kind === "retry";
  if (!isOutage(task.error_code) && (hasWorker || !needsRunning)) return undefined;
  const message = task.error?.split("\n")[0] ?? `Nothing is running its ${task.kind} step`;
  if (ticket.options.unaccepted) return { kind: "interrupted", message, remedy: `t3 maintainer work ${nameOf(job)}` };
  return {
    kind: "interrupted",
    message,
    remedy: hasWorker ? `t3 tasks retry ${task.id}` : `${rerun(job)} --detach`,
    async apply() {
      await queueDelivery(context, ticket.id, { until: ticket.options.until });
      if (!hasWorker) await deliverDetached(context, ticket.id, ticket.options.until, CI_WAIT_SECONDS);
    },
  };
};

const lostServices: Finder = async (job) => {
  const dead = (await deadServices(job)).map(({ name }) => name);
  if (dead.length === 0) return undefined;
  return {
    kind: "dead_services",
    message: `No longer running: ${dead.join(", ")}`,
    remedy: `t3 worktree stop ${nameOf(job)}`,
    apply: () => stopServices(job),
  };
};

const missingWorktree: Finder = async (job) => {
  const missing = (await listWorktrees(job.context.store, job.ticket.id)).find(
    ({ git_dir, path }) => git_dir && !existsSync(path),
  );
  if (!missing || isFinished(job.ticket.state)) return undefined;
  return {
    kind: "missing_worktree",
    message: `${missing.path} has gone`,
    remedy: `t3 worktree provision ${nameOf(job)}`,
    apply: () => provisionWorkspace(job),
  };
};

const leftoverWorkspace: Finder = async (job) => {
  const verdicts = isFinished(job.ticket.state) ? await sweepWorkspace(job, { dryRun: true }) : [];
  const held = verdicts.find(({ kept }) => kept);
  if (held)
    return {
      kind: "leftover_workspace",
      message: `${held.path} has ${held.kept}`,
      remedy: `t3 workspace salvage ${nameOf(job)}`,
    };
  if (verdicts.length === 0) return undefined;
  return {
    kind: "leftover_workspace",
    message: `It is ${job.ticket.state}, and still has a workspace`,
    remedy: `t3 workspace clean ${nameOf(job)}`,
    apply: () => sweepWorkspace(job),
  };
};

async function examine(context: Context, ticket: Ticket): Promise<Stranded[]> {
  if (await isBeingDelivered({ context, ticket })) return [];
  const found: Omit<Stranded, "ticket">[] = [];
  try {
    const job = await jobFor(context, ticket);
    // Repairs come before the work that needs them.
    for (const finder of [lostServices, missingWorktree, leftoverWorkspace, interrupted])
      found.push(...[(await finder(job)) ?? []].flat());
  } catch (error) {
    found.push(
      ...asFailure(error).problems.map(({ message, next }) => ({ kind: "unreadable" as const, message, remedy: next })),
    );
  }
  return found.map((finding) => ({ ticket: ticketName(ticket.id), ...finding }));
}

/** Finds what a crash, a reboot or an outage left half done. Looking changes nothing. */
export async function findStranded(context: Context, overlay: string | undefined): Promise<Stranded[]> {
  const { db } = context.store;
  const withWorkspace = await ticketsWithWorkspaces(context, overlay);
  const early = await db
    .selectFrom("tickets")
    .selectAll()
    .where("state", "in", ["not_started", "scoped"])
    .where(
      "id",
      "in",
      db
        .selectFrom("tasks")
        .select("ticket_id")
        .where("state", "in", [...openTaskStates, "failed"]),
    )
    .execute();
  const tickets = new Map(
    [...withWorkspace, ...early.filter((ticket) => !overlay || ticket.overlay === overlay)].map((ticket) => [
      ticket.id,
      ticket,
    ]),
  );
  const stranded = [];
  for (const ticket of tickets.values()) stranded.push(...(await examine(context, ticket)));
  return stranded;
}
