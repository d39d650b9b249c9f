import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { exportedLine, exportRuns } from "../../workflows/agent/transfer.js";
import { toJsonLines } from "../../workflows/json-lines.js";
import { idInput } from "../shapes.js";
import { whereInput } from "./inputs.js";

export const command = defineCommand({
  details: "The lines hold all that the agent read and wrote. t3 agent import and the replay provider read them.",
  needs: "read",
  input: z.object({
    run_id: idInput.optional().describe("One run; by default all that are here"),
    ...whereInput.shape,
  }),
  positional: ["run_id"],
  output: z.array(exportedLine),
  run: async (input, context) => done(await exportRuns(context, input, input.run_id)),
  escapesItself: true,
  render: toJsonLines,
});
