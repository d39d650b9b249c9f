import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { readTask } from "../../store/tasks.js";
import { lines, renderWaiting } from "../shapes.js";
import { describeTask, taskInput, taskShape } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: taskInput,
  positional: ["id"],
  output: taskShape,
  run: async ({ id }, { store }) => done(describeTask(await readTask(store, id))),
  render: (task, layout) =>
    lines(
      `${layout.strong(`Task ${task.id}`)}, ${task.ticket ? `the ${task.kind} step of ${task.ticket}` : task.key}, is ${layout.state(task.state)}.`,
      `Queued ${layout.time(task.created_at)} on ${task.machine}; retried ${task.attempts} times, and cut short ${task.lost_leases}.`,
      task.parked_for && renderWaiting(task.parked_for, layout),
      task.wake_at && `It is tried again at ${layout.time(task.wake_at)}.`,
      task.error && `${task.error}\n${layout.strong("next")}: t3 tasks retry ${task.id}`,
    ),
});
