import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { listRecords } from "../../workflows/agent/records.js";
import { limitInput, whereInput } from "../agent/inputs.js";
import { renderRuns } from "../agent/shape.js";
import { describeWorker, workerShape } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({ limit: limitInput, ...whereInput.shape }),
  output: z.array(workerShape),
  async run(input, context) {
    const runs = await listRecords(context, input, "background", input.limit);
    return done(await Promise.all(runs.map((run) => describeWorker(context, run))));
  },
  render: (workers, layout) =>
    renderRuns(
      workers.map((run) => (run.label ? { ...run, task: `[${run.label}] ${run.task}` } : run)),
      layout,
    ),
});
