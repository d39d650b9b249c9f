import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { failed } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { withLockIfFree } from "../../store/locks.js";
import { saveWorker } from "../../store/presence.js";
import { isFile } from "../files.js";
import { readLogTail } from "../services/logs.js";
import { liveWorker, requireLoopsOn, workerProcessFile } from "./state.js";

const POLL_MS = 20;
const PATIENCE_MS = 30_000;

export const workerLog = ({ home }: Context): string => join(home, "logs", "worker.log");

async function eventually(context: Context, isDone: () => Promise<boolean> | boolean): Promise<boolean> {
  for (let waited = 0; waited < PATIENCE_MS; waited += POLL_MS) {
    if (await isDone()) return true;
    await sleep(POLL_MS, undefined, { signal: context.signal });
  }
  return false;
}

/** Starts a worker in the background unless one is running. */
export async function startWorker(context: Context): Promise<{ pid: number; started: boolean }> {
  await requireLoopsOn(context);
  const running = await liveWorker(context);
  if (running) return { pid: running.pid, started: false };

  const processes = await context.adapters.processes();
  const log = workerLog(context);
  mkdirSync(dirname(log), { recursive: true, mode: 0o700 });
  const launch = {
    program: process.execPath,
    args: [join(context.packageRoot, "bin/t3"), "worker"],
    cwd: context.home,
    env: { ...context.env, T3_HOME: context.home },
  };
  const child = await processes.detach(launch, log);
  await eventually(context, async () => Boolean(await liveWorker(context)) || !processes.isAlive(child));
  const worker = await liveWorker(context);
  if (worker) return { pid: worker.pid, started: worker.process === child };
  throw failed(
    "worker_failed",
    `The worker did not start:\n${readLogTail(log, 5).lines.join("\n")}`,
    "Run t3 worker to watch it try.",
  );
}

/** Asks the worker to give its tasks back and end, and gives its process id. Undefined if none was running. */
export async function stopWorker(context: Context): Promise<number | undefined> {
  const processes = await context.adapters.processes();
  const file = workerProcessFile(context);
  const worker = isFile(file) ? readFileSync(file, "utf8") : "";
  if (!worker || !processes.isAlive(worker)) {
    // A worker that died has left its row, which keeps t3 health red until somebody says that it may stay stopped.
    await withLockIfFree(context, "worker", () => context.store.write((tx) => saveWorker(tx, context.machine)));
    return undefined;
  }
  const pid = Number.parseInt(worker);
  processes.interrupt(worker);
  if (await eventually(context, () => !processes.isAlive(worker))) return pid;
  throw failed(
    "worker_survives",
    `The worker, process ${pid}, is still finishing.`,
    "t3 worker stop again ends it at once, and loses nothing.",
  );
}
