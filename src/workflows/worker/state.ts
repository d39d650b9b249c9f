import { join } from "node:path";
import { type Failure, refused } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { readSettings, type Settings } from "../../runtime/settings.js";
import { findWorker } from "../../store/presence.js";

/** Names the latest worker's process, so that it can be stopped while the store is out of reach. */
export const workerProcessFile = ({ home }: Context): string => join(home, "locks", "worker.process");

export async function liveWorker({ store, machine, adapters }: Context) {
  const worker = await findWorker(store, machine);
  return worker && (await adapters.processes()).isAlive(worker.process)
    ? { ...worker, pid: Number.parseInt(worker.process) }
    : undefined;
}

export const workerRunning = (pid: number | undefined): Failure =>
  refused("worker_running", `A worker is already running${pid ? `, as process ${pid}` : ""}.`, "t3 worker status");

/** How many tickets may be written at once. Merging is one at a time for each base, whatever this is. */
export const writingSlots = ({ wip, boost_concurrency }: Settings): number =>
  ({ slow: 1, medium: 2, full: 4, boost: boost_concurrency })[wip];

export async function requireLoopsOn(context: Context): Promise<void> {
  if ((await readSettings(context, undefined)).loop_runner_enabled) return;
  throw refused(
    "loops_off",
    "loop_runner_enabled is false, so the loops and the worker are off.",
    "t3 config set loop_runner_enabled true",
  );
}
