import * as z from "zod";
import { done } from "../core/problems.js";
import { clip } from "../core/text.js";
import { defineCommand } from "../runtime/command.js";
import { requestReviews } from "../workflows/inbox/review-request.js";
import { claimShape, describeClaim } from "./claims/shape.js";
import { paragraphs, renderWaiting, waitingShape } from "./shapes.js";

export const command = defineCommand({
  details:
    "One message, in the overlay's review_channel, lists your open pull requests that are green, not drafts, and not linked there already. Like any post in your name, it waits for your approval.",
  needs: "work",
  input: z.object({ dry_run: z.boolean().default(false).describe("Only list what would be asked for") }),
  output: z.object({
    pull_requests: z.array(z.object({ url: z.string(), title: z.string(), skipped: z.string().nullable() })),
    claim: claimShape.nullable(),
    waiting: waitingShape.nullable(),
  }),

  async run({ dry_run }, context) {
    const { pulls, outcome } = await requestReviews(context, dry_run);
    const value = { pull_requests: pulls, claim: null, waiting: null };
    if (outcome && "waiting" in outcome) return { status: "waiting", value: { ...value, waiting: outcome.waiting } };
    return done({ ...value, claim: outcome ? describeClaim(outcome) : null });
  },

  resume: (input) => input,
  render: ({ pull_requests, claim, waiting }, layout) =>
    paragraphs(
      layout.table(
        pull_requests.map(({ url, title, skipped }) => [
          url,
          clip(title, 50),
          skipped ? `skipped: ${skipped}` : "ready",
        ]),
      ),
      waiting && renderWaiting(waiting, layout),
      claim && `Asked in ${claim.url}. Claim ${claim.id} is ${layout.state(claim.state)}.`,
    ) || "You have no open pull requests here.",
});
