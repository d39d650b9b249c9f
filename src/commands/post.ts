import * as z from "zod";
import { badUsage, done } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import { expandPath, readTextFile } from "../workflows/files.js";
import { driftProblem } from "../workflows/posts/drift.js";
import { postTo } from "../workflows/posts/post.js";
import { claimShape, describeClaim } from "./claims/shape.js";
import { renderWaiting, waitingShape, wordsInput } from "./shapes.js";

export const command = defineCommand({
  details:
    "It waits for your approval of the exact place and words, unless on_behalf_post_mode is immediate. The same words are posted to one place once, however often you run it.",
  needs: "work",
  input: z.object({
    url: z.string().min(1).describe("An issue, a pull request, a Slack channel or message, or a Notion page"),
    body: wordsInput.optional().describe("The text"),
    body_file: z.string().optional().describe("A file that holds the text"),
    occasion: z.string().optional().describe("Any word, to post the same text there once more"),
  }),
  positional: ["url"],
  output: z.object({ claim: claimShape.nullable(), waiting: waitingShape.nullable() }),

  async run({ url, body, body_file, occasion }, context) {
    const text = body_file && !body ? readTextFile(expandPath(body_file, context.cwd, context.userHome)).trim() : body;
    if (!text || (body && body_file))
      throw badUsage("bad_usage", "Give the text once, with --body or --body-file.", "t3 post --help");
    const outcome = await postTo(context, { url, text, occasion });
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
