import * as z from "zod";
import { done } from "../../core/problems.js";
import { count } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { expandPath } from "../../workflows/files.js";
import { checkBackup, checkStore } from "../../workflows/store/backups.js";

export const command = defineCommand({
  needs: "read",
  alsoNeeds: ({ file }) => (file ? ["configure"] : []),
  input: z.object({ file: z.string().min(1).optional().describe("A backup to check, in place of the store") }),
  positional: ["file"],
  output: z.object({ version: z.int(), rows: z.int() }),
  run: async ({ file }, context) =>
    done(await (file ? checkBackup(context, expandPath(file, context.cwd, context.userHome)) : checkStore(context))),
  render: ({ version, rows }) => `It is intact, with ${count(rows, "row")} in format ${version}.`,
});
