import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { startWorker, workerLog } from "../../workflows/worker/control.js";
import { workerRunning } from "../../workflows/worker/state.js";

export const command = defineCommand({
  details:
    "It gets this shell's environment, tokens included. It refuses, and says why, when one is running or the kill switch is off.",
  needs: "work",
  input: z.object({}),
  output: z.object({ pid: z.int(), log: z.string() }),
  async run(_input, context) {
    const { pid, started } = await startWorker(context);
    if (started) return done({ pid, log: workerLog(context) });
    throw workerRunning(pid);
  },
  render: ({ pid, log }) => `The worker is running as process ${pid}, and writes to ${log}`,
});
