import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { resolveRevert } from "../../workflows/learning/proposals/measure.js";
import { describeProposal, proposalInput, proposalShape, renderProposal } from "./shape.js";

export const command = defineCommand({
  details: "A setting has been restored already. A change that was merged needs the commit that reverts it.",
  needs: "decide",
  input: proposalInput.extend({
    revert_sha: z
      .string()
      .regex(/^[0-9a-f]{7,64}$/, "use a commit's SHA")
      .optional()
      .describe("The commit on the base branch that reverts it"),
  }),
  positional: ["id"],
  output: proposalShape,
  run: async ({ id, revert_sha }, context) =>
    done(await describeProposal(context, await resolveRevert(context, id, revert_sha))),
  render: renderProposal,
});
