import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { listGoals } from "../../workflows/plugin/goals.js";
import { describeGoal, goalShape } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({}),
  output: z.array(goalShape),
  run: async (_input, context) => done((await listGoals(context)).map(describeGoal)),
  render: (goals, { table }) =>
    goals.length > 0
      ? table(
          goals.map(({ name, check, dir }) => [name, dir, check]),
          ["GOAL", "WHERE", "CHECK"],
        )
      : "There is no goal. t3 goal set NAME --check CMD sets one.",
});
