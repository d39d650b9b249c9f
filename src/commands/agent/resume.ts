import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { resumeTask } from "../../workflows/agent/resume.js";
import { approvingNeeds, hitlInput, providerInput, runFlags, runIdInput } from "./inputs.js";
import { outcomeShape, renderOutcome, reportAttempt } from "./outcome.js";

export const command = defineCommand({
  details:
    "It repeats no call that has started. When you resume a run that waits for approval, you approve the call that it showed, once.",
  needs: "work",
  alsoNeeds: approvingNeeds,
  input: z.object({
    provider: providerInput,
    run_id: runIdInput.shape.run_id,
    fresh_restart: z.boolean().default(false).describe("Start the task again, approving nothing"),
    hitl_approval: hitlInput,
    ...runFlags,
  }),
  positional: ["provider", "run_id"],
  output: outcomeShape,
  run: async (input, context) => reportAttempt(context, await resumeTask(context, input)),
  render: renderOutcome,
});
