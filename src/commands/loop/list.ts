import * as z from "zod";
import { done } from "../../core/problems.js";
import { isoTime } from "../../core/time.js";
import { defineCommand } from "../../runtime/command.js";
import { listLoops } from "../../workflows/worker/loops.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({}),
  output: z.array(
    z.object({
      name: z.string(),
      enabled: z.boolean(),
      cadence_seconds: z.number(),
      last_run_at: z.string().nullable(),
      next_due_at: z.string().nullable(),
      errors: z.array(z.string()),
      about: z.string(),
    }),
  ),

  run: async (_input, context) =>
    done(
      (await listLoops(context)).map(({ name, enabled, cadence, last_run_at, task, errors, about }) => ({
        name,
        enabled: Boolean(enabled),
        cadence_seconds: cadence,
        last_run_at: last_run_at ? isoTime(last_run_at) : null,
        next_due_at: enabled && task?.wake_at ? isoTime(task.wake_at) : null,
        errors: errors.map(({ message }) => message),
        about,
      })),
    ),

  render: (rows, { table, state, time, faint }) =>
    table(
      rows.map((row) => [
        row.name,
        state(!row.enabled ? "off" : row.errors.length > 0 ? "failed" : "ok"),
        `${row.cadence_seconds}s`,
        ...[row.last_run_at, row.next_due_at].map((at) => (at ? time(at) : "-")),
        row.errors[0] ?? faint(row.about),
      ]),
      ["loop", "state", "every", "last run", "next due", ""],
    ),
});
