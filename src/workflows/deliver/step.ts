import { allows } from "../../core/machines/machine.js";
import { ticketMachine, type TicketMove } from "../../core/machines/ticket.js";
import { type Problem, refused } from "../../core/problems.js";
import { clip, count } from "../../core/text.js";
import type { Feedback } from "../../core/ticket.js";
import type { Parked } from "../../runtime/scheduler.js";
import { passedAt } from "../../store/evidence.js";
import { askQuestion } from "../../store/questions.js";
import type { Question, Ticket } from "../../store/schema.js";
import type { TicketChanges } from "../../store/tickets.js";
import { type Job, nameOf, rerun } from "../job.js";
import { type Checkout, hasCommits, headsOf } from "../workspace/checkout.js";

/** What a step achieved. It is committed in one transaction with the task's end and the next task. */
export interface Advance {
  /** Without one, the same step runs again. */
  move?: TicketMove;
  /** One line for the timeline. */
  note: string;
  changes?: TicketChanges;
  /** An approval that has now been used. */
  spend?: number | undefined;
  /** Why a foreground delivery should stop here, although the ticket can go on. */
  stop?: Problem[] | undefined;
}

export type Outcome = Advance | Parked;

/** The checkouts that have commits still to land. */
export async function changesOf({ context }: Job, checkouts: readonly Checkout[]): Promise<Checkout[]> {
  const changes = [];
  for (const checkout of checkouts.filter(hasCommits)) {
    if (!(await passedAt(context.store, checkout.worktree)).has("merge")) changes.push(checkout);
  }
  return changes;
}

export const emptyChange = (job: Job) =>
  refused(
    "empty_change",
    `${job.ticket.branch} changes nothing: its work was undone, or the base has it already.`,
    `t3 ticket cancel ${nameOf(job)} ends it, or ${rerun(job)} --feedback TEXT says what is left to do.`,
  );

export const ask = ({ context, ticket }: Job, key: string, question: string): Promise<Question> =>
  context.store.write((tx) => askQuestion(tx, ticket.id, key, question));

export const awaitAnswer = ({ id, question }: Question): Parked => ({
  waiting: { kind: "question", id, message: question, next: `t3 questions answer ${id} TEXT` },
});

const complaints: Record<Feedback["source"], { code: string; summary: string }> = {
  checks: { code: "checks_failed", summary: "A check failed" },
  review: { code: "review_rejected", summary: "The review asked for changes" },
  ci: { code: "checks_failed", summary: "CI failed" },
  reviewer: { code: "changes_requested", summary: "A reviewer commented on the pull request" },
  gate: { code: "gate_refused", summary: "The work does not pass its gates" },
  hook: { code: "hook_refused", summary: "A git hook refused" },
  leak: { code: "leak_found", summary: "The work has something in it that may not be published" },
  conflict: { code: "conflict", summary: "The branch conflicts with its base" },
  person: { code: "no_progress", summary: "Your feedback has not been acted on" },
  lost: { code: "work_lost", summary: "The last round was lost with its machine" },
  retriage: { code: "no_progress", summary: "The issue was triaged again" },
  no_change: { code: "no_progress", summary: "The agent changed nothing" },
};

export function requireRoundsLeft(job: Job, { source, text }: Pick<Feedback, "source" | "text">): void {
  const { rounds } = job.ticket;
  if (rounds < job.settings.max_rounds) return;
  const { code, summary } = complaints[source];
  const message = `${summary}, and ${nameOf(job)} has had its ${count(rounds, "coding round")} (max_rounds).\n\n${clip(text, 9000)}`;
  throw refused(
    code,
    message,
    `${rerun(job)} --feedback TEXT starts new rounds, or t3 ticket takeover ${nameOf(job)} hands it to you.`,
  );
}

/** The move that returns a ticket to its implementer, unless it is there already. */
export const moveBack = ({ state }: Ticket): TicketMove | undefined =>
  (["rework", "reopen"] as const).find((move) => allows(ticketMachine, state, move));

/** Returns the work to the implementer. With no rounds left it refuses instead, and the ticket stays where it is. */
export function sendBack(job: Job, checkouts: readonly Checkout[], source: Feedback["source"], text: string): Advance {
  requireRoundsLeft(job, { source, text });
  const note = `${complaints[source].summary}; back to the agent for round ${job.ticket.rounds + 1} of ${job.settings.max_rounds}`;
  return { move: moveBack(job.ticket), note, changes: { feedback: { source, text, heads: headsOf(checkouts) } } };
}
