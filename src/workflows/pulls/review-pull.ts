import { missingEvidence } from "../../core/evidence.js";
import { allows } from "../../core/machines/machine.js";
import { ticketMachine, type TicketMove } from "../../core/machines/ticket.js";
import { failed, refused } from "../../core/problems.js";
import type { AgentChoice } from "../../core/runner-spec.js";
import { shortSha } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import type { Parked } from "../../runtime/scheduler.js";
import { readSettings } from "../../runtime/settings.js";
import { latestEvidence, readTicketFacts } from "../../store/evidence.js";
import { withGlobalLock } from "../../store/locks.js";
import type { Evidence, Ticket } from "../../store/schema.js";
import { addTicket, moveTicket, readTicket, updateTicket } from "../../store/tickets.js";
import { listWorktrees } from "../../store/worktrees.js";
import { judgeChanges } from "../deliver/review.js";
import { chooseRunner } from "../deliver/runners.js";
import type { Job } from "../job.js";
import type { Checkout } from "../workspace/checkout.js";
import { requireIdle } from "../workspace/here.js";
import { withReadingCopy } from "../workspace/reading-copy.js";
import { type LocatedPull, ticketFromPull, ticketOfPull } from "./locate.js";

/** The ticket with another runner, for this command alone. */
export const reviewedBy = (ticket: Ticket, agent: AgentChoice | undefined): Ticket =>
  agent ? { ...ticket, options: { ...ticket.options, agent } } : ticket;

/** The ticket that the review goes on record under: the one that has the pull request, or else one for reviews of it. */
export async function reviewJob(context: Context, located: LocatedPull, agent: AgentChoice | undefined): Promise<Job> {
  const { project, pull } = located;
  const settings = await readSettings(context, project.overlay.id);
  const own = await ticketOfPull(context, pull.url);
  if (own) return { context, project, settings, ticket: reviewedBy(own, agent) };

  const draft = await ticketFromPull(located, `review of ${located.key}`);
  const options = { agent, reviewOnly: true };
  await chooseRunner(context, settings, { ...draft, options }, "review");
  const ticket = await context.store.write(async (tx) => {
    const { id } = await addTicket(tx, draft);
    await updateTicket(tx, id, { options, title: draft.title, text: draft.text });
    return readTicket(tx, id);
  });
  return { context, project, settings, ticket };
}

/** Checks out a pull request's head for reading. None of its code, hooks or submodules is run or fetched. */
async function withPullCheckedOut<T>(
  job: Job,
  { repo, pull }: LocatedPull,
  work: (checkout: Checkout) => Promise<T>,
): Promise<T> {
  const { context, ticket } = job;
  const remote = await repo.remote();
  // The verdict can let a ticket merge, so it covers all that would reach the ticket's base, wherever the pull request points.
  const base = (await listWorktrees(context.store, ticket.id)).find((own) => own.repo === repo.name)?.base ?? pull.base;
  const baseTip = await repo.fetch(base);
  if (remote) await repo.exclusively(() => repo.git.fetchCommits(remote, pull.headRef));
  const base_sha = baseTip && (await repo.git.mergeBase(pull.head, baseTip));
  if (!base_sha)
    throw failed(
      "pull_not_fetched",
      `Git cannot relate ${shortSha(pull.head)} to ${base}.`,
      "If the clone is shallow, run git fetch --unshallow. Then try again.",
    );

  return withReadingCopy(job, repo, { base, base_sha, head: pull.head }, work);
}

/** Reviews of one ticket take turns, so that neither a run nor a post is doubled. */
export const inReviewTurn = <T>({ context, ticket }: Job, work: () => Promise<T>): Promise<T> =>
  withGlobalLock(context, `review ${ticket.id}`, work);

/** Ends a ticket that exists only to hold reviews. One that was only waiting for an approving review goes on. */
export const moveOn = ({ context, ticket: { id } }: Job, ending: TicketMove, note: string): Promise<void> =>
  context.store.write(async (tx) => {
    const ticket = await readTicket(tx, id);
    if (ticket.options.reviewOnly && allows(ticketMachine, ticket.state, ending))
      await moveTicket(tx, id, ending, note);
    else if (ticket.state === "tested" && missingEvidence("reviewed", await readTicketFacts(tx, ticket)).length === 0)
      await moveTicket(tx, id, "review", "Review approved");
  });

/** A cold review of the head. One that was already made of this very commit stands. */
export async function reviewPull(job: Job, located: LocatedPull): Promise<Evidence | Parked> {
  const { context, ticket } = job;
  const { repo, pull } = located;
  if (pull.state !== "open")
    throw refused(
      "pull_request_not_open",
      `${pull.url} is ${pull.state}.`,
      "Only an open pull request can be reviewed.",
    );
  return inReviewTurn(job, async () => {
    const commit = { ticket_id: ticket.id, repo: repo.name, head: pull.head };
    const earlier = await latestEvidence(context.store, commit, "review");
    if (earlier) return earlier;
    await requireIdle(job);
    const detached = { ...job, ticket: { ...ticket, branch: null } };
    const verdict = await withPullCheckedOut(detached, located, (checkout) =>
      judgeChanges(detached, [checkout], [checkout], pull.author),
    );
    if (!("waiting" in verdict))
      await moveOn(job, "mark_review_no_action", `Reviewed ${pull.url} at ${shortSha(pull.head)}`);
    return verdict;
  });
}
