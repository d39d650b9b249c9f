import { missingEvidence } from "../../core/evidence.js";
import { advance, allows } from "../../core/machines/machine.js";
import { ticketMachine } from "../../core/machines/ticket.js";
import { refused } from "../../core/problems.js";
import type { PullWords } from "../../core/ticket.js";
import type { Parked } from "../../runtime/scheduler.js";
import { readTicketFacts } from "../../store/evidence.js";
import { moveTicket, requireEvidence, updateTicket } from "../../store/tickets.js";
import { changesOf } from "../deliver/step.js";
import { commitAdvance } from "../deliver/steps.js";
import { type Job, nameOf, rerun } from "../job.js";
import { isUpToDate } from "../publish/open-pull.js";
import { moveByHand, publishByHand, runChecks } from "../tickets/by-hand.js";
import { requireIdle } from "../workspace/here.js";
import { openWorkspace } from "../workspace/provision.js";

interface Wishes {
  title?: string | undefined;
  body?: string | undefined;
  draft: boolean;
}

/** An agent's words are treated like its summary: they mention nobody and close nothing. */
function reword({ context, ticket: { words } }: Job, { title, body }: Wishes): PullWords {
  if (title === undefined && body === undefined) return words;
  return context.actor === "person"
    ? { ...words, byPerson: { title: title ?? words.byPerson?.title, body: body ?? words.byPerson?.body } }
    : { ...words, title: title ?? words.title, summary: body ?? words.summary };
}

/** A ticket that has been published keeps its state and its task, unless somebody else has pushed meanwhile. */
async function republish(job: Job): Promise<Parked | undefined> {
  const outcome = await publishByHand(job);
  if ("waiting" in outcome) return outcome;
  const isDone = outcome.move === "ship";
  await job.context.store.write((tx) =>
    commitAdvance(tx, job.ticket.id, isDone ? { ...outcome, move: undefined } : outcome),
  );
  if (!isDone) throw refused("move_diverted", `${outcome.note}.`, rerun(job));
  return undefined;
}

/** Commits made by hand get their checks here. Their review costs money, so it is asked for and not started. */
async function requireReviewed(job: Job): Promise<Parked | undefined> {
  const { context, ticket } = job;
  const name = nameOf(job);
  const facts = await readTicketFacts(context.store, ticket);
  await requireEvidence(
    context.store,
    ticket,
    "coded",
    "have a pull request",
    `Commit in its worktree, or run ${rerun(job)}`,
  );
  const parked = missingEvidence("tested", facts).length > 0 ? await runChecks(job) : undefined;
  if (parked) return parked;
  await requireEvidence(context.store, ticket, "reviewed", "have a pull request", `t3 review ${name}`);

  const isHeldBack = ticket.hold || ticket.options.reviewOnly || ticket.options.unaccepted;
  const isCleared = ticket.state === "in_review" && missingEvidence("in_review", facts).length === 0;
  if (
    !isHeldBack &&
    !isCleared &&
    ticket.state !== "reviewed" &&
    allows(ticketMachine, ticket.state, "reconcile_reviewed")
  )
    job.ticket = await context.store.write((tx) =>
      moveTicket(tx, ticket.id, "reconcile_reviewed", "Checked and reviewed"),
    );
  return undefined;
}

/** Gives each of a ticket's changes its pull request. Those that are there already are only brought up to date. */
export async function createPulls(job: Job, wishes: Wishes): Promise<Parked | undefined> {
  await requireIdle(job);
  const changes = await changesOf(job, await openWorkspace(job));
  const parked = await requireReviewed(job);
  if (parked) return parked;
  const { context, ticket } = job;
  if (ticket.state !== "in_review") advance(ticketMachine, ticket.state, "ship");

  const wished = {
    words: reword(job, wishes),
    options: { ...ticket.options, draft: wishes.draft || ticket.options.draft },
  };
  await context.store.write((tx) => updateTicket(tx, ticket.id, wished));
  const reworded = { ...job, ticket: { ...ticket, ...wished } };
  if (ticket.state === "reviewed") return moveByHand(reworded, "ship", undefined);
  const upToDate = await Promise.all(changes.map((change) => isUpToDate(reworded, change)));
  return upToDate.includes(false) ? republish(reworded) : undefined;
}
