import * as z from "zod";
import { openTaskStates } from "../../core/machines/task.js";
import { ticketName } from "../../core/machines/ticket.js";
import { done } from "../../core/problems.js";
import { isoTime } from "../../core/time.js";
import { defineCommand, type Layout } from "../../runtime/command.js";
import { explainSettings, readSettings, settingSources } from "../../runtime/settings.js";
import { listLoops } from "../../workflows/worker/loops.js";
import { listMachines, machineStates } from "../../workflows/worker/machines.js";
import { countTasks } from "../../workflows/worker/queue.js";
import { liveWorker, writingSlots } from "../../workflows/worker/state.js";
import { lines } from "../shapes.js";

const machineShape = z.object({
  name: z.string(),
  here: z.boolean().describe("Whether it is the machine that was asked"),
  state: z.enum(machineStates).describe("Of its worker"),
  seen_at: z.string().nullable().describe("Its worker's last heartbeat, in a shared store"),
  tasks: z.record(z.enum(openTaskStates), z.int()),
  workspaces: z.int(),
  left_behind: z
    .array(z.object({ ticket: z.string(), dir: z.string(), holds: z.string() }))
    .describe("Workspaces of tickets that other machines took over"),
});

const describeMachines = (machines: z.output<typeof machineShape>[], { table, state, time }: Layout) =>
  lines(
    table(
      machines.map(({ name, here, seen_at, tasks, workspaces, ...worker }) => [
        here ? `${name} (this one)` : name,
        state(worker.state),
        seen_at ? time(seen_at) : "",
        ...[tasks.claimed, tasks.pending, tasks.parked, workspaces].map(String),
      ]),
      ["Machine", "Worker", "Last seen", "Running", "Due", "Waiting", "Workspaces"],
    ),
    ...machines.flatMap(({ name, left_behind }) =>
      left_behind.map(({ ticket, dir, holds }) => `${ticket} left ${dir} on ${name}, with ${holds}.`),
    ),
  );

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
    store: z.enum(["sqlite", "postgres"]),
    machines: z.array(machineShape),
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
      store: context.store.isShared ? ("postgres" as const) : ("sqlite" as const),
      machines: (await listMachines(context)).map(({ seen_at, left_behind, ...machine }) => ({
        ...machine,
        seen_at: seen_at ? isoTime(seen_at) : null,
        left_behind: left_behind.map(({ ticket_id, dir, holds }) => ({ ticket: ticketName(ticket_id), dir, holds })),
      })),
    });
  },

  render: ({ pid, started_at, tasks, timers, writing_slots, machines, ...loops }, layout) =>
    lines(
      started_at
        ? `The worker is ${layout.state("running")} as process ${pid}, since ${layout.time(started_at)}.`
        : `The worker is ${layout.state("stopped")}. t3 worker ensure starts it.`,
      `loop_runner_enabled is ${loops.loop_runner_enabled} (${loops.loop_runner_source}), with ${timers} loops scheduled and ${writing_slots} writing slots.`,
      `Tasks: ${Object.entries(tasks)
        .map(([name, number]) => `${number} ${name}`)
        .join(", ")}.`,
      machines.length > 1 && `\n${describeMachines(machines, layout)}`,
    ),
});
