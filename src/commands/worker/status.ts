import * as z from "zod";
import { openTaskStates } from "../../core/machines/task.js";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { explainSettings, readSettings, settingSources } from "../../runtime/settings.js";
import { listLoops } from "../../workflows/worker/loops.js";
import { countTasks } from "../../workflows/worker/queue.js";
import { liveWorker, writingSlots } from "../../workflows/worker/state.js";
import { isoTime, lines } from "../shapes.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({}),
  output: z.object({
    running: z.boolean(),
    pid: z.int().nullable(),
    started_at: z.string().nullable(),
    loop_runner_enabled: z.boolean(),
    loop_runner_source: z.enum(settingSources),
    writing_slots: z.int(),
    timers: z.int().describe("Loops that have a tick scheduled"),
    tasks: z.record(z.enum([...openTaskStates, "failed"]), z.int()),
  }),

  async run(_input, context) {
    const worker = await liveWorker(context);
    const settings = await readSettings(context, undefined);
    const { source = "default" } =
      (await explainSettings(context, undefined)).find(({ key }) => key === "loop_runner_enabled") ?? {};
    return done({
      running: Boolean(worker),
      pid: worker?.pid ?? null,
      started_at: worker ? isoTime(worker.started_at) : null,
      loop_runner_enabled: settings.loop_runner_enabled,
      loop_runner_source: source,
      writing_slots: writingSlots(settings),
      timers: (await listLoops(context)).filter(({ task }) => task).length,
      tasks: await countTasks(context),
    });
  },

  render: ({ pid, started_at, tasks, timers, writing_slots, ...loops }, { state, time }) =>
    lines(
      started_at
        ? `The worker is ${state("running")} as process ${pid}, since ${time(started_at)}.`
        : `The worker is ${state("stopped")}. t3 worker ensure starts it.`,
      `loop_runner_enabled is ${loops.loop_runner_enabled} (${loops.loop_runner_source}), with ${timers} loops scheduled and ${writing_slots} writing slots.`,
      `Tasks: ${Object.entries(tasks)
        .map(([name, number]) => `${number} ${name}`)
        .join(", ")}.`,
    ),
});
