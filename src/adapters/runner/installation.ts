import type { Environment, Exit, Processes } from "../../core/ports/processes.js";
import { failed } from "../../core/problems.js";
import { clip, oneLine } from "../../core/text.js";

export interface AgentProgram {
  title: string;
  command: string;
  npmPackage: string;
  /** An older one may ignore settings that it does not know, and run with less confinement than asked. */
  oldestVersion: string;
}

/** What the agent's own login command has saved, if anything. */
export type SavedLogin = "subscription" | "api_key" | undefined;

export type Ask = (program: string, ...args: string[]) => Promise<Exit>;

export const said = (exit: Exit): string => clip(oneLine(exit.log), 300);

/** Finds an agent's program on the PATH in `env`, and gives a way to ask it things. Throws if it will not do. */
export async function findAgent(agent: AgentProgram, env: Environment, processes: Processes) {
  const { title, command, oldestVersion } = agent;
  const install = `npm install -g ${agent.npmPackage}`;
  const program = processes.find(command, env);
  if (!program) {
    throw failed("agent_missing", `${title} is not installed.`, `Run ${install}, or choose another with --agent.`);
  }
  const ask: Ask = (program, ...args) => processes.capture({ program, args, cwd: "/", env, timeoutMs: 30_000 });
  const exit = await ask(program, "--version");
  const version = /\d+\.\d+\.\d+/.exec(exit.stdout)?.[0];
  if (!version) throw failed("agent_missing", `${program} does not run: ${said(exit)}`, `Run ${install}.`);
  if (version.localeCompare(oldestVersion, "en", { numeric: true }) < 0) {
    const message = `${title} is version ${version}, and t3 needs ${oldestVersion} or later.`;
    throw failed("agent_outdated", message, `Run ${command} update.`);
  }
  return { program, ask };
}
