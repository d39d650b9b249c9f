import { lstatSync } from "node:fs";
import { join } from "node:path";
import { remark } from "../../runtime/context.js";
import { listServices } from "../../store/stacks.js";
import { listTasks } from "../../store/tasks.js";
import { readTicket, updateTicket } from "../../store/tickets.js";
import { type Job, nameOf } from "../job.js";
import { storeByFile } from "../store/url-file.js";
import { lookAtWorkspace } from "../workspace/checkout.js";
import { inTurn } from "../workspace/provision.js";
import { dockerEnvironment } from "./compose.js";
import { IDLE_TIMER } from "./logs.js";
import { startProcess, stopAll, stopProcess } from "./running.js";
import { isRunning, servicesOnRecord } from "./view.js";

const idleMs = ({ settings }: Job) => settings.idle_stop_minutes * 60_000;

const timerOf = async ({ context, ticket }: Job) =>
  (await listServices(context.store, ticket.id)).find(({ name }) => name === IDLE_TIMER);

/** A sleeping shell, so that a stack stops even when no t3 is running. */
async function setTimer(job: Job, milliseconds: number): Promise<void> {
  const { context, settings } = job;
  const earlier = await timerOf(job);
  if (earlier) await stopProcess(job, earlier);
  const t3 = [process.execPath, join(context.packageRoot, "bin/t3"), "workspace", "stop-idle", nameOf(job)];
  const env = {
    ...dockerEnvironment(job),
    ...storeByFile(context),
    T3_HOME: context.home,
    T3_IDLE_STOP_MINUTES: String(settings.idle_stop_minutes),
  };
  const args = ["-c", 'sleep "$0"; exec "$@"', String(Math.ceil(milliseconds / 1000)), ...t3];
  await startProcess(
    job,
    { name: IDLE_TIMER, repo: "", started_with: "" },
    { program: "/bin/sh", args, cwd: "/", env },
  );
}

export const noteUse = ({ context, ticket }: Job): Promise<void> =>
  context.store.write((tx) => updateTicket(tx, ticket.id, { used_at: tx.now }));

/** The caller has the workspace's turn. */
export async function keepAwake(job: Job): Promise<void> {
  await noteUse(job);
  if (idleMs(job) > 0 && !(await isRunning(job, await timerOf(job)))) await setTimer(job, idleMs(job));
}

/** The last time that a command used the ticket, a task ran for it, or somebody edited or committed in it. */
async function lastUse(job: Job): Promise<number> {
  const { store, now } = job.context;
  if ((await listTasks(store, job.ticket.id, ["claimed"])).some(({ lease_until }) => (lease_until ?? 0) > now()))
    return now();
  const files = (await lookAtWorkspace(job)).flatMap((checkout) => [
    join(checkout.worktree.git_dir ?? "", "logs/HEAD"),
    ...checkout.status.changed.map((path) => join(checkout.worktree.path, path)),
  ]);
  const times = files.map((file) => lstatSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  return times.reduce((latest, time) => Math.max(latest, time), (await readTicket(store, job.ticket.id)).used_at);
}

/** Stops the ticket's services if it has been idle long enough, and otherwise looks again when it might be. */
export const stopIfIdle = (job: Job): Promise<boolean> =>
  inTurn(job, async () => {
    const hasServices = (await servicesOnRecord(job)).length > 0;
    if (!hasServices || idleMs(job) === 0) return false;
    const remaining = (await lastUse(job)) + idleMs(job) - job.context.now();
    if (remaining > 0) await setTimer(job, remaining);
    else {
      await stopAll(job);
      await remark(
        job.context,
        job.ticket.id,
        `Stopped the services after ${job.settings.idle_stop_minutes} idle minutes`,
      );
    }
    return remaining <= 0;
  });
