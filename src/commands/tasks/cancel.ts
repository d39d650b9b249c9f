import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { cancelTask } from "../../workflows/worker/queue.js";
import { describeTask, taskInput, taskShape } from "./shape.js";

export const command = defineCommand({
  details:
    "If it is running, its agent is stopped. Its ticket stays where it is. Cancelling a failed task dismisses the failure.",
  needs: "steer",
  input: taskInput,
  positional: ["id"],
  output: taskShape,
  run: async ({ id }, context) => done(describeTask(await cancelTask(context, id))),
  render: ({ id }) => `Task ${id} is cancelled. t3 tasks retry ${id} brings it back.`,
});
