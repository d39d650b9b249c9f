import { listPorts, listServices, type ServiceRow } from "../../store/stacks.js";
import type { Job } from "../job.js";

export const serviceUrl = (port: number): string => `http://localhost:${port}`;

export const composeService = (repo: string): string => `${repo}:compose`;

export async function isRunning({ context }: Pick<Job, "context">, row: ServiceRow | undefined): Promise<boolean> {
  return Boolean(row?.process && (await context.adapters.processes()).isAlive(row.process));
}

/** The services on record, without the idle timer. */
export const servicesOnRecord = async ({ context, ticket }: Pick<Job, "context" | "ticket">): Promise<ServiceRow[]> =>
  (await listServices(context.store, ticket.id)).filter(({ repo }) => repo);

export async function deadServices(job: Pick<Job, "context" | "ticket">): Promise<ServiceRow[]> {
  const dead = [];
  for (const row of await servicesOnRecord(job)) if (!(await isRunning(job, row))) dead.push(row);
  return dead;
}

export interface ServiceView {
  name: string;
  repo: string;
  url: string | null;
  running: boolean;
}

/** What has a port or a process, from the store alone. */
export async function viewServices(job: Pick<Job, "context" | "ticket">): Promise<ServiceView[]> {
  const rows = await servicesOnRecord(job);
  const listening = await listPorts(job.context.store, job.ticket.id);
  const ports = new Map(listening.map(({ name, port }) => [name, port]));
  const named = [...listening, ...rows.filter(({ name, repo }) => !ports.has(name) && name !== composeService(repo))];
  const views = named.map(async ({ name, repo }) => {
    const port = ports.get(name);
    const row = rows.find((found) => found.name === name) ?? rows.find((found) => found.name === composeService(repo));
    return { name, repo, url: port ? serviceUrl(port) : null, running: await isRunning(job, row) };
  });
  return Promise.all(views);
}
