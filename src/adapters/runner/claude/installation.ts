import * as z from "zod";
import { agentEnvironment } from "../../../core/environment.js";
import { jsonOrText } from "../../../core/json.js";
import type { Environment, Processes } from "../../../core/ports/processes.js";
import { failed } from "../../../core/problems.js";
import { type Ask, findAgent, said, type SavedLogin } from "../installation.js";
import { withSwitches } from "./login.js";

const claudeCode = {
  title: "Claude Code",
  command: "claude",
  npmPackage: "@anthropic-ai/claude-code",
  oldestVersion: "2.1.358",
};

const authStatus = z.object({ authMethod: z.string() });
const savedLogins: Record<string, SavedLogin> = { "claude.ai": "subscription", api_key: "api_key" };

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
  const status = authStatus.safeParse(jsonOrText(exit.stdout));
  if (status.success) return savedLogins[status.data.authMethod];
  throw failed("agent_failed", `Claude Code could not tell who is logged in: ${said(exit)}`, "Run claude doctor.");
}

/** Finds Claude Code and its saved login. Throws when it could not run confined. */
export async function inspectInstallation(userEnv: Environment, processes: Processes) {
  const { program, ask } = await findAgent(claudeCode, withSwitches(agentEnvironment(userEnv), userEnv), processes);
  await checkSandbox((name) => processes.find(name, userEnv), ask);
  return { program, savedLogin: await readSavedLogin(program, ask) };
}
