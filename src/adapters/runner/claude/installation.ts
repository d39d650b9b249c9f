import * as z from "zod";
import { agentEnvironment } from "../../../core/environment.js";
import type { Environment, Exit, Processes } from "../../../core/ports/processes.js";
import { failed } from "../../../core/problems.js";
import { clip, oneLine } from "../../../core/text.js";
import { parseJson } from "../run.js";
import { type SavedLogin, withSwitches } from "./login.js";

/** Claude Code ignores settings that it does not know, so an older one could run with less confinement than asked. */
const OLDEST_VERSION = "2.1.358";
const INSTALL = "npm install -g @anthropic-ai/claude-code";

const authStatus = z.object({ authMethod: z.string() });
const savedLogins: Record<string, SavedLogin> = { "claude.ai": "subscription", api_key: "api_key" };

type Ask = (program: string, ...args: string[]) => Promise<Exit>;

const said = (exit: Exit) => clip(oneLine(exit.log), 300);

async function checkVersion(program: string, ask: Ask): Promise<void> {
  const exit = await ask(program, "--version");
  const version = /^\d+\.\d+\.\d+/.exec(exit.stdout)?.[0];
  if (!version) throw failed("agent_missing", `${program} does not run: ${said(exit)}`, `Run ${INSTALL}.`);
  if (version.localeCompare(OLDEST_VERSION, "en", { numeric: true }) < 0) {
    const message = `Claude Code is version ${version}, and t3 needs ${OLDEST_VERSION} or later.`;
    throw failed("agent_outdated", message, "Run claude update.");
  }
}

/** macOS has its sandbox built in. On Linux, having bubblewrap does not mean that the kernel lets it start. */
async function checkSandbox(find: (program: string) => string | undefined, ask: Ask): Promise<void> {
  if (process.platform !== "linux") return;
  const bwrap = find("bwrap");
  if (!bwrap || !find("socat")) {
    throw failed(
      "sandbox_unavailable",
      `Claude Code's sandbox needs ${bwrap ? "socat" : "bubblewrap"}, which is not installed.`,
      "Run sudo apt install bubblewrap socat, or the same with your system's package manager.",
    );
  }
  const exit = await ask(bwrap, "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "/bin/sh", "-c", ":");
  if (exit.code !== 0) {
    throw failed(
      "sandbox_unavailable",
      `Claude Code's sandbox cannot start here: ${said(exit)}`,
      "Let bubblewrap create user namespaces. On Ubuntu that takes an AppArmor profile for bwrap.",
    );
  }
}

/** Asked with no login variable and no settings, just as a run is started, so that only a saved login can answer. */
async function readSavedLogin(program: string, ask: Ask): Promise<SavedLogin> {
  const exit = await ask(program, "--setting-sources=", "auth", "status", "--json");
  const status = authStatus.safeParse(parseJson(exit.stdout));
  if (status.success) return savedLogins[status.data.authMethod];
  throw failed("agent_failed", `Claude Code could not tell who is logged in: ${said(exit)}`, "Run claude doctor.");
}

/** Finds Claude Code and its saved login. Throws when it could not run confined. */
export async function inspectInstallation(userEnv: Environment, processes: Processes) {
  const find = (name: string) => processes.find(name, userEnv);
  const program = find("claude");
  if (!program) {
    throw failed("agent_missing", "Claude Code is not installed.", `Run ${INSTALL}, or choose another with --agent.`);
  }
  const env = withSwitches(agentEnvironment(userEnv), userEnv);
  const ask: Ask = (program, ...args) => processes.capture({ program, args, cwd: "/", env, timeoutMs: 30_000 });
  await checkVersion(program, ask);
  await checkSandbox(find, ask);
  return { program, savedLogin: await readSavedLogin(program, ask) };
}
