import { homedir } from "node:os";
import { join } from "node:path";
import { agentEnvironment } from "../../../core/environment.js";
import type { Environment, Processes } from "../../../core/ports/processes.js";
import { cannotStart } from "../../sandbox/bubblewrap.js";
import { findAgent, said } from "../installation.js";
import { savedInFile, savedLoginIn } from "./login.js";
import { settingArguments } from "./settings.js";

const codex = { title: "Codex", command: "codex", npmPackage: "@openai/codex", oldestVersion: "0.177.4" };

/** Where Codex keeps its login and its conversations. */
export const codexHome = (userEnv: Environment): string =>
  userEnv.CODEX_HOME || join(userEnv.HOME || homedir(), ".codex");

/** Finds Codex and its saved login. Throws when it could not run confined. */
export async function inspectInstallation(userEnv: Environment, processes: Processes) {
  const env = { ...agentEnvironment(userEnv), CODEX_HOME: userEnv.CODEX_HOME };
  const { program, ask } = await findAgent(codex, env, processes);
  const [confined, status] = await Promise.all([
    // Codex brings its own bubblewrap, which the kernel may still refuse.
    ask(program, "sandbox", "--permission-profile=:read-only", "--", "/bin/sh", "-c", ":"),
    ask(program, ...settingArguments(savedInFile), "login", "status"),
  ]);
  if (confined.code !== 0) throw cannotStart(said(confined));
  return { program, savedLogin: savedLoginIn(status.log) };
}
