import * as z from "zod";
import { done } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";

export const command = defineCommand({
  details:
    "It shows the command line as you build it, then runs it and exits as that does. With --json it runs nothing, and prints the arguments.",
  needs: "read",
  input: z.object({}),
  output: z.object({ argv: z.array(z.string()).nullable().describe("Null if you left without choosing") }),
  run: async (_input, context) => done({ argv: (await context.surfaces.ui(context)) ?? null }),
  render: () => "",
  leadsTo: ({ argv }) => argv,
});
