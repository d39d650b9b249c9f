import { defineCommand } from "../../runtime/command.js";
import { planTask } from "../../workflows/agent/plan.js";
import { runTask } from "../../workflows/agent/start.js";
import { approvingNeeds, hitlInput, newTaskInput } from "./inputs.js";
import { outcomeShape, refuseVague, renderOutcome, reportAttempt } from "./outcome.js";

export const command = defineCommand({
  details:
    "By default it reads freely, and stops with exit code 4 at the first edit or command, which it shows in full.",
  needs: "work",
  alsoNeeds: approvingNeeds,
  input: newTaskInput.extend({ hitl_approval: hitlInput }),
  positional: ["provider", "task"],
  output: outcomeShape,
  async run(input, context) {
    const plan = await planTask(context, input);
    return refuseVague(plan.clarity) ?? reportAttempt(context, await runTask(context, plan, input));
  },
  render: renderOutcome,
});
