import { failed } from "../../core/problems.js";
import { listPorts, reservePort } from "../../store/stacks.js";
import type { Job } from "../job.js";
import type { Repo } from "../projects/project.js";
import { composePortNames, qualified } from "./compose.js";

/** Above the ports that people choose, and below those that the system hands to outgoing connections. */
const FIRST_PORT = 20_000;
const PORTS = 12_000;

/** Gives a service a port that is free now and that no other ticket holds, in place of any that it had. */
export async function reserveFreePort({ context, ticket }: Job, repo: string, name: string): Promise<void> {
  const loopback = await context.adapters.loopback();
  // A random start keeps two stores on one machine out of each other's way.
  const offset = Math.floor(Math.random() * PORTS);
  for (let step = 0; step < PORTS; step++) {
    const row = {
      ticket_id: ticket.id,
      repo,
      name,
      machine: context.machine,
      port: FIRST_PORT + ((offset + step) % PORTS),
    };
    if ((await loopback.isFree(row.port)) && (await context.store.write((tx) => reservePort(tx, row)))) return;
  }
  throw failed(
    "no_free_port",
    `No port from ${FIRST_PORT} to ${FIRST_PORT + PORTS - 1} is free.`,
    "t3 workspace clean-all",
  );
}

/** Reserves a port for each service that lacks one. A ticket keeps its ports until its workspace is removed. */
export async function reservePorts(job: Job, repos: readonly Repo[]): Promise<void> {
  const holders = new Map((await listPorts(job.context.store, job.ticket.id)).map(({ name, repo }) => [name, repo]));
  const declared = job.project.repos.flatMap(({ config }) => Object.keys(config.services));
  for (const repo of repos) {
    const isTaken = (name: string) =>
      declared.includes(name) || holders.has(qualified(repo, name)) || (holders.get(name) ?? repo.name) !== repo.name;
    const listening = Object.entries(repo.config.services).flatMap(([name, { port }]) => (port ? name : []));
    const published = (await composePortNames(job, repo)).map((name) => (isTaken(name) ? qualified(repo, name) : name));
    for (const name of [...listening, ...published]) {
      if (!holders.has(name)) await reserveFreePort(job, repo.name, name);
      holders.set(name, repo.name);
    }
  }
}
