import * as z from "zod";
import type { Result } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { startInBackground } from "../../workflows/agent/background.js";
import { planTask } from "../../workflows/agent/plan.js";
import { approvingNeeds, newTaskInput } from "../agent/inputs.js";
import { outcomeShape, refuseVague, renderOutcome, reportAttempt } from "../agent/outcome.js";

const output = outcomeShape.extend({ worker_id: z.int().nullable().describe("The same as run_id") });

export const command = defineCommand({
  details: "It outlives this shell. A call that needs approval ends it as pending_approval, for t3 agent resume.",
  needs: "work",
  alsoNeeds: approvingNeeds,
  input: newTaskInput.extend({ label: z.string().trim().min(1).max(100).optional().describe("A name to know it by") }),
  positional: ["provider", "task"],
  output,
  async run(input, context): Promise<Result<z.output<typeof output>>> {
    const plan = await planTask(context, input);
    const { value, ...result } =
      refuseVague(plan.clarity) ?? (await reportAttempt(context, await startInBackground(context, plan)));
    return { ...result, value: output.parse({ ...value, worker_id: value?.run_id }) };
  },
  render: (outcome, layout) =>
    outcome.status === "running"
      ? `Run ${outcome.run_id} carries on in the background. t3 ultrawork logs ${outcome.run_id} shows how far it is.`
      : renderOutcome(outcome, layout),
});
