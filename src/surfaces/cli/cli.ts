import { registry } from "../../commands/registry.js";
import { readVersion } from "../version.js";
import type { Host } from "./host.js";
import { fullHelp, mainHelp, nounHelp } from "./overview.js";
import { type Route, route } from "./route.js";

/** The answer to `--help` or `--version`, or to a command line that names no command yet. */
async function plainAnswer(
  { packageRoot }: Host,
  { name, rest, help, version, json }: Route,
): Promise<string | undefined> {
  if (version) return json ? JSON.stringify({ version: readVersion(packageRoot) }) : readVersion(packageRoot);
  const entry = registry.get(name);
  if (entry)
    return help ? (await import("./command-help.js")).commandHelp(name, entry.summary, await entry.load()) : undefined;
  if (help && rest.join(" ") === "--all") return fullHelp();
  if (rest.length > 0 || (json && !help)) return undefined;
  return name ? nounHelp(name) : mainHelp();
}

/** Gives the exit code. Help loads nothing but the registry's names, which keeps it quick. */
export async function runCli(host: Host): Promise<number> {
  const routed = route(host.argv);
  const answer = await plainAnswer(host, routed);
  if (answer === undefined) return (await import("./run.js")).runCommand(host, routed);
  host.stdout.write(`${answer}\n`);
  return 0;
}
