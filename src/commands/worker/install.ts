import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { done } from "../../core/problems.js";
import { shellWord } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { replaceFile } from "../../workflows/files.js";
import { workerLog } from "../../workflows/worker/control.js";
import { serviceFiles } from "../../workflows/worker/service-file.js";
import { lines } from "../shapes.js";

const ENV_FILE = `# The worker's environment, one NAME=value a line. No agent can read this file in a sandbox.
# GH_TOKEN=
# ANTHROPIC_API_KEY=
`;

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
    const { home, userHome, env, packageRoot } = context;
    const env_file = join(home, "worker.env");
    const { path, text, activate } = serviceFiles[manager]({
      argv: [process.execPath, `--env-file=${env_file}`, join(packageRoot, "bin/t3"), "worker"],
      env: { PATH: env.PATH ?? "", T3_HOME: home },
      log: workerLog(context),
      userHome,
      configHome: env.XDG_CONFIG_HOME || join(userHome, ".config"),
    });
    if (!dry_run) {
      mkdirSync(dirname(workerLog(context)), { recursive: true, mode: 0o700 });
      if (!existsSync(env_file)) replaceFile(env_file, ENV_FILE);
      replaceFile(path, text, 0o644);
    }
    return done({
      path,
      text,
      env_file,
      activate: activate.map((words) => words.map(shellWord).join(" ")),
      written: !dry_run,
    });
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
