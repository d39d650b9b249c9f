import type { Parked } from "../../runtime/scheduler.js";
import type { Evidence } from "../../store/schema.js";
import type { Job } from "../job.js";
import { forgeReview } from "../posts/forge-posts.js";
import { publishAs } from "../posts/publish.js";
import { harmless } from "../publish/pull-text.js";
import type { LocatedPull } from "./locate.js";

const openingOf = ({ sha, passed }: Evidence) =>
  `Review of ${sha}: ${passed ? "no blocking findings" : "changes are needed"}.`;

/** It bears the user's name but is an agent's text, so it is never the user's word, whichever t3 posted it. */
export const isPostedReview = (text: string): boolean =>
  /^Review of [0-9a-f]{40,64}: (no blocking findings|changes are needed)\./.test(text);

/** Posts a review in the user's name, through the same gate as any other post. */
export async function postReview(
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
