import { writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { shellProfiles } from "../../../core/environment.js";
import type { Environment } from "../../../core/ports/processes.js";
import type { RunRequest } from "../../../core/ports/runner.js";
import { loopbackPorts } from "../../../core/registries.js";
import { npmMirrorFile } from "../run.js";
import { secretVariables } from "./login.js";
import { portTunnels } from "./ports.js";

const tools = { read: "Read,Glob,Grep", write: "Read,Glob,Grep,Edit,Write,Bash" };

const SANDBOX_NOTE =
  "Your shell runs in a sandbox that cannot be left, where git's metadata is read-only. Untracked dotfiles such as " +
  ".bashrc and .mcp.json that show there as devices belong to the sandbox: leave them alone, and do not ignore them.";

/** Rules are gitignore patterns, in which `//` starts an absolute path. */
const rule = (tool: string) => (path: string) => `${tool}(/${path.replace(/[\\*?[\]()]/g, "\\$&")})`;

/** Corrections to what the sandbox allows by default in the user's home. */
function homeRules(env: Environment) {
  const home = env.HOME || homedir();
  const inHome = (path: string) => join(home, path);
  // It holds the login, the user's shell aliases and the transcripts of other work, and may hold the program.
  const config = env.CLAUDE_CONFIG_DIR || inHome(".claude");
  return {
    denyRead: [config, ...[".claude.json", ".claude.json.backup"].map(inHome), ...shellProfiles(home)],
    allowRead: [join(config, "local")],
    denyWrite: [inHome(".npm/_logs")],
  };
}

/** Permission rules bind the file tools, which run inside Claude Code. The sandbox binds the shell. */
function settingsFor(request: RunRequest, env: Environment, cache: string, prelude: string) {
  const { hiddenPaths, readOnlyPaths, allowedHosts, reaches = [] } = request;
  const unwritable = [...hiddenPaths, ...readOnlyPaths];
  const home = homeRules(env);
  return {
    // The shell is allowed here and not by a flag, so that it is refused if these settings are ever ignored.
    permissions: { allow: ["Bash"], deny: [...hiddenPaths.map(rule("Read")), ...unwritable.map(rule("Edit"))] },
    sandbox: {
      enabled: true,
      failIfUnavailable: true,
      allowUnsandboxedCommands: false,
      network: {
        allowedDomains: [...allowedHosts, ...reaches.map((port) => `127.0.0.1:${port}`)],
        strictAllowlist: true,
      },
      filesystem: {
        denyRead: [...hiddenPaths, ...home.denyRead],
        allowRead: home.allowRead,
        denyWrite: [...unwritable, ...home.denyWrite, prelude],
        allowWrite: [cache],
      },
      credentials: { envVars: secretVariables.map((name) => ({ name, mode: "deny" })) },
    },
  };
}

/** The arguments and environment that confine a run. `folder` is the run's private temporary folder. */
export async function confine(request: RunRequest, env: Environment, folder: string) {
  const cache = join(folder, "cache");
  const prelude = join(folder, "prelude.sh");
  const ports = [...new Set([...(request.reaches ?? []), ...loopbackPorts(request.allowedHosts)])];
  await writeFile(prelude, process.platform === "linux" && ports.length > 0 ? portTunnels(ports) : "");
  return {
    args: [
      // No settings file is read, and the file tools stay inside the working directory.
      "--restricted",
      // No hook, plugin, skill, memory or MCP server loads.
      "--safe-mode",
      "--strict-mcp-config",
      "--disable-slash-commands",
      `--tools=${tools[request.access]}`,
      `--permission-mode=${request.access === "write" ? "acceptEdits" : "dontAsk"}`,
      "--permission-prompts=none",
      `--settings=${JSON.stringify(settingsFor(request, env, cache, prelude))}`,
      ...(request.access === "write" ? [`--append-system-prompt=${SANDBOX_NOTE}`] : []),
    ],
    env: {
      ...env,
      // The shell may write to Claude Code's temporary folder, which all of the user's sessions share by default.
      CLAUDE_CODE_TMPDIR: folder,
      // Runs inside the sandbox before each command.
      CLAUDE_ENV_FILE: prelude,
      // Placeholders appear wherever a command starts, so each starts at the top.
      CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1",
      npm_config_userconfig: await npmMirrorFile(request, folder),
      // These two tools fail when their cache in the home folder is read-only.
      npm_config_cache: join(cache, "npm"),
      GOCACHE: join(cache, "go"),
    },
  };
}
