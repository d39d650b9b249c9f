import { defineCommand } from "../../runtime/command.js";
import { runInBackground } from "../../workflows/agent/background.js";
import { outcomeShape, renderOutcome, reportAttempt } from "../agent/outcome.js";
import { workerIdInput } from "./shape.js";

export const command = defineCommand({
  needs: "work",
  input: workerIdInput.pick({ worker_id: true }),
  positional: ["worker_id"],
  output: outcomeShape,
  run: async ({ worker_id }, context) => reportAttempt(context, await runInBackground(context, worker_id)),
  render: renderOutcome,
});
