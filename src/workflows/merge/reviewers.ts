import type { Comment, Review } from "../../core/ports/forge.js";
import { isBotLogin } from "../../core/remotes.js";
import { clip } from "../../core/text.js";
import { postedAt } from "../../store/claims.js";
import { describeFindings } from "../deliver/results.js";
import { type Advance, sendBack } from "../deliver/step.js";
import type { Job } from "../job.js";
import { isPostedReview } from "../pulls/post-review.js";
import type { Checkout } from "../workspace/checkout.js";
import type { Reading } from "./gate.js";

const commandToATool = /^\/[a-z-]+( .{0,200})?$/i;
const pleasantries =
  /\b(lgtm|looks good( to me)?|thanks?( you)?|nice( work)?|great|ship it|approved?|ok)\b|\+1|:[\w+-]+:|[\p{Extended_Pictographic}\p{Emoji_Modifier}\s,.!]|\u200d|\ufe0f/giu;

const asksNothing = (text: string) => commandToATool.test(text.trim()) || text.replace(pleasantries, "") === "";

export interface Remark {
  /** Names it among all of the ticket's pull requests. */
  key: string;
  author: string;
  text: string;
}

function fromReview({ id, author, verdict, body, comments, dismissed }: Review): Remark[] {
  if (dismissed || verdict === "approve" || isBotLogin(author)) return [];
  if (verdict === "comment" && comments.length === 0 && asksNothing(body)) return [];
  const inline = describeFindings(comments.map(({ body: message, ...place }) => ({ ...place, message })));
  const text = [body, inline].filter(Boolean).join("\n") || "Changes were requested, with no reason given.";
  return [{ key: `review ${id}`, author, text }];
}

const fromComment = ({ id, author, body, isBot }: Comment): Remark[] =>
  isBot || asksNothing(body) ? [] : [{ key: `comment ${id}`, author, text: body }];

async function unheardOn({ context, ticket }: Job, { checkout: { repo }, pull }: Reading): Promise<Remark[]> {
  const forge = await repo.hostedForge();
  if (!forge) return [];
  const [reviews, comments] = await Promise.all([
    forge.listReviews(pull.number),
    forge.listComments({ kind: "pull", number: pull.number }),
  ]);
  const isOurs = await postedAt(context.store, pull.url, "comment");
  const fresh = [...reviews.flatMap(fromReview), ...comments.filter((comment) => !isOurs(comment)).flatMap(fromComment)]
    .map((remark) => ({ ...remark, key: `${repo.name} ${remark.key}` }))
    .filter(({ key, text }) => !ticket.heard.includes(key) && !isPostedReview(text));
  const trusted = new Set<string>();
  for (const author of new Set(fresh.map((remark) => remark.author)))
    if (await forge.canWrite(author)) trusted.add(author);
  return fresh.filter(({ author }) => trusted.has(author));
}

/** What people who can push have newly said on the pull requests. Bots, strangers and t3's own posts do not count. */
export const unheard = async (job: Job, readings: readonly Reading[]): Promise<Remark[]> =>
  (await Promise.all(readings.map((reading) => unheardOn(job, reading)))).flat();

export const nowHeard = ({ ticket }: Job, remarks: readonly Remark[]) => ({
  heard: [...ticket.heard, ...remarks.map(({ key }) => key)],
});

/** Sends the implementer each remark once. */
export async function hearReviewers(
  job: Job,
  checkouts: Checkout[],
  readings: readonly Reading[],
): Promise<Advance | undefined> {
  const remarks = await unheard(job, readings);
  if (remarks.length === 0) return undefined;
  const text = remarks
    .map(({ author, text: said }) => `${author} wrote on the pull request:\n${clip(said, 10_000)}`)
    .join("\n\n");
  const advance = sendBack(job, checkouts, "reviewer", text);
  const guidance = [...job.ticket.guidance, text];
  return { ...advance, changes: { ...advance.changes, ...nowHeard(job, remarks), guidance } };
}
