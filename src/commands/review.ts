import * as z from "zod";
import { parseAgentChoice } from "../core/runner-spec.js";
import { defineCommand } from "../runtime/command.js";
import { reviewOnRequest } from "../workflows/pulls/review-on-request.js";
import { lines, renderWaiting, waitingShape } from "./shapes.js";

export const command = defineCommand({
  details:
    "A fresh, read-only run reads the diff, and none of the change's code is run. A commit is reviewed once. Nothing is posted without --post and your approval of its words.",
  needs: "work",
  alsoNeeds: ({ agent }) => (agent ? ["configure"] : []),
  input: z.object({
    pr: z
      .string()
      .min(1)
      .optional()
      .describe(
        "A pull request's URL or number, or a ticket such as T3; by default the one whose workspace you are in",
      ),
    post: z.boolean().default(false).describe("Post the review on the pull request"),
    agent: z.string().optional().describe("The runner that reviews"),
  }),
  positional: ["pr"],
  output: z.object({
    ticket: z.string(),
    sha: z.string().nullable(),
    verdict: z.enum(["approve", "changes"]).nullable(),
    findings: z.string(),
    adversarial: z
      .boolean()
      .describe("The author cannot push, or the repository is public and they are not one of your identities"),
    posted: z.boolean(),
    waiting: waitingShape.nullable(),
  }),

  async run({ pr, post, ...input }, context) {
    const agent = input.agent ? parseAgentChoice([input.agent]) : undefined;
    const { review, waiting = null, ...rest } = await reviewOnRequest(context, pr, { agent, post });
    const verdict = review ? (review.passed ? ("approve" as const) : ("changes" as const)) : null;
    const value = { ...rest, sha: review?.sha ?? null, verdict, findings: review?.detail ?? "", waiting };
    return { status: waiting ? "waiting" : "done", value };
  },

  resume: (input) => input,

  render: ({ sha, verdict, findings, adversarial, posted, waiting }, layout) =>
    lines(
      adversarial && layout.strong("Adversarial: its author is not one that you trust."),
      verdict && `${sha} is ${layout.state(verdict === "approve" ? "approved" : "rejected")}.`,
      findings,
      posted && "The review is posted.",
      waiting && renderWaiting(waiting, layout),
    ),
});
