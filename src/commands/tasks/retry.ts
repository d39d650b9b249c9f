import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { retryTask } from "../../workflows/worker/queue.js";
import { describeTask, taskInput, taskShape } from "./shape.js";

export const command = defineCommand({
  details: "A parked task is tried at once, even on an account that was at its usage limit. Caps still hold.",
  needs: "steer",
  input: taskInput,
  positional: ["id"],
  output: taskShape,
  run: async ({ id }, context) => done(describeTask(await retryTask(context, id))),
  render: ({ id, ticket }) => `Task ${id} is due. The worker takes it${ticket ? `, or t3 deliver ${ticket}` : ""}.`,
});
