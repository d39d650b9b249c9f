import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { startWorker } from "../../workflows/worker/control.js";

export const command = defineCommand({
  details: "Unlike t3 worker ensure, it is content if a worker is running already, which suits a login profile.",
  needs: "work",
  input: z.object({}),
  output: z.object({ pid: z.int(), started: z.boolean() }),
  run: async (_input, context) => done(await startWorker(context)),
  render: ({ pid, started }) => `The loops ${started ? "have started" : "are already running"}, in process ${pid}.`,
});
