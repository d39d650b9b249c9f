import { failed } from "../../core/problems.js";
import type { Worktree } from "../../store/schema.js";
import { readPorts, reservePort } from "../../store/stacks.js";
import type { Job } from "../job.js";
import { repoNamed } from "../projects/project.js";
import { composePortNames } from "./compose.js";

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
export async function reservePorts(job: Job, worktrees: readonly Worktree[]): Promise<void> {
  const reserved = await readPorts(job.context.store, job.ticket.id);
  for (const worktree of worktrees) {
    const repo = repoNamed(job.project, worktree.repo);
    const listening = Object.entries(repo.config.services).flatMap(([name, { port }]) => (port ? name : []));
    for (const name of [...listening, ...(await composePortNames(job, repo))]) {
      if (!reserved.has(name)) await reserveFreePort(job, repo.name, name);
    }
  }
}
