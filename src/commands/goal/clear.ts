import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { clearGoals } from "../../workflows/plugin/goals.js";
import { describeGoal, goalName, goalShape } from "./shape.js";

export const command = defineCommand({
  needs: "steer",
  input: z.object({ name: goalName.optional().describe("By default, every goal of the checkout that you are in") }),
  positional: ["name"],
  output: z.array(goalShape),
  run: async ({ name }, context) => done((await clearGoals(context, name)).map(describeGoal)),
  render: (goals) =>
    goals.length > 0 ? `Cleared ${goals.map(({ name }) => name).join(", ")}.` : "No goal stands here.",
});
