import { listServices, readPorts, type ServiceRow } from "../../store/stacks.js";
import type { Job } from "../job.js";

export const serviceUrl = (port: number): string => `http://localhost:${port}`;

export const composeService = (repo: string): string => `${repo}:compose`;

export async function isRunning({ context }: Pick<Job, "context">, row: ServiceRow | undefined): Promise<boolean> {
  return Boolean(row?.process && (await context.adapters.processes()).isAlive(row.process));
}

export const portsOf = ({ context, ticket }: Pick<Job, "context" | "ticket">) =>
  context.store.db
    .selectFrom("ports")
    .select(["repo", "name", "port"])
    .where("ticket_id", "=", ticket.id)
    .orderBy("name")
    .execute();

export interface ServiceView {
  name: string;
  repo: string;
  url: string | null;
  running: boolean;
}

/** What has a port or a process, from the store alone. */
export async function viewServices(job: Pick<Job, "context" | "ticket">): Promise<ServiceView[]> {
  const rows = (await listServices(job.context.store, job.ticket.id)).filter(({ repo }) => repo);
  const ports = await readPorts(job.context.store, job.ticket.id);
  const named = [
    ...(await portsOf(job)),
    ...rows.filter(({ name, repo }) => !ports.has(name) && name !== composeService(repo)),
  ];
  const views = named.map(async ({ name, repo }) => {
    const port = ports.get(name);
    const row = rows.find((found) => found.name === name) ?? rows.find((found) => found.name === composeService(repo));
    return { name, repo, url: port ? serviceUrl(port) : null, running: await isRunning(job, row) };
  });
  return Promise.all(views);
}
