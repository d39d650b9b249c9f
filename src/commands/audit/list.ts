import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { listRecords } from "../../workflows/agent/records.js";
import { limitInput, whereInput } from "../agent/inputs.js";
import { describeRun, renderRuns, runShape } from "../agent/shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({ limit: limitInput, ...whereInput.shape }),
  output: z.array(runShape),
  run: async (input, context) => done((await listRecords(context, input, "all", input.limit)).map(describeRun)),
  render: renderRuns,
});
