import * as z from "zod";
import { badUsage, done } from "../../core/problems.js";
import { count } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { moveStore } from "../../workflows/store/backups.js";

export const command = defineCommand({
  details:
    "Stop every worker first. Other users can read a command's arguments, so give a URL that has a password as env:NAME.",
  needs: "configure",
  input: z.object({
    to: z.string().min(1).describe("The URL of an empty Postgres database, or env:NAME for a variable that holds it"),
  }),
  output: z.object({ rows: z.int() }),

  async run({ to }, context) {
    const url = to.startsWith("env:") ? context.env[to.slice("env:".length)] : to;
    if (!url) throw badUsage("bad_database_url", "The variable that --to names is not set.", "Export it first.");
    return done({ rows: await moveStore(context, url) });
  },

  render: ({ rows }) =>
    `Copied ${count(rows, "row")}, and read each back.\nSet T3_DATABASE_URL to that URL wherever t3 runs. The old store is as it was.`,
});
