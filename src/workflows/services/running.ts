import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { newMark } from "../../core/environment.js";
import { allows } from "../../core/machines/machine.js";
import { worktreeMachine, type WorktreeMove } from "../../core/machines/worktree.js";
import type { Launch } from "../../core/ports/processes.js";
import { failed } from "../../core/problems.js";
import type { Footprint } from "../../core/ticket.js";
import { forgetService, listServices, saveService, type ServiceRow } from "../../store/stacks.js";
import { listWorktrees, moveWorktree } from "../../store/worktrees.js";
import { type Job, nameOf } from "../job.js";
import { repoNamed } from "../projects/project.js";
import { type Checkout, lookAtWorkspace } from "../workspace/checkout.js";
import { widen } from "../workspace/footprint.js";
import { noteLeftovers } from "../workspace/watching.js";
import { runCompose } from "./compose.js";
import { logFile } from "./logs.js";
import { composeService } from "./view.js";

/** Starts a process that outlives t3. Its mark is on record first, so that it can be found even if t3 dies now. */
export async function startProcess(
  job: Job,
  service: Pick<ServiceRow, "repo" | "name" | "started_with">,
  launch: Launch,
): Promise<ServiceRow> {
  const { store, adapters, now } = job.context;
  const row: ServiceRow = { ...service, ticket_id: job.ticket.id, mark: newMark(), process: null, started_at: now() };
  await store.write((tx) => saveService(tx, row));
  const log = logFile(job, service.name);
  mkdirSync(dirname(log), { recursive: true, mode: 0o700 });
  row.process = await (await adapters.processes()).detach({ ...launch, env: { ...launch.env, [row.mark]: "1" } }, log);
  await store.write((tx) => saveService(tx, row));
  return row;
}

/** The record stays until the whole tree has gone. */
export async function stopProcess(job: Job, row: ServiceRow): Promise<void> {
  const { store, adapters } = job.context;
  if (row.name === composeService(row.repo)) await runCompose(job, repoNamed(job.project, row.repo), "stop");
  if (!(await (await adapters.processes()).stopTree(row.process, row.mark))) {
    throw failed(
      "service_survives",
      `A process of ${row.name} would not end.`,
      `Wait a moment, then run t3 worktree stop ${nameOf(job)}`,
    );
  }
  await store.write((tx) => forgetService(tx, row));
}

const firstStart = (rows: readonly ServiceRow[], { repo }: Checkout) =>
  rows.find((row) => row.repo === repo.name)?.started_at;

/** The footprint as it would be if the repository's services stopped now. */
export async function footprintSoFar(job: Job, checkout: Checkout): Promise<Footprint> {
  const since = firstStart(await listServices(job.context.store, job.ticket.id), checkout);
  const { footprint } = checkout.worktree;
  return since === undefined ? footprint : widen(footprint, "service", since, [], checkout.status);
}

/** Makes a move on each of these repositories' worktrees that is in a state to make it. */
export function moveWorktrees(
  { context, ticket }: Job,
  repos: readonly string[],
  move: WorktreeMove,
  message: string,
): Promise<void> {
  return context.store.write(async (tx) => {
    for (const { id, repo, state } of await listWorktrees(tx, ticket.id)) {
      if (repos.includes(repo) && allows(worktreeMachine, state, move))
        await moveWorktree(tx, id, move, `${repo}: ${message}`);
    }
  });
}

/** Stops these, the last started first, and notes what they left in their worktrees. */
export async function stopProcesses(job: Job, rows: readonly ServiceRow[]): Promise<void> {
  if (rows.length === 0) return;
  for (const row of rows.toReversed()) await stopProcess(job, row);
  for (const checkout of await lookAtWorkspace(job)) {
    const since = firstStart(rows, checkout);
    if (since !== undefined) await noteLeftovers(job, checkout, "service", since, []);
  }
}

/** The caller has the workspace's turn. Gives the names of the services that were on record. */
export async function stopAll(job: Job): Promise<string[]> {
  const rows = await listServices(job.context.store, job.ticket.id);
  await stopProcesses(job, rows);
  await moveWorktrees(
    job,
    job.project.repos.map(({ name }) => name),
    "stop_services",
    "its services have stopped",
  );
  return rows.filter(({ repo }) => repo).map(({ name }) => name);
}
