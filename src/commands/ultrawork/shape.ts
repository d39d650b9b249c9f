import * as z from "zod";
import type { Layout } from "../../runtime/command.js";
import type { Context } from "../../runtime/context.js";
import type { Run } from "../../store/runs.js";
import { logOf } from "../../workflows/agent/records.js";
import { whereInput } from "../agent/inputs.js";
import { readRunStanding, renderRunStanding, runStandingShape } from "../agent/standing.js";
import { idInput, lines } from "../shapes.js";

export const workerIdInput = z.object({ worker_id: idInput.describe("The run's number"), ...whereInput.shape });

export const workerShape = runStandingShape.extend({
  worker_id: z.int().describe("The same as run_id"),
  label: z.string().nullable(),
  alive: z.boolean(),
  pid: z.int(),
  log: z.string(),
});

type Worker = z.output<typeof workerShape>;

export async function describeWorker(context: Context, run: Run): Promise<Worker> {
  const standing = await readRunStanding(context, run);
  return {
    worker_id: run.id,
    label: run.options?.label ?? null,
    alive: standing.status === "running",
    pid: Number.parseInt(run.process ?? "0"),
    log: logOf(context, run.id),
    ...standing,
  };
}

export const renderWorker = (worker: Worker, layout: Layout): string =>
  renderRunStanding(worker, layout, lines(worker.summary, `Its log is ${worker.log}`));
