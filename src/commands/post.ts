import * as z from "zod";
import { done } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import { driftProblem } from "../workflows/posts/drift.js";
import { postTo } from "../workflows/posts/post.js";
import { bodyInput, bodyOf } from "./body.js";
import { claimShape, describeClaim } from "./claims/shape.js";
import { renderWaiting, waitingShape } from "./shapes.js";

export const command = defineCommand({
  details:
    "It waits for your approval of the exact place and words, unless on_behalf_post_mode is immediate. The same words are posted to one place once, however often you run it.",
  needs: "work",
  input: z.object({
    url: z.string().min(1).describe("An issue, a pull request, a Slack channel or message, or a Notion page"),
    ...bodyInput,
    occasion: z.string().optional().describe("Any word, to post the same text there once more"),
  }),
  positional: ["url"],
  output: z.object({ claim: claimShape.nullable(), waiting: waitingShape.nullable() }),

  async run({ url, occasion, ...body }, context) {
    const outcome = await postTo(context, { url, text: bodyOf(body, context), occasion });
    if ("waiting" in outcome) return { status: "waiting", value: { claim: null, waiting: outcome.waiting } };
    const value = { claim: describeClaim(outcome), waiting: null };
    return outcome.drift ? { status: "failed", value, problems: [driftProblem(outcome)] } : done(value);
  },

  resume: (input) => input,
  render: ({ claim, waiting }, layout) =>
    waiting
      ? renderWaiting(waiting, layout)
      : `Claim ${claim?.id}, on ${claim?.url}, is ${layout.state(claim?.state ?? "")}.`,
});
