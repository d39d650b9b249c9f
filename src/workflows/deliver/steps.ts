import { evidenceFor } from "../../core/evidence.js";
import { hasMerged, type TicketState } from "../../core/machines/ticket.js";
import { shortSha } from "../../core/text.js";
import type { Terms } from "../../core/ticket.js";
import type { Context } from "../../runtime/context.js";
import type { TaskHandler } from "../../runtime/scheduler.js";
import { readSettings } from "../../runtime/settings.js";
import { spendApproval } from "../../store/approvals.js";
import { readTicketFacts } from "../../store/evidence.js";
import type { Ticket } from "../../store/schema.js";
import type { Transaction } from "../../store/store.js";
import { enqueueTask } from "../../store/tasks.js";
import { moveTicket, readTicket, updateTicket } from "../../store/tickets.js";
import { type Job, nameOf, rerun } from "../job.js";
import type { Project } from "../projects/project.js";
import type { Checkout } from "../workspace/checkout.js";
import { openWorkspace } from "../workspace/provision.js";
import { code } from "./code.js";
import { cleanUp, retro } from "./finish.js";
import { distrustHead } from "../merge/gate.js";
import { clear, merge } from "../merge/land.js";
import { leaveMergeQueues } from "../merge/queue.js";
import { plan, scope, start } from "./prepare.js";
import { review } from "./review.js";
import { ship } from "../publish/ship.js";
import { type Advance, emptyChange, type Outcome } from "./step.js";
import { test } from "./test.js";

/** Commits made in the worktree since the ticket entered its state take away the evidence for that state. */
async function noticeNewCommits(job: Job): Promise<Advance | undefined> {
  const { context, ticket } = job;
  const needed = evidenceFor(ticket.state);
  if (needed.length === 0) return undefined;
  const { changes, landed } = await readTicketFacts(context.store, ticket);
  if (changes.length === 0 && !landed) throw emptyChange(job);
  const moved = changes.find(({ passed }) => !needed.every((kind) => passed.has(kind)));
  if (!moved) return undefined;
  const advance: Advance = { move: "recheck", note: "The branch has new commits; they will be checked and reviewed" };
  if (ticket.state === "tested" || ticket.state === "reviewed") return advance;
  const message = `Cannot merge ${nameOf(job)}: the head of ${moved.repo} is now ${shortSha(moved.head)}, which is not what was cleared.`;
  await leaveMergeQueues(context, ticket.id);
  return distrustHead(job, advance, [{ code: "head_moved", message, next: rerun(job) }]);
}

const inWorkspace =
  (step: (job: Job, checkouts: Checkout[]) => Promise<Outcome>) =>
  async (job: Job): Promise<Outcome> => {
    // Whoever sent the ticket back may have been stopped before they got this far.
    if (job.ticket.state !== "in_review") await leaveMergeQueues(job.context, job.ticket.id);
    const checkouts = await openWorkspace(job);
    return (await noticeNewCommits(job)) ?? step(job, checkouts);
  };

/** Every step may be run again from its start, at any point, without doing anything twice. */
export const steps = {
  triage: async (job: Job) => (await import("../maintainer/triage.js")).triage(job),
  reply: async (job: Job) => (await import("../maintainer/reply.js")).reply(job),
  job: async (job: Job) => (await import("../learning/jobs/step.js")).runJob(job),
  scope,
  start: inWorkspace(start),
  plan: inWorkspace(plan),
  code: inWorkspace(code),
  test: inWorkspace(test),
  review: inWorkspace(review),
  ship: inWorkspace(ship),
  clear: inWorkspace(clear),
  merge: inWorkspace(merge),
  retro,
  cleanup: cleanUp,
};

export type StepName = keyof typeof steps;

const stepOfState: Partial<Record<TicketState, StepName>> = {
  not_started: "scope",
  scoped: "start",
  started: "code",
  planned: "code",
  coded: "test",
  tested: "review",
  reviewed: "ship",
  shipped: "clear",
  in_review: "merge",
  merged: "retro",
  retrospected: "cleanup",
};

const beyondUntil = { plan: ["code", "test", "review", "ship", "clear", "merge"], pr: ["clear", "merge"] };

/** The maintainer stops at a reviewed branch, or at a draft. Should that be merged by hand, it is tidied up as usual. */
function maintainerGoesOn({ stage, mayOpenDraft }: Terms, state: TicketState): boolean {
  if (state === "shipped" || state === "in_review") return false;
  return hasMerged(state) || (stage === "build" && (state !== "reviewed" || mayOpenDraft));
}

/** Undefined when the ticket is finished, on hold, or as far as it was asked to go. */
export function nextStep({ state, plan, feedback, hold, options }: Ticket): StepName | undefined {
  const { until, unaccepted } = options;
  if (options.job) return state === "not_started" && !hold ? "job" : undefined;
  const stage = state === "not_started" && !hold && unaccepted?.stage;
  if (stage === "triage" || stage === "reply") return stage;
  if (unaccepted && !maintainerGoesOn(unaccepted, state)) return undefined;
  const lacksPlan = state === "started" && !plan && !feedback;
  const revisesPlan = state === "planned" && until === "plan" && feedback;
  const step = lacksPlan || revisesPlan ? "plan" : stepOfState[state];
  return hold || (step && until && beyondUntil[until].includes(step)) ? undefined : step;
}

export async function enqueueNextStep(tx: Transaction, ticket: number, machine: string): Promise<void> {
  const kind = nextStep(await readTicket(tx, ticket));
  if (kind) await enqueueTask(tx, { kind, ticket_id: ticket, key: `deliver ${ticket}`, machine });
}

export async function commitAdvance(
  tx: Transaction,
  ticket: number,
  { move, note, changes = {}, spend }: Advance,
): Promise<void> {
  await updateTicket(tx, ticket, changes);
  if (spend) await spendApproval(tx, spend);
  await (move ? moveTicket(tx, ticket, move, note) : tx.log({ kind: "remark", ticket, message: note }));
}

/**
 * Runs whichever step the ticket needs when its task is claimed. Settings are read as the caller and not as the
 * worker, because the environment is the caller's, and an agent's may not loosen a gate.
 */
export const deliveryHandler =
  (caller: Context, project: Project): TaskHandler =>
  async (task, context) => {
    const ticket = await readTicket(context.store, task.ticket_id ?? 0);
    const step = nextStep(ticket);
    if (!step) return { commit: async () => {} };
    context.audience.activity(step);
    const settings = await readSettings(caller, ticket.overlay);
    const job = { context, project, ticket, settings };
    const renewal = ticket.options.unaccepted && (await import("../maintainer/terms.js")).renewTerms(job);
    const outcome = renewal ?? (await steps[step](job));
    if ("waiting" in outcome) return outcome;
    return {
      stop: outcome.stop,
      async commit(tx) {
        await commitAdvance(tx, ticket.id, outcome);
        await enqueueNextStep(tx, ticket.id, context.machine);
      },
    };
  };
