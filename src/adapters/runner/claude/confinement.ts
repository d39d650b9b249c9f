import { lstat, readdir, rm, rmdir } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Environment } from "../../../core/ports/processes.js";
import type { RunRequest } from "../../../core/ports/runner.js";
import { secretVariables } from "./login.js";

const tools = { read: "Read,Glob,Grep", write: "Read,Glob,Grep,Edit,Write,Bash" };

const SANDBOX_NOTE =
  "Your shell runs in a sandbox that cannot be left, where git's metadata is read-only. Untracked dotfiles such as " +
  ".bashrc and .mcp.json that show there as devices belong to the sandbox: leave them alone, and do not ignore them.";

/** Rules are gitignore patterns, in which `//` starts an absolute path. */
const rule = (tool: string) => (path: string) => `${tool}(/${path.replace(/[\\*?[\]()]/g, "\\$&")})`;

/** Claude Code's own files hold its login, and the transcripts of the user's other work. */
function ownFiles(env: Environment) {
  const home = env.HOME || homedir();
  const config = env.CLAUDE_CONFIG_DIR || join(home, ".claude");
  return {
    hidden: [config, join(home, ".claude.json"), join(home, ".claude.json.backup")],
    neededByShell: [join(config, "shell-snapshots"), join(config, "local")],
  };
}

/** Permission rules bind the file tools, which run inside Claude Code. The sandbox binds the shell. */
function settingsFor({ hiddenPaths, readOnlyPaths, allowedHosts }: RunRequest, env: Environment, cache: string) {
  const unwritable = [...hiddenPaths, ...readOnlyPaths];
  const own = ownFiles(env);
  return {
    permissions: { deny: [...hiddenPaths.map(rule("Read")), ...unwritable.map(rule("Edit"))] },
    sandbox: {
      enabled: true,
      failIfUnavailable: true,
      allowUnsandboxedCommands: false,
      autoAllowBashIfSandboxed: true,
      network: { allowedDomains: allowedHosts, strictAllowlist: true },
      filesystem: {
        denyRead: [...hiddenPaths, ...own.hidden],
        allowRead: own.neededByShell,
        denyWrite: unwritable,
        allowWrite: [cache],
      },
      credentials: { envVars: secretVariables.map((name) => ({ name, mode: "deny" })) },
    },
  };
}

/** The arguments and environment that confine a run. `folder` is the run's private temporary folder. */
export function confine(request: RunRequest, env: Environment, folder: string) {
  const cache = join(folder, "cache");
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
      `--settings=${JSON.stringify(settingsFor(request, env, cache))}`,
      ...(request.access === "write" ? [`--append-system-prompt=${SANDBOX_NOTE}`] : []),
    ],
    env: {
      ...env,
      // The shell may write to Claude Code's temporary folder, which all of the user's sessions share by default.
      CLAUDE_CODE_TMPDIR: folder,
      // These two tools fail when their cache in the home folder is read-only.
      npm_config_cache: join(cache, "npm"),
      GOCACHE: join(cache, "go"),
    },
  };
}

const ignore = () => undefined;

/**
 * To keep a file such as `.bashrc` from being created, the sandbox mounts over an empty, read-only one, which stays
 * if Claude Code is killed. Git never checks out a read-only file, so none of these is the project's.
 */
export async function removePlaceholders(cwd: string): Promise<void> {
  const own = join(cwd, ".claude");
  const dotfiles = (await readdir(cwd)).filter((name) => name.startsWith(".")).map((name) => join(cwd, name));
  // A link could lead out of the worktree.
  const hasOwn = (await lstat(own).catch(ignore))?.isDirectory();
  const inOwn = hasOwn ? (await readdir(own)).map((name) => join(own, name)) : [];
  for (const path of [...dotfiles, ...inOwn]) {
    const stats = await lstat(path);
    if (stats.isFile() && stats.size === 0 && (stats.mode & 0o222) === 0) await rm(path);
  }
  // Only an empty folder can be removed this way.
  if (hasOwn) for (const path of [join(own, ".cc-writes"), own]) await rmdir(path).catch(ignore);
}
