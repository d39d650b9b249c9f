import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { findScope } from "../../workflows/agent/workplace.js";
import { dream } from "../../workflows/learning/dream/dream.js";
import { parseSince, sinceInput } from "../since.js";
import { describePass, passShape, renderPass, unlessRejected } from "./shape.js";

export const command = defineCommand({
  details:
    "It covers the whole overlay and uses no model. The pass is kept only if all that could be recalled before still can be. Without --since it takes every memory, and looks for gaps in the last 30 days.",
  needs: "work",
  input: z.object({
    since: sinceInput,
    dry_run: z.boolean().default(false).describe("Make the pass and check it, but keep nothing"),
  }),
  output: passShape,
  async run(input, context) {
    const options = { since: parseSince(input.since, context.now()), dryRun: input.dry_run };
    const pass = await dream(context, (await findScope(context, {})).overlay, options);
    return unlessRejected(pass, describePass(pass));
  },
  render: renderPass,
});
