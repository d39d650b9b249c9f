import type { Comment, Review } from "../../core/ports/forge.js";
import { clip } from "../../core/text.js";
import { describeFindings } from "../deliver/results.js";
import { type Advance, sendBack } from "../deliver/step.js";
import type { Job } from "../job.js";
import type { Checkout } from "../workspace/checkout.js";
import type { Reading } from "./gate.js";

/** Said to people or to other tools, and asking nothing of the implementer. */
const pleasantry =
  /^\s*(\/\w.*|((lgtm|looks good( to me)?|thanks?( you)?|nice( work)?|great|ship it|approved?|ok|\+1|:\S+:|\p{Extended_Pictographic}\S*)[\s,.!]*)*)$/iu;

interface Remark {
  key: string;
  author: string;
  text: string;
}

function fromReview({ id, author, verdict, body, comments, dismissed }: Review): Remark[] {
  if (dismissed || verdict === "approve" || (verdict === "comment" && comments.length === 0)) return [];
  const inline = describeFindings(comments.map(({ body: message, ...place }) => ({ ...place, message })));
  return [
    {
      key: `review ${id}`,
      author,
      text: [body, inline].filter(Boolean).join("\n") || "Changes were requested, with no reason given.",
    },
  ];
}

const fromComment = ({ id, author, body, isBot }: Comment): Remark[] =>
  isBot || (body.length < 200 && pleasantry.test(body)) ? [] : [{ key: `comment ${id}`, author, text: body }];

async function unheard({ ticket }: Job, { checkout: { repo }, pull }: Reading): Promise<Remark[]> {
  const forge = await repo.hostedForge();
  if (!forge) return [];
  const [reviews, comments] = await Promise.all([
    forge.listReviews(pull.number),
    forge.listComments({ kind: "pull", number: pull.number }),
  ]);
  const remarks = [...reviews.flatMap(fromReview), ...comments.flatMap(fromComment)].map((remark) => ({
    ...remark,
    key: `${repo.name} ${remark.key}`,
  }));
  const fresh = remarks.filter(({ key }) => !ticket.heard.includes(key));
  const trusted = new Set<string>();
  for (const author of new Set(fresh.map((remark) => remark.author)))
    if (await forge.canWrite(author)) trusted.add(author);
  return fresh.filter(({ author }) => trusted.has(author));
}

/** Sends the implementer what people who can push have said on the pull requests, once each. Strangers are not heard. */
export async function hearReviewers(
  job: Job,
  checkouts: Checkout[],
  readings: readonly Reading[],
): Promise<Advance | undefined> {
  const remarks = (await Promise.all(readings.map((reading) => unheard(job, reading)))).flat();
  if (remarks.length === 0) return undefined;
  const text = remarks
    .map(({ author, text: said }) => `${author} wrote on the pull request:\n${clip(said, 10_000)}`)
    .join("\n\n");
  const advance = sendBack(job, checkouts, "reviewer", text);
  const { heard, guidance } = job.ticket;
  return {
    ...advance,
    changes: { ...advance.changes, heard: [...heard, ...remarks.map(({ key }) => key)], guidance: [...guidance, text] },
  };
}
