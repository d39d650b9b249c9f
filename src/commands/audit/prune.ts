import * as z from "zod";
import { badUsage, done } from "../../core/problems.js";
import { count } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { pruneTranscripts } from "../../workflows/agent/prune.js";
import { findScope } from "../../workflows/agent/workplace.js";
import { whereInput } from "../agent/inputs.js";

export const command = defineCommand({
  details:
    "Costs, events and approvals stay. So do the transcripts of runs that are live, that wait for approval, or whose ticket is unfinished. A pruned run cannot be resumed or undone.",
  needs: "erase",
  input: z.object({
    days: z.number().min(0).optional().describe("Only those that ended more than this many days ago"),
    keep: z.int().min(0).optional().describe("Spare this many of the newest conversations"),
    all: z.boolean().default(false).describe("All that can go"),
    ...whereInput.shape,
  }),
  output: z.object({ pruned: z.array(z.int()).describe("The runs' numbers") }),
  async run(input, context) {
    if (input.all === (input.days !== undefined || input.keep !== undefined))
      throw badUsage(
        "bad_usage",
        "Say what to prune: either --all, or --days, --keep or both.",
        "t3 audit prune --help",
      );
    return done({ pruned: await pruneTranscripts(context, await findScope(context, input), input) });
  },
  render: ({ pruned }) => `Pruned the transcripts of ${count(pruned.length, "run")}.`,
});
