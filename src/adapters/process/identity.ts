import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

/** Undefined once the process has gone, or when it belongs to someone else. */
function readProc(pid: number, file: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return undefined;
  }
}

/** The fields after the program's name, which is in brackets and may itself hold spaces and brackets. */
const statusOf = (pid: number) => readProc(pid, "stat")?.split(") ").at(-1)?.split(" ");

/** Only Linux can tell. */
export const groupOf = (pid: number): number => Number(statusOf(pid)?.[2]);

function startTime(pid: number): string | undefined {
  if (process.platform !== "linux") {
    const options = { encoding: "utf8", env: { TZ: "UTC" } } as const;
    return spawnSync("/bin/ps", ["-o", "lstart=", "-p", String(pid)], options).stdout.trim() || undefined;
  }
  const fields = statusOf(pid);
  return fields?.[0] === "Z" ? undefined : fields?.[19];
}

/** A process id with its start time, since ids alone are reused. */
export const identify = (pid: number): string => `${pid}@${startTime(pid) ?? "ended"}`;

export function isAlive(identity: string): boolean {
  const [pid, started] = identity.split("@");
  return started !== undefined && startTime(Number(pid)) === started;
}

/** Processes that inherited the variable, which finds those that left their group. Only Linux can tell. */
export function processesMarked(variable: string): number[] {
  if (process.platform !== "linux") return [];
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 0 && readProc(pid, "environ")?.split("\0").includes(variable));
}

/** Signals a process, or a group when `pid` is negative. Says whether it was still there. */
export function signal(pid: number, name: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}
