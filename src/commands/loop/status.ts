import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { statuslineFile, writeStatusline } from "../../workflows/worker/statusline.js";

export const command = defineCommand({
  details: "It brings the file up to date first. bin/t3-statusline prints the same file without starting Node.",
  needs: "read",
  input: z.object({}),
  output: z.object({ statusline: z.string(), file: z.string() }),
  run: async (_input, context) => done({ statusline: await writeStatusline(context), file: statuslineFile(context) }),
  render: ({ statusline }) => statusline.trimEnd(),
});
