import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({ line: z.string().describe("All that is before the cursor, starting with t3") }),
  positional: ["line"],
  output: z.array(z.object({ word: z.string(), about: z.string() })),
  run: async ({ line }, context) => done(await context.surfaces.complete(context, line)),
  render: (suggestions) => suggestions.map(({ word, about }) => `${word}\t${about}`).join("\n"),
});
