import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { accessSync, closeSync, constants, openSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Launch, Processes } from "../../core/ports/processes.js";
import { failed } from "../../core/problems.js";
import { collect, KEPT_CHARACTERS } from "./collect.js";
import { identify, isAlive, processesMarked, signal } from "./identity.js";

/**
 * Descriptor 3 is a pipe that t3 holds open. If it closes, t3 has died, and the watcher ends the process group and
 * then whatever still carries the mark, `$1`. The double fork keeps the watcher from being the program's child.
 */
const WATCHER = `( (trap '' TERM; PATH=/usr/bin:/bin:$PATH; read _ <&3; kill -TERM 0; sleep 1
  for file in $(grep -lzx "$1" /proc/[0-9]*/environ); do
    pid=\${file#/proc/}; kill -KILL "\${pid%/environ}"
  done; kill -KILL 0) >/dev/null 2>&1 & )
exec 3<&-; export "$1"; shift; exec "$@"`;

/** Spawning fails by throwing for some causes and by an event for others. */
async function start<T extends ChildProcess>(
  { program, cwd }: Pick<Launch, "program" | "cwd">,
  spawnChild: () => T,
): Promise<T & { pid: number }> {
  try {
    const child = spawnChild();
    if (child.pid === undefined) await once(child, "spawn");
    return child as T & { pid: number };
  } catch (error) {
    const message = `Could not start ${program} in ${cwd}.`;
    throw failed("cannot_start", message, "Check that both exist, or run t3 doctor.", error);
  }
}

/** A process may fork between being found and being killed, so look again until nothing new turns up. */
function killMarked(mark: string, killed = new Set<number>()): void {
  const found = processesMarked(mark).filter((pid) => !killed.has(pid));
  for (const pid of found) signal(pid, "SIGKILL");
  if (found.length > 0) killMarked(mark, new Set([...killed, ...found]));
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export const processes: Processes = {
  async capture(launch) {
    launch.signal?.throwIfAborted();
    const { program, args, cwd, env } = launch;
    // In a group of its own, git finishes its write instead of leaving a lock behind when t3's group is killed.
    const child = await start(launch, () => spawn(program, args, { cwd, env, detached: true }));
    return collect(child, launch, Infinity);
  },

  async supervise(launch) {
    launch.signal?.throwIfAborted();
    const { program, args, cwd, env } = launch;
    // The mark is in the variable's name, so that a t3 run by t3 adds its own without replacing it.
    const mark = `T3_MARK_${randomBytes(8).toString("hex")}=1`;
    const child = await start(launch, () =>
      spawn("/bin/sh", ["-c", WATCHER, "t3", mark, program, ...args], {
        cwd,
        env,
        detached: true,
        stdio: ["pipe", "pipe", "pipe", "pipe"],
      }),
    );
    return collect(child, launch, KEPT_CHARACTERS, () => {
      killMarked(mark);
      signal(-child.pid, "SIGKILL");
    });
  },

  async detach(launch, logFile) {
    const { program, args, cwd, env } = launch;
    const log = openSync(logFile, "a", 0o600);
    const spawnChild = () => spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", log, log] });
    const child = await start(launch, spawnChild).finally(() => closeSync(log));
    child.unref();
    return identify(child.pid);
  },

  find: (program, env) =>
    (env.PATH ?? "")
      .split(delimiter)
      .filter((directory) => isAbsolute(directory))
      .map((directory) => join(directory, program))
      .find(isProgram),

  self: () => identify(process.pid),
  isAlive,
};
