import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { moveTask, readTask } from "../../store/tasks.js";
import { describeTask, taskInput, taskShape } from "./shape.js";

export const command = defineCommand({
  details:
    "If it is running, its agent is stopped. Its ticket stays where it is. Cancelling a failed task dismisses the failure.",
  needs: "steer",
  input: taskInput,
  positional: ["id"],
  output: taskShape,
  async run({ id }, { store }) {
    const cancelled = await store.write(async (tx) => {
      const task = await moveTask(tx, await readTask(tx, id), "cancel");
      await tx.log({ kind: "remark", ticket: task.ticket_id, message: `The ${task.kind} task was cancelled` });
      return task;
    });
    return done(describeTask(cancelled));
  },
  render: ({ id }) => `Task ${id} is cancelled. t3 tasks retry ${id} brings it back.`,
});
