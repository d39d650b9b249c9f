import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { tickByHand } from "../../workflows/worker/worker.js";
import { paragraphs } from "../shapes.js";

export const command = defineCommand({
  details:
    "It scans, queues what it finds and writes the statusline. The worker does what was queued, unless you give --work.",
  needs: "work",
  input: z.object({
    loop: z.array(z.string()).optional().describe("Only this loop, even if it is off"),
    work: z.boolean().default(false).describe("Then do every task that is due, until only waiting is left"),
  }),
  output: z.object({
    loops: z.array(z.object({ loop: z.string(), signals: z.int(), queued: z.int(), ok: z.boolean() })),
    statusline: z.string(),
  }),

  async run(input, context) {
    const { ticked, statusline } = await tickByHand(context, input.loop, input.work);
    const value = {
      loops: ticked.map(({ loop, signals, queued, problems }) => ({
        loop,
        signals,
        queued,
        ok: problems.length === 0,
      })),
      statusline,
    };
    const problems = ticked.flatMap((loop) => loop.problems);
    return problems.length > 0 ? { status: "failed", problems, value } : done(value);
  },

  render: ({ loops, statusline }, { table, state }) =>
    paragraphs(
      table(
        loops.map(({ loop, signals, queued, ok }) => [
          loop,
          state(ok ? "ok" : "failed"),
          String(signals),
          String(queued),
        ]),
        ["loop", "", "signals", "queued"],
      ),
      statusline.trimEnd(),
    ),
});
