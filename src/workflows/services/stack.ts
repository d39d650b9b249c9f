import { existsSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { failed } from "../../core/problems.js";
import { inert } from "../../core/text.js";
import { listPorts, type ServiceRow } from "../../store/stacks.js";
import { type Job, nameOf } from "../job.js";
import type { Checkout } from "../workspace/checkout.js";
import { writeEnvFiles } from "../workspace/local-files.js";
import { inTurn } from "../workspace/provision.js";
import { keepAwake } from "./idle.js";
import { logFile, readLogFrom } from "./logs.js";
import { reserveFreePort, reservePorts } from "./ports.js";
import { moveWorktrees, startProcess, stopAll, stopProcesses } from "./running.js";
import { type Service, servicesOf, supervised } from "./specs.js";
import { composeService, deadServices, isRunning, servicesOnRecord } from "./view.js";

const POLL_MS = 50;
const SETTLE_MS = 300;
const LOG_BYTES = 4000;

const reposOf = (services: readonly Service[]) => [...new Set(services.map(({ checkout }) => checkout.repo.name))];

/** Another program may have taken a port while its service was stopped. */
async function replaceTakenPorts(job: Job): Promise<void> {
  const loopback = await job.context.adapters.loopback();
  const running = (await servicesOnRecord(job)).map(({ name }) => name);
  for (const { repo, name, port } of await listPorts(job.context.store, job.ticket.id)) {
    const isOurs = running.includes(name) || running.includes(composeService(repo));
    if (!isOurs && !(await loopback.isFree(port))) await reserveFreePort(job, repo, name);
  }
}

/** Settles the ports and env files, and stops whatever does not match them or the commits. Gives their fingerprint. */
async function clearTheWay(job: Job, checkouts: readonly Checkout[]): Promise<string> {
  await stopProcesses(job, await deadServices(job));
  await reservePorts(
    job,
    checkouts.map(({ repo }) => repo),
  );
  await replaceTakenPorts(job);
  const heads = checkouts.map(({ status, worktree }) => (status.branch === job.ticket.branch ? worktree : status).head);
  const fingerprint = JSON.stringify([heads, await listPorts(job.context.store, job.ticket.id)]);
  const stale = (await servicesOnRecord(job)).filter(({ started_with }) => started_with !== fingerprint);
  await stopProcesses(job, stale);
  for (const checkout of checkouts) await writeEnvFiles(job, checkout);
  return fingerprint;
}

/** Undefined once it is ready, and otherwise why it is not. */
async function awaitReady(job: Job, service: Service, row: ServiceRow): Promise<string | undefined> {
  const { signal, now } = job.context;
  if (service.isUnprobed) await sleep(Math.max(0, row.started_at + SETTLE_MS - now()), undefined, { signal });
  for (const deadline = now() + service.timeoutMs; ; await sleep(POLL_MS, undefined, { signal })) {
    const reason = await service.probe();
    if (!(await isRunning(job, row))) return "it has exited";
    if (!reason || now() > deadline) return reason && `${reason} after ${service.timeoutMs / 1000} seconds`;
  }
}

async function startService(
  job: Job,
  service: Service,
  running: ServiceRow | undefined,
  started_with: string,
): Promise<void> {
  const { name, checkout } = service;
  const log = logFile(job, name);
  const logStart = existsSync(log) && !running ? statSync(log).size : 0;
  job.context.audience.activity(`Starting ${name}`);
  const row =
    running ??
    (await startProcess(job, { name, repo: checkout.repo.name, started_with }, supervised(await service.prepare())));
  const reason = await awaitReady(job, service, row);
  if (!reason) return;
  const said = inert(readLogFrom(log, Math.max(logStart, statSync(log).size - LOG_BYTES)).text).trim();
  throw failed(
    "service_not_ready",
    `The service ${name} is not ready: ${reason}.${said && `\n${said}`}`,
    `Fix it, then run t3 worktree start ${nameOf(job)}`,
  );
}

/**
 * Starts whichever services are not running, each once those before it are ready. Any that was started at other commits
 * or ports is restarted. If one fails, all are stopped: half a stack is of no use, and no state may claim it.
 */
export async function startServices(job: Job, checkouts: readonly Checkout[]): Promise<void> {
  const services = servicesOf(job, checkouts);
  if (services.length === 0) return;
  await inTurn(job, async () => {
    const started_with = await clearTheWay(job, checkouts);
    const running = await servicesOnRecord(job);
    const repos = reposOf(services);
    const isUp =
      running.length === services.length &&
      checkouts.every(({ repo, worktree }) => worktree.state === "ready" || !repos.includes(repo.name));
    if (!isUp) await moveWorktrees(job, repos, "start_services", "its services are starting");
    try {
      for (const service of services) {
        const row = running.find(({ name }) => name === service.name);
        await startService(job, service, row, started_with);
      }
    } catch (error) {
      await moveWorktrees(job, repos, "start_failed", "a service did not start");
      await stopAll(job);
      throw error;
    }
    if (!isUp) await moveWorktrees(job, repos, "verify", "its services are ready");
    await keepAwake(job);
  });
}

export const stopServices = (job: Job): Promise<string[]> => inTurn(job, () => stopAll(job));

/** Probes every service, corrects the worktrees' states by what it finds, and gives what is wrong with each. */
export async function verifyServices(
  job: Job,
  checkouts: readonly Checkout[],
): Promise<{ name: string; problem: string | undefined }[]> {
  const rows = await servicesOnRecord(job);
  const probes = servicesOf(job, checkouts).map(async (service) => {
    const row = rows.find(({ name }) => name === service.name);
    const running = await isRunning(job, row);
    return { ...service, running, problem: running ? await service.probe() : "it is not running" };
  });
  const results = await Promise.all(probes);
  for (const repo of reposOf(results)) {
    const own = results.filter(({ checkout }) => checkout.repo.name === repo);
    if (own.some(({ running }) => !running))
      await moveWorktrees(job, [repo], "stop_services", "a service is not running");
    else if (own.some(({ problem }) => problem))
      await moveWorktrees(job, [repo], "start_services", "a service does not answer");
    else await moveWorktrees(job, [repo], "verify", "its services are ready");
  }
  return results.map(({ name, problem }) => ({ name, problem }));
}

/** Stops the background copy of a service that is about to run in the foreground. */
export const makeWayFor = (job: Job, { name, checkout }: Service): Promise<void> =>
  inTurn(job, async () => {
    const inBackground = (await servicesOnRecord(job)).filter((row) => row.name === name);
    await stopProcesses(job, inBackground);
    await moveWorktrees(job, [checkout.repo.name], "stop_services", `${name} runs in the foreground`);
  });
