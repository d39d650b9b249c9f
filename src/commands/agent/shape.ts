import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import { clip, dollars } from "../../core/text.js";
import { isoTime } from "../../core/time.js";
import type { Layout } from "../../runtime/command.js";
import type { RunRecord } from "../../workflows/agent/records.js";
import { lines } from "../shapes.js";

export const runShape = z.object({
  run_id: z.int(),
  status: z.string().describe("running, completed, pending_approval or failed:REASON"),
  task: z.string().describe("Its start, or a ticket's phase"),
  ticket: z.string().nullable(),
  runner: z.string(),
  root: z.string().nullable(),
  permission_mode: z.string().nullable(),
  subagent: z.boolean(),
  resumed_as: z.int().nullable(),
  cost_usd: z.number(),
  started_at: z.string(),
  ended_at: z.string().nullable(),
});

type Described = z.output<typeof runShape>;

export const describeRun = (run: RunRecord): Described => ({
  run_id: run.id,
  status: run.status,
  task: run.title ?? run.phase,
  ticket: run.ticket_id ? ticketName(run.ticket_id) : null,
  runner: run.runner,
  root: run.options?.root ?? null,
  permission_mode: run.options?.mode ?? null,
  subagent: run.parent !== null,
  resumed_as: run.resumed_as,
  cost_usd: run.cost_usd,
  started_at: isoTime(run.started_at),
  ended_at: run.ended_at === null ? null : isoTime(run.ended_at),
});

const statusOf = ({ status, resumed_as }: Described, { state }: Layout) =>
  state(status) + (resumed_as ? `, resumed as ${resumed_as}` : "");

const taskOf = ({ ticket, subagent, task }: Described) =>
  ticket ? `${ticket} ${task}` : subagent ? `(subagent) ${task}` : task;

export const renderRuns = (runs: readonly Described[], layout: Layout): string =>
  runs.length === 0
    ? "No runs here."
    : layout.table(
        runs.map((run) => [
          String(run.run_id),
          statusOf(run, layout),
          layout.time(run.started_at),
          dollars(run.cost_usd),
          clip(taskOf(run), 70),
        ]),
        ["run", "status", "started", "cost", "task"],
      );

export const renderRun = (run: Described, layout: Layout): string =>
  lines(
    `${layout.strong(`Run ${run.run_id}`)} is ${statusOf(run, layout)}: ${taskOf(run)}`,
    layout.faint(
      [run.runner, run.permission_mode, run.root, layout.time(run.started_at), dollars(run.cost_usd)]
        .filter(Boolean)
        .join(", "),
    ),
  );
