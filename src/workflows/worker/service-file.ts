import { join } from "node:path";

export interface ServiceFacts {
  argv: string[];
  env: Record<string, string>;
  log: string;
  userHome: string;
  configHome: string;
}

export interface ServiceFile {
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

export const serviceFiles = { systemd, launchd };
