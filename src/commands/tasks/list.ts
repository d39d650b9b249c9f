import * as z from "zod";
import { openTaskStates } from "../../core/machines/task.js";
import { done } from "../../core/problems.js";
import { clip, oneLine } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { findTicket } from "../../workflows/tickets/find.js";
import { newestTasks } from "../../workflows/worker/queue.js";
import { describeTask, taskShape } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({
    state: z
      .array(z.enum([...openTaskStates, "completed", "failed", "cancelled"]))
      .default([...openTaskStates, "failed"])
      .describe("Only tasks in this state"),
    ticket: z.string().min(1).optional().describe("Only this ticket's tasks"),
    limit: z.int().positive().default(50).describe("The most to show"),
  }),
  output: z.array(taskShape),

  async run({ state, ticket, limit }, context) {
    const own = ticket === undefined ? undefined : await findTicket(context, ticket);
    const tasks = await newestTasks(context, state, limit + 1, own?.id);
    if (tasks.length > limit) context.audience.note(`These are the newest ${limit}. --limit shows more.`);
    return done(tasks.slice(0, limit).map(describeTask));
  },

  render: (tasks, { table, state }) =>
    tasks.length === 0
      ? "No tasks."
      : table(
          tasks.map((task) => [
            String(task.id),
            task.ticket ?? "",
            task.kind,
            state(task.state),
            clip(oneLine(task.error ?? task.parked_for?.message ?? (task.ticket ? "" : task.key)), 100),
          ]),
          ["id", "ticket", "kind", "state", ""],
        ),
});
