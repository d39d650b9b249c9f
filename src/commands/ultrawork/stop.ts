import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { findWorker, stopWorker } from "../../workflows/agent/background.js";
import { describeWorker, renderWorker, workerIdInput, workerShape } from "./shape.js";

export const command = defineCommand({
  details: "It sends SIGTERM, and SIGKILL five seconds later. t3 agent resume goes on from there.",
  needs: "erase",
  input: workerIdInput,
  positional: ["worker_id"],
  output: workerShape,
  async run(input, context) {
    const run = await stopWorker(context, await findWorker(context, input, input.worker_id));
    return done(await describeWorker(context, run));
  },
  render: renderWorker,
});
