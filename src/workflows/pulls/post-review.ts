import { refused } from "../../core/problems.js";
import type { Chore } from "../../core/signals.js";
import type { Context } from "../../runtime/context.js";
import type { Parked } from "../../runtime/scheduler.js";
import { readApproval } from "../../store/approvals.js";
import type { Evidence } from "../../store/schema.js";
import { afterApproval, enqueueOnce } from "../../store/tasks.js";
import type { Job } from "../job.js";
import { forgeReview } from "../posts/forge-posts.js";
import { asWhenAsked, publishAs } from "../posts/publish.js";
import { harmless } from "../publish/pull-text.js";
import { type LocatedPull, locatePull } from "./locate.js";
import { inReviewTurn, moveOn, reviewJob, reviewPull } from "./review-pull.js";

const openingOf = ({ sha, passed }: Evidence) =>
  `Review of ${sha}: ${passed ? "no blocking findings" : "changes are needed"}.`;

/** It bears the user's name but is an agent's text, so it is never the user's word, whichever t3 posted it. */
export const isPostedReview = (text: string): boolean =>
  /^Review of [0-9a-f]{40,64}: (no blocking findings|changes are needed)\./.test(text);

async function publishReview(
  job: Job,
  { repo, forge, pull }: LocatedPull,
  review: Evidence,
): Promise<Parked | undefined> {
  const { passed, detail, sha } = review;
  const { context, ticket } = job;
  const isOwn = (await forge.whoami()).toLowerCase() === pull.author.toLowerCase();
  // No forge lets people approve their own pull request.
  const verdict = isOwn ? "comment" : passed ? "approve" : "changes";
  const body = [openingOf(review), harmless(detail)].filter(Boolean).join("\n\n");
  const place = { repo, forge, url: pull.url, target: { kind: "pull", number: pull.number } } as const;
  const posted = await publishAs(job, forgeReview(context.store, place, { sha, verdict }), body, ticket);
  return "waiting" in posted ? posted : undefined;
}

/** Posts a review in the user's name. If that has to wait for a person, the worker is left a task to finish it. */
export async function postReview(job: Job, located: LocatedPull, review: Evidence): Promise<Parked | undefined> {
  const { context, project, settings } = job;
  const { url } = located.pull;
  const parked = await inReviewTurn(job, () => publishReview(job, located, review));
  if (!parked) {
    await moveOn(job, "mark_reviewed_externally", `Posted the review of ${url}`);
    return undefined;
  }
  const approval = parked.waiting.id ?? 0;
  const asked = { overlay: project.overlay.id, url, sha: review.sha, approval, signed: settings.agent_signature };
  const chore = { kind: "post_review", ...asked } as const;
  const key = afterApproval(approval);
  await context.store.write((tx) => enqueueOnce(tx, { kind: chore.kind, key, chore, machine: context.machine }));
  return parked;
}

/** The worker's part. A review of a head that has since been replaced is not posted. */
export async function finishReview(
  context: Context,
  chore: Extract<Chore, { kind: "post_review" }>,
): Promise<Parked | undefined> {
  const { state } = await readApproval(context.store, chore.approval);
  if (state !== "pending" && state !== "approved") return undefined;
  const located = await locatePull(context, chore.url);
  if (located.pull.state !== "open" || located.pull.head !== chore.sha)
    throw refused(
      "head_moved",
      `${chore.url} has changed since that review, so it was not posted.`,
      `t3 review ${chore.url} --post`,
    );
  const job = await reviewJob(context, located, undefined);
  const review = await reviewPull(job, located);
  if ("waiting" in review) return review;
  const parked = await postReview({ ...job, settings: { ...job.settings, ...asWhenAsked(chore) } }, located, review);
  return parked?.waiting.id === chore.approval ? parked : undefined;
}
