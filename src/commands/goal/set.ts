import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { setGoal } from "../../workflows/plugin/goals.js";
import { describeGoal, goalName, goalShape } from "./shape.js";

export const command = defineCommand({
  details:
    "While the check fails, an engaged Claude Code conversation that works in this checkout is sent back to work when it tries to stop, up to goal_max_blocks times a turn. The goal stands until you clear it.",
  needs: "configure",
  input: z.object({
    name: goalName.describe("What to call it. Setting a name again replaces that goal"),
    check: z
      .string()
      .trim()
      .min(1, "give a command that exits 0 once the goal is met")
      .describe("A shell command that exits 0 once the goal is met"),
  }),
  positional: ["name"],
  output: goalShape,
  run: async ({ name, check }, context) => done(describeGoal(await setGoal(context, name, check))),
  render: ({ name, check, dir }) => `The goal ${name} stands in ${dir}: ${check}`,
});
