import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { findWorker } from "../../workflows/agent/background.js";
import { logOf } from "../../workflows/agent/records.js";
import { readLogTail } from "../../workflows/services/logs.js";
import { workerIdInput } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: workerIdInput.extend({ lines: z.int().min(1).default(100).describe("How many of the last lines") }),
  positional: ["worker_id"],
  output: z.array(z.string()),
  async run(input, context) {
    const { id } = await findWorker(context, input, input.worker_id);
    return done(readLogTail(logOf(context, id), input.lines).lines);
  },
  render: (lines) => lines.join("\n") || "It has printed nothing.",
});
