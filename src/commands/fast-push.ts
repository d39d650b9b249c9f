import * as z from "zod";
import { shortSha } from "../core/text.js";
import { defineCommand } from "../runtime/command.js";
import { fastPush } from "../workflows/leaks/fast-push.js";
import { command as push } from "./push.js";
import { renderWaiting } from "./shapes.js";

export const command = defineCommand({
  details:
    "For a hand-off. It skips checks, review and git hooks, and opens a draft. It never skips the leak gates, the rule against protected branches, or your approval of a change to CI.",
  needs: "work",
  input: z.object({
    message: z
      .string()
      .trim()
      .min(1)
      .optional()
      .describe("The commit's message, and a new pull request's title; also -m"),
    remaining: z.string().trim().max(20_000).optional().describe("What is left to do, for the description"),
  }),
  output: push.output.extend({ pull_request: z.object({ number: z.int(), url: z.string() }).nullable() }),

  async run(input, context) {
    const value = await fastPush(context, input);
    return { status: value.waiting ? "waiting" : "done", value };
  },

  resume: (input) => input,
  render: ({ branch, sha, pull_request, waiting }, layout) =>
    waiting
      ? renderWaiting(waiting, layout)
      : `${branch} is at ${shortSha(sha)}, untested and unreviewed: ${pull_request?.url}`,
});
