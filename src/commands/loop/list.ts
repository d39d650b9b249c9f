import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { readSettings } from "../../runtime/settings.js";
import { readLoops } from "../../store/loops.js";
import { latestTask } from "../../store/tasks.js";
import { cadenceOf, loopKey, loopNames, loops } from "../../workflows/worker/loops.js";
import { isoTime } from "../shapes.js";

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

  async run(_input, context) {
    const settings = await readSettings(context, undefined);
    const rows = (await readLoops(context.store, loopNames)).map(async ({ name, enabled, last_run_at, errors }) => {
      const due = (await latestTask(context.store, { key: loopKey(name) }))?.wake_at;
      return {
        name,
        enabled: Boolean(enabled),
        cadence_seconds: cadenceOf(name, settings),
        last_run_at: last_run_at ? isoTime(last_run_at) : null,
        next_due_at: enabled && due ? isoTime(due) : null,
        errors: errors.map(({ message }) => message),
        about: loops.get(name)?.about ?? "",
      };
    });
    return done(await Promise.all(rows));
  },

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
