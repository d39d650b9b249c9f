import { inParallel } from "../../core/async.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { listTasks } from "../../store/tasks.js";
import { moveTicket, readTicket, updateTicket } from "../../store/tickets.js";
import { listWorktrees } from "../../store/worktrees.js";
import type { Job } from "../job.js";
import { startServices } from "../services/stack.js";
import { admit } from "../tickets/intake.js";
import { provisionWorkspace } from "./provision.js";
import { affectedRepos, layOutWorkspace, withNeeds } from "./scope.js";

/** Takes a new ticket as far as started. One that is being delivered moves by itself. */
function catchUpState({ context, ticket: { id } }: Job, move: "scope" | "start"): Promise<void> {
  return context.store.write(async (tx) => {
    const isDue = (await readTicket(tx, id)).state === (move === "scope" ? "not_started" : "scoped");
    if (isDue && (await listTasks(tx, id)).length === 0)
      await moveTicket(tx, id, move, move === "scope" ? "Repositories chosen" : "Workspace ready");
  });
}

/** Gives a ticket its worktrees, ports, databases and services. Repositories that are named are added to any it has. */
export async function createWorkspace(
  context: Context,
  typed: string,
  options: { repos: string[] | undefined; start: boolean },
): Promise<Job> {
  const { repos } = options;
  const admitted = await admit(context, typed, async (draft, project) => {
    const chosen = repos
      ? withNeeds(project, repos)
      : project.repos.filter(({ name, config }) => name === draft.repo || config.when.length === 0);
    await inParallel(chosen, (repo) => repo.base());
  });
  const job: Job = { context, ...admitted, settings: await readSettings(context, admitted.ticket.overlay) };

  if (repos || (await listWorktrees(context.store, job.ticket.id)).length === 0) {
    job.ticket = await layOutWorkspace(job, repos ? withNeeds(job.project, repos) : await affectedRepos(job));
  }
  if (repos) {
    const chosen = { ...job.ticket.options, repos: [...new Set([...(job.ticket.options.repos ?? []), ...repos])] };
    await context.store.write((tx) => updateTicket(tx, job.ticket.id, { options: chosen }));
  }
  await catchUpState(job, "scope");
  const checkouts = await provisionWorkspace(job);
  await catchUpState(job, "start");
  if (options.start) await startServices(job, checkouts);
  return job;
}
