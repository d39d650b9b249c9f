import { ifCode } from "../../core/problems.js";
import { shellWord } from "../../core/text.js";
import type { TaskHandler } from "../../runtime/scheduler.js";
import { readTicket } from "../../store/tickets.js";
import { commitAdvance, deliveryHandler, nextStep } from "../deliver/steps.js";
import { type Job, jobFor } from "../job.js";
import { ISSUE_CLOSED, wasIssueClosed } from "../tickets/closed-issue.js";

/** A merge wakes the tickets that wait for its lane, so they need only look up in case it never comes. */
const LANE_RECHECK_MS = 15_000;

/** A ticket may wait for days, so its issue is looked at again before the work starts and before it is published. */
async function isUnwanted(job: Job): Promise<boolean> {
  const step = nextStep(job.ticket);
  return (step === "scope" || step === "ship") && wasIssueClosed(job).catch(ifCode("forge_not_found", false));
}

/** A ticket's next step, with nobody watching. */
export const runStep: TaskHandler = async (task, context) => {
  // Opened afresh for each step, so that it sees the overlay and the base as they are now.
  const job = await jobFor(context, await readTicket(context.store, task.ticket_id ?? 0));
  const { project, settings, ticket } = job;
  if (!settings.loop_runner_enabled) {
    const message = `loop_runner_enabled is false for ${ticket.overlay}`;
    const next = `t3 config unset loop_runner_enabled --overlay ${shellWord(ticket.overlay)}`;
    return { waiting: { kind: "limit", id: null, message, next } };
  }
  if (await isUnwanted(job)) return { commit: (tx) => commitAdvance(tx, ticket.id, ISSUE_CLOSED) };
  const outcome = await deliveryHandler(context, project)(task, context);
  const awaitsLane = "waiting" in outcome && outcome.waiting.kind === "lane";
  return awaitsLane ? { ...outcome, wakeAt: context.now() + LANE_RECHECK_MS } : outcome;
};
