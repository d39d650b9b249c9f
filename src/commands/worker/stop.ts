import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { stopWorker } from "../../workflows/worker/control.js";

export const command = defineCommand({
  details: "Its agents are stopped, and their steps go back in the queue.",
  needs: "steer",
  input: z.object({}),
  output: z.object({ pid: z.int().nullable() }),
  run: async (_input, context) => done({ pid: (await stopWorker(context)) ?? null }),
  render: ({ pid }) => (pid ? `Stopped the worker, process ${pid}.` : "No worker was running."),
});
