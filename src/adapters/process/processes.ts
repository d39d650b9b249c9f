import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, statSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { createInterface } from "node:readline";
import type { Exit, Launch, Processes } from "../../core/ports/processes.js";
import { failed } from "../../core/problems.js";
import { identify, isAlive, processesMarked, signal } from "./identity.js";

const KEPT_CHARACTERS = 64_000;
const GRACE_MS = 2000;

/**
 * Descriptor 3 is a pipe that t3 holds open. If it closes, t3 has died, and the watcher ends the process group and
 * then whatever still carries the mark. The double fork keeps the watcher from being the program's child.
 */
const WATCHER = `( (trap '' TERM; read _ <&3; kill -TERM 0; sleep 1
  for file in $(unset T3_MARK; grep -lzx "T3_MARK=$0" /proc/[0-9]*/environ); do
    pid=\${file#/proc/}; kill -KILL "\${pid%/environ}"
  done; kill -KILL 0) >/dev/null 2>&1 & )
exec 3<&-; export T3_MARK="$0"; exec "$@"`;

const cannotStart = ({ program, cwd }: Pick<Launch, "program" | "cwd">, cause: unknown) =>
  failed("cannot_start", `Could not start ${program} in ${cwd}.`, "Check that both exist, or run t3 doctor.", cause);

/** Collects a child's output until it has ended. `sweep` ends whatever it leaves behind. */
async function collect(child: ChildProcessWithoutNullStreams, launch: Launch, keep: number, sweep?: () => void) {
  const exit: Exit = { code: 0, stdout: "", stderr: "", log: "", timedOut: false };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text: string) => {
      exit[stream] = (exit[stream] + text).slice(-keep);
      exit.log = (exit.log + text).slice(-KEPT_CHARACTERS);
    });
    if (launch.onLine) createInterface(child[stream]).on("line", (line) => launch.onLine?.(line, stream));
  }
  // A program need not read its input.
  child.stdin.on("error", () => {}).end(launch.input);

  const timers: NodeJS.Timeout[] = [];
  const stop = () => {
    if (child.pid === undefined) return;
    const group = -child.pid;
    signal(group, "SIGTERM");
    timers.push(setTimeout(() => signal(group, "SIGKILL"), GRACE_MS));
  };
  const timeOut = () => {
    exit.timedOut = true;
    stop();
  };
  if (launch.timeoutMs) timers.push(setTimeout(timeOut, launch.timeoutMs));
  launch.signal?.addEventListener("abort", stop);
  child.once("exit", (code, signalName) => {
    exit.code = code ?? 128 + (signalName ? constants.signals[signalName] : 0);
    sweep?.();
    // A daemon that got away, such as an SSH control master, may hold the pipes open for ever.
    timers.push(setTimeout(() => child.stdio.forEach((stream) => stream?.destroy()), GRACE_MS));
  });
  try {
    await once(child, "close");
  } catch (error) {
    throw cannotStart(launch, error);
  } finally {
    timers.forEach(clearTimeout);
    launch.signal?.removeEventListener("abort", stop);
  }
  launch.signal?.throwIfAborted();
  return exit;
}

let launches = 0;

export const processes: Processes = {
  async capture(launch) {
    launch.signal?.throwIfAborted();
    // In a group of its own, git finishes its write instead of leaving a lock behind when t3's group is killed.
    const child = spawn(launch.program, launch.args, { cwd: launch.cwd, env: launch.env, detached: true });
    return collect(child, launch, Infinity);
  },

  async supervise(launch) {
    launch.signal?.throwIfAborted();
    const mark = `${process.pid}-${Date.now()}-${++launches}`;
    const child = spawn("/bin/sh", ["-c", WATCHER, mark, launch.program, ...launch.args], {
      cwd: launch.cwd,
      env: launch.env,
      detached: true,
      stdio: ["pipe", "pipe", "pipe", "pipe"],
    });
    return collect(child, launch, KEPT_CHARACTERS, () => {
      if (child.pid !== undefined) signal(-child.pid, "SIGKILL");
      for (const pid of processesMarked(`T3_MARK=${mark}`)) signal(pid, "SIGKILL");
    });
  },

  async detach(launch, logFile) {
    const log = openSync(logFile, "a", 0o600);
    const { cwd, env } = launch;
    const child = spawn(launch.program, launch.args, { cwd, env, detached: true, stdio: ["ignore", log, log] });
    closeSync(log);
    child.unref();
    await once(child, "spawn").catch((error: unknown) => Promise.reject(cannotStart(launch, error)));
    return identify(child.pid ?? 0);
  },

  find: (program, env) =>
    (env.PATH ?? "")
      .split(delimiter)
      .filter((directory) => isAbsolute(directory))
      .map((directory) => join(directory, program))
      .find((path) => {
        const stats = statSync(path, { throwIfNoEntry: false });
        return stats?.isFile() && stats.mode & 0o111;
      }),

  self: () => identify(process.pid),
  isAlive,
};
