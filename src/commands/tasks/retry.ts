import { done, refused } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { releaseHolds } from "../../store/spending.js";
import { latestTask, moveTask, readTask } from "../../store/tasks.js";
import { describeTask, taskInput, taskShape } from "./shape.js";

export const command = defineCommand({
  details: "A parked task is tried at once, even on an account that was at its usage limit. Caps still hold.",
  needs: "steer",
  input: taskInput,
  positional: ["id"],
  output: taskShape,
  async run({ id }, { store }) {
    const retried = await store.write(async (tx) => {
      const task = await readTask(tx, id);
      const latest = await latestTask(tx, { key: task.key });
      if (latest && latest.id !== id)
        throw refused(
          "task_superseded",
          `Task ${latest.id} has taken the place of task ${id}.`,
          `t3 tasks show ${latest.id}`,
        );
      if (task.waiting?.kind === "limit") await releaseHolds(tx);
      await tx.log({
        kind: "remark",
        ticket: task.ticket_id,
        message: `A person asked for the ${task.kind} task to be tried again`,
      });
      return moveTask(tx, task, task.state === "parked" ? "wake" : "reopen", { attempts: 0, lost_leases: 0 });
    });
    return done(describeTask(retried));
  },
  render: ({ id, ticket }) => `Task ${id} is due. The worker takes it${ticket ? `, or t3 deliver ${ticket}` : ""}.`,
});
