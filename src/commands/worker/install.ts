import * as z from "zod";
import { done } from "../../core/problems.js";
import { shellWord } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { installService } from "../../workflows/worker/service-file.js";
import { lines } from "../shapes.js";

export const command = defineCommand({
  details:
    "It writes the file, and prints the command that turns it on. No token is copied: put those in the env file that it names.",
  needs: "configure",
  input: z.object({
    manager: z.enum(["systemd", "launchd"]).optional().describe("By default this system's"),
    dry_run: z.boolean().default(false).describe("Print the file, and write nothing"),
  }),
  output: z.object({
    path: z.string(),
    text: z.string(),
    env_file: z.string(),
    activate: z.array(z.string()),
    written: z.boolean(),
  }),

  async run({ manager = process.platform === "darwin" ? "launchd" : "systemd", dry_run }, context) {
    const { path, text, envFile, activate } = installService(context, manager, dry_run);
    const commands = activate.map((words) => words.map(shellWord).join(" "));
    return done({ path, text, env_file: envFile, activate: commands, written: !dry_run });
  },

  render: ({ path, text, env_file, activate, written }) =>
    written
      ? lines(
          `Wrote ${path}`,
          `Put any tokens that the worker needs in ${env_file}, then run:`,
          ...activate.map((line) => `  ${line}`),
        )
      : text.trimEnd(),
});
