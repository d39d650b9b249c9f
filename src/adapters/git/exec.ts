import { agentEnvironment, pickVariables } from "../../core/environment.js";
import type { Remote } from "../../core/ports/git.js";
import type { Environment, Exit, Processes } from "../../core/ports/processes.js";
import { asFullDisk, failed } from "../../core/problems.js";
import { withoutCredential } from "../../core/remotes.js";
import { tail } from "../../core/text.js";

const NETWORK_TIMEOUT_MS = 15 * 60_000;

/** What git needs to know who the user is, to sign, and to reach a remote. `GIT_DIR` and its kin are left out. */
const gitVariables =
  /^(GIT_(AUTHOR_|COMMITTER_|CONFIG_|SSH|SSL_|EXEC_PATH)\w*|EMAIL|SSH_AUTH_SOCK|GPG_TTY|GNUPGHOME|XDG_RUNTIME_DIR|DBUS_\w+|DISPLAY)$/;

/**
 * Hooks, file monitors and a nested repository's filters are programs that an agent could have written.
 * Housekeeping would outlive the call.
 */
const safeConfig = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "submodule.recurse=false",
  "gc.auto=0",
  "maintenance.auto=false",
];

export interface Call {
  input?: string;
  env?: Environment;
  /** The call talks to this remote. */
  remote?: Remote | undefined;
}

export interface GitCaller {
  /** Resolves on any exit code. */
  attempt(args: readonly string[], call?: Call): Promise<Exit>;
  /** The output of a call that must succeed, without its final line feed. */
  must(args: readonly string[], call?: Call): Promise<string>;
  /** The output, or undefined when git says no. */
  ask(args: readonly string[]): Promise<string | undefined>;
}

/** The empty helper comes first, or the user's own helpers would be told to store the token. */
const credentialConfig = ({ origin }: NonNullable<Remote["credential"]>) => [
  "credential.helper=",
  `credential.${origin}.helper=!f() { printf 'username=x-access-token\\npassword=%s\\n' "$T3_GIT_TOKEN"; }; f`,
];

export function gitFailure(args: readonly string[], cwd: string, exit: Exit, remote?: Remote) {
  const said = tail(exit.timedOut ? "it timed out" : exit.log.trim().replace(/\S+:\/\/\S+/g, withoutCredential), 1500);
  const next = remote
    ? `Check the network and your access with git ls-remote ${remote.name}, then run the command again.`
    : "Put that right, then run the command again.";
  const verb = args.find((word) => /^[a-z][a-z-]*$/.test(word));
  const message = `git ${verb} failed in ${cwd}: ${said}`;
  return remote
    ? failed("git_remote_failed", message, next)
    : (asFullDisk(message) ?? failed("git_failed", message, next));
}

export function createCaller(
  processes: Processes,
  userEnv: Environment,
  signal: AbortSignal,
  cwd: string,
  prefix: readonly string[] = [],
): GitCaller {
  const env = {
    ...agentEnvironment(userEnv),
    ...pickVariables(userEnv, (name) => gitVariables.test(name)),
    LC_ALL: "C",
    GIT_TERMINAL_PROMPT: "0",
    // A review or a scan must see the objects that a push would send, not their local stand-ins.
    GIT_NO_REPLACE_OBJECTS: "1",
  };

  function attempt(args: readonly string[], { input, remote, env: extra }: Call = {}) {
    const config = [
      ...safeConfig,
      "core.quotePath=false",
      ...(remote?.credential ? credentialConfig(remote.credential) : []),
    ];
    return processes.capture({
      program: "git",
      args: [...config.flatMap((entry) => ["-c", entry]), ...prefix, ...args],
      cwd,
      env: { ...env, ...extra, T3_GIT_TOKEN: remote?.credential?.token },
      input,
      // Local calls are short, and are left to finish so that Ctrl-C never leaves one half done.
      ...(remote && { signal, timeoutMs: NETWORK_TIMEOUT_MS }),
    });
  }

  return {
    attempt,
    async must(args, call) {
      const exit = await attempt(args, call);
      if (exit.code !== 0) throw gitFailure(args, cwd, exit, call?.remote);
      return exit.stdout.replace(/\n$/, "");
    },
    async ask(args) {
      const exit = await attempt(args);
      return exit.code === 0 ? exit.stdout.replace(/\n$/, "") : undefined;
    },
  };
}

export const records = (output: string, separator = "\0"): string[] => output.split(separator).filter(Boolean);
