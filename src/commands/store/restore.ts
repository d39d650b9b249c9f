import * as z from "zod";
import { done } from "../../core/problems.js";
import { count } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { expandPath } from "../../workflows/files.js";
import { restoreStore } from "../../workflows/store/backups.js";

export const command = defineCommand({
  details: "Stop every worker first. What the store holds now is backed up before it is replaced.",
  needs: "configure",
  input: z.object({ file: z.string().min(1).describe("A file that t3 store backup wrote") }),
  positional: ["file"],
  output: z.object({ rows: z.int(), kept: z.string().describe("The file with what the store held before") }),
  run: async ({ file }, context) => done(await restoreStore(context, expandPath(file, context.cwd, context.userHome))),
  render: ({ rows, kept }) => `Restored ${count(rows, "row")}. What the store held before is in ${kept}.`,
});
