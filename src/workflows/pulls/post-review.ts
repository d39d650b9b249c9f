import { hash } from "node:crypto";
import { refused } from "../../core/problems.js";
import { shortSha } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { seekPermit, spendPermit, writeOutside } from "../../runtime/outside-writes.js";
import type { Parked } from "../../runtime/scheduler.js";
import type { Evidence } from "../../store/schema.js";
import type { Job } from "../job.js";
import { harmless } from "../publish/pull-text.js";
import { secretInText } from "../publish/secrets.js";
import type { LocatedPull } from "./locate.js";

const openingOf = ({ sha, passed }: Evidence) =>
  `Review of ${sha}: ${passed ? "no blocking findings" : "changes are needed"}.`;

/** It bears the user's name but is an agent's text, so it is never the user's word, whichever t3 posted it. */
export const isPostedReview = (text: string): boolean =>
  /^Review of [0-9a-f]{40,64}: (no blocking findings|changes are needed)\./.test(text);

/** Posts a review in the user's name, once they have approved its very words. */
export async function postReview(
  job: Job,
  { repo, forge, pull }: LocatedPull,
  review: Evidence,
): Promise<Parked | undefined> {
  const { passed, detail, sha } = review;
  const context: Context = { ...job.context, actor: "worker" };
  const me = await forge.whoami();
  const isOwn = me.toLowerCase() === pull.author.toLowerCase();
  // No forge lets people approve their own pull request.
  const verdict = isOwn ? "comment" : passed ? "approve" : "changes";
  const opening = openingOf(review);
  const body = [opening, harmless(detail)].filter(Boolean).join("\n\n");
  const findPosted = async () =>
    (await forge.listReviews(pull.number)).find((posted) => posted.author === me && posted.body.startsWith(opening));
  if (await findPosted()) return undefined;
  const [secret] = await secretInText(context, repo, "The review", body);
  if (secret) throw refused("secret_found", secret, "Post what is safe of it yourself.");

  const target = `${pull.url}@${sha} ${verdict} ${hash("sha256", body)}`;
  const summary = `Post a review (${verdict}) of ${pull.url} at ${shortSha(sha)} as ${me}`;
  const permit = await seekPermit(context, job.ticket, "post", {}, { target, summary, detail: body, commits: [] });
  if ("waiting" in permit) return permit;
  await writeOutside(context, permit, {
    key: `review ${target}`,
    description: summary,
    act: () => forge.postReview(pull.number, { sha, verdict, body }),
    readBack: findPosted,
  });
  await spendPermit(context, permit);
  return undefined;
}
