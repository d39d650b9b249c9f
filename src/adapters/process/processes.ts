import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, closeSync, constants, openSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { newMark } from "../../core/environment.js";
import type { Launch, Processes } from "../../core/ports/processes.js";
import { failed } from "../../core/problems.js";
import { collect, exitCodeOf, KEPT_CHARACTERS } from "./collect.js";
import { groupOf, identify, isAlive, processesMarked, signal } from "./identity.js";
import { openOutputPipes } from "./pipes.js";

/**
 * Descriptor 3 is a pipe that t3 holds open. If it closes, t3 has died, and the watcher ends the process group and
 * then whatever still carries the mark, `$1`. The double fork keeps the watcher from being the program's child.
 */
const WATCHER = `( (trap '' TERM; PATH=/usr/bin:/bin:$PATH; read _ <&3; kill -TERM 0; sleep 1
  for file in $(grep -lzx "$1" /proc/[0-9]*/environ); do
    pid=\${file#/proc/}; kill -KILL "\${pid%/environ}"
  done; kill -KILL 0) >/dev/null 2>&1 & )
exec 3<&-; export "$1"; shift; exec "$@"`;

const STOP_GRACE_MS = 5000;
const STOP_POLL_MS = 20;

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
    return collect(child, child, launch, Infinity);
  },

  async supervise(launch) {
    launch.signal?.throwIfAborted();
    const { program, args, cwd, env } = launch;
    const mark = `${newMark()}=1`;
    const pipes = process.platform === "linux" ? await openOutputPipes() : undefined;
    const child = await start(
      launch,
      () =>
        spawn("/bin/sh", ["-c", WATCHER, "t3", mark, program, ...args], {
          cwd,
          env,
          detached: true,
          stdio: ["pipe", ...(pipes?.writers ?? (["pipe", "pipe"] as const)), "pipe"],
        }) as ChildProcessWithoutNullStreams,
    ).finally(() => pipes?.release());
    return collect(child, pipes?.readers ?? child, launch, KEPT_CHARACTERS, () => {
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

  async stopTree(identity, mark) {
    const leader = identity && isAlive(identity) ? [Number.parseInt(identity)] : [];
    // The caller may be part of the tree: an idle timer stops the stack that it belongs to.
    const others = (pids: number[]) => pids.filter((pid) => pid !== process.pid);
    const groups = others(leader).map((pid) => -pid);
    const survivors = () => others([...processesMarked(`${mark}=1`), ...(identity && isAlive(identity) ? leader : [])]);
    for (const name of ["SIGTERM", "SIGKILL"] as const) {
      // Each is told once: many programs, t3 among them, take a second SIGTERM as an order to die at once.
      const strays = survivors().filter((pid) => !groups.includes(-pid) && !groups.includes(-groupOf(pid)));
      for (const pid of [...groups, ...strays]) signal(pid, name);
      for (let waited = 0; waited < STOP_GRACE_MS && survivors().length > 0; waited += STOP_POLL_MS) {
        await sleep(STOP_POLL_MS);
        if (name === "SIGKILL") for (const pid of survivors()) signal(pid, name);
      }
    }
    return survivors().length === 0;
  },

  async attach(launch) {
    const { program, args, cwd, env } = launch;
    const mark = newMark();
    const child = await start(launch, () =>
      spawn(program, args, { cwd, env: { ...env, [mark]: "1" }, stdio: "inherit" }),
    );
    // Ctrl-C reaches the program from the terminal, and a shell or debugger may well want to carry on after it.
    const keepWaiting = () => {};
    const passOn = () => child.kill();
    process.on("SIGINT", keepWaiting).on("SIGTERM", passOn);
    await once(child, "exit");
    process.off("SIGINT", keepWaiting).off("SIGTERM", passOn);
    killMarked(`${mark}=1`);
    return exitCodeOf(child);
  },

  find: (program, env) =>
    (env.PATH ?? "")
      .split(delimiter)
      .filter((directory) => isAbsolute(directory))
      .map((directory) => join(directory, program))
      .find(isProgram),

  self: () => identify(process.pid),
  isAlive,
  interrupt(identity) {
    if (isAlive(identity)) signal(Number.parseInt(identity), "SIGTERM");
  },
};
