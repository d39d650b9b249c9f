import { existsSync } from "node:fs";
import * as z from "zod";
import { badUsage, done } from "../../core/problems.js";
import { count } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { backupFile } from "../../store/backup.js";
import { expandPath } from "../../workflows/files.js";
import { backUpStore } from "../../workflows/store/backups.js";

export const command = defineCommand({
  details: "The copy is of one moment, even while workers run. It is a SQLite file, whichever kind of store it is of.",
  // It holds every overlay's transcripts, and can be written where an agent could read it.
  needs: "configure",
  input: z.object({ file: z.string().min(1).optional().describe("A new file. By default, one in T3_HOME/backups") }),
  positional: ["file"],
  output: z.object({ file: z.string(), rows: z.int() }),

  async run(input, context) {
    const file = input.file
      ? expandPath(input.file, context.cwd, context.userHome)
      : backupFile(context.home, "manual");
    if (existsSync(file)) throw badUsage("file_exists", `${file} exists already.`, "Name a new file.");
    return done({ file, rows: await backUpStore(context, file) });
  },

  render: ({ file, rows }) => `Wrote ${count(rows, "row")} to ${file}, and read each back.`,
});
