import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../../runtime/context.js";
import { replaceFile } from "../files.js";
import { storeByFile } from "../store/url-file.js";
import { workerLog } from "./control.js";

const ENV_FILE = `# The worker's environment, one NAME=value a line. No agent can read this file in a sandbox.
# GH_TOKEN=
# SLACK_BOT_TOKEN=
# SLACK_USER_TOKEN=
# ANTHROPIC_API_KEY=
`;

interface ServiceFacts {
  argv: string[];
  env: Record<string, string>;
  log: string;
  userHome: string;
  configHome: string;
}

interface ServiceFile {
  path: string;
  text: string;
  /** The commands that start it now and at every login. */
  activate: string[][];
}

/** systemd expands `%` everywhere, and `$` in a command line. */
const unitWord = (word: string) => JSON.stringify(word).replaceAll("%", "%%");

const systemd = ({ argv, env, configHome }: ServiceFacts): ServiceFile => ({
  path: join(configHome, "systemd/user/teatree-worker.service"),
  text: `[Unit]
Description=teatree worker

[Service]
ExecStart=${argv.map((word) => unitWord(word).replaceAll("$", "$$$$")).join(" ")}
${Object.entries(env)
  .map(([name, value]) => `Environment=${unitWord(`${name}=${value}`)}`)
  .join("\n")}
Restart=on-failure
RestartSec=10
# Exit code 3 means that another worker is running.
RestartPreventExitStatus=3
# Tickets' services outlive the worker, which ends its own agents.
KillMode=process

[Install]
WantedBy=default.target
`,
  activate: [
    ["systemctl", "--user", "daemon-reload"],
    ["systemctl", "--user", "enable", "--now", "teatree-worker.service"],
  ],
});

const xml = (text: string) =>
  `<string>${text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}</string>`;

function launchd({ argv, env, log, userHome }: ServiceFacts): ServiceFile {
  const path = join(userHome, "Library/LaunchAgents/teatree.worker.plist");
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${xml("teatree.worker")}
  <key>ProgramArguments</key><array>${argv.map(xml).join("")}</array>
  <key>EnvironmentVariables</key><dict>${Object.entries(env)
    .map(([name, value]) => `<key>${name}</key>${xml(value)}`)
    .join("")}</dict>
  <key>StandardOutPath</key>${xml(log)}
  <key>StandardErrorPath</key>${xml(log)}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
`;
  return { path, text, activate: [["launchctl", "load", "-w", path]] };
}

/** Writes the service's file, and an env file for its tokens unless there is one. It starts nothing. */
export function installService(context: Context, manager: "systemd" | "launchd", dryRun: boolean) {
  const { home, userHome, env, packageRoot } = context;
  const envFile = join(home, "worker.env");
  const log = workerLog(context);
  const service = { systemd, launchd }[manager]({
    argv: [process.execPath, `--env-file=${envFile}`, join(packageRoot, "bin/t3"), "worker"],
    env: { PATH: env.PATH ?? "", T3_HOME: home, ...storeByFile(context, dryRun) },
    log,
    userHome,
    configHome: env.XDG_CONFIG_HOME || join(userHome, ".config"),
  });
  if (!dryRun) {
    mkdirSync(dirname(log), { recursive: true, mode: 0o700 });
    if (!existsSync(envFile)) replaceFile(envFile, ENV_FILE);
    replaceFile(service.path, service.text, 0o644);
  }
  return { ...service, envFile };
}
