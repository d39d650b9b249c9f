import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { findWorker } from "../../workflows/agent/background.js";
import { describeWorker, renderWorker, workerIdInput, workerShape } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: workerIdInput,
  positional: ["worker_id"],
  output: workerShape,
  run: async (input, context) => done(await describeWorker(context, await findWorker(context, input, input.worker_id))),
  render: renderWorker,
});
