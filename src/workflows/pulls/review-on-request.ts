import { ticketName } from "../../core/machines/ticket.js";
import { badUsage, type Waiting } from "../../core/problems.js";
import type { AgentChoice } from "../../core/runner-spec.js";
import type { Context } from "../../runtime/context.js";
import type { Parked } from "../../runtime/scheduler.js";
import type { Evidence, Ticket } from "../../store/schema.js";
import { isSuspect, judgeChanges } from "../deliver/review.js";
import { changesOf } from "../deliver/step.js";
import { type Job, jobFor, nameOf } from "../job.js";
import { findTicket, ticketHere } from "../tickets/find.js";
import { requireIdle } from "../workspace/here.js";
import { openWorkspace } from "../workspace/provision.js";
import { type LocatedPull, locatePull, ticketOfPull } from "./locate.js";
import { postReview } from "./post-review.js";
import { inReviewTurn, moveOn, reviewedBy, reviewJob, reviewPull } from "./review-pull.js";

export interface Reviewed {
  ticket: string;
  /** Undefined while the run waits for something. */
  review: Evidence | undefined;
  adversarial: boolean;
  posted: boolean;
  waiting: Waiting | undefined;
}

type Progress = Omit<Reviewed, "ticket" | "adversarial">;

const progressOf = (verdict: Evidence | Parked): Progress =>
  "waiting" in verdict
    ? { review: undefined, posted: false, waiting: verdict.waiting }
    : { review: verdict, posted: false, waiting: undefined };

async function reviewTicket(job: Job): Promise<Reviewed> {
  await requireIdle(job);
  const checkouts = await openWorkspace(job);
  const changes = await changesOf(job, checkouts);
  const verdict = await judgeChanges(job, checkouts, changes);
  await moveOn(job, "mark_review_no_action", "Reviewed");
  const repos = changes.map(({ repo }) => repo);
  return { ticket: nameOf(job), adversarial: await isSuspect(job, repos), ...progressOf(verdict) };
}

async function reviewAndPost(job: Job, located: LocatedPull, post: boolean): Promise<Progress> {
  const verdict = await reviewPull(job, located);
  if ("waiting" in verdict || !post) return progressOf(verdict);
  const parked = await postReview(job, located, verdict);
  return { review: verdict, posted: !parked, waiting: parked?.waiting };
}

/** The ticket that was named, itself or by its pull request on the local forge. */
async function ticketNamed(context: Context, typed: string): Promise<Ticket | undefined> {
  if (/^t\d+$/i.test(typed)) return findTicket(context, typed);
  return typed.startsWith("local://") ? ticketOfPull(context, typed) : undefined;
}

/** Reviews a ticket or any pull request. */
export async function reviewOnRequest(
  context: Context,
  named: string | undefined,
  { agent, post }: { agent: AgentChoice | undefined; post: boolean },
): Promise<Reviewed> {
  const typed = named ?? ticketName((await ticketHere(context, undefined)).id);
  const ticket = await ticketNamed(context, typed);
  if (ticket) {
    if (post) throw badUsage("bad_usage", "--post needs a pull request on a forge.", "Give its URL.");
    const job = await jobFor(context, reviewedBy(ticket, agent));
    return inReviewTurn(job, () => reviewTicket(job));
  }
  const located = await locatePull(context, typed);
  const job = await reviewJob(context, located, agent);
  const adversarial = await isSuspect(job, [located.repo], located.pull.author);
  return { ticket: nameOf(job), adversarial, ...(await reviewAndPost(job, located, post)) };
}
