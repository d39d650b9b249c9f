import type { Outcome } from "../deliver/step.js";
import type { Job } from "../job.js";
import { forgeComment } from "../posts/forge-posts.js";
import { publishAs } from "../posts/publish.js";
import { caseOf, maintainedOf, recordDecision } from "./cases.js";

/** Posts the reply to a declined issue, through the same gate as any other post, and ends the ticket. */
export async function reply(job: Job): Promise<Outcome> {
  const { context, ticket } = job;
  const found = await caseOf(job);
  const { issue: number, reply: words } = found.triage;
  const { repo, forge } = await maintainedOf(job);
  const comment = forgeComment(context.store, { repo, forge, url: ticket.source, target: { kind: "issue", number } });
  const posted = await publishAs(job, comment, words ?? "", ticket);
  if ("waiting" in posted) return posted;
  await context.store.write((tx) => recordDecision(tx, found, "accepted"));
  return { move: "ignore", note: "Declined, with a reply" };
}
