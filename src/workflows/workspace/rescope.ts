import { forgetWorktree, listWorktrees } from "../../store/worktrees.js";
import type { Job } from "../job.js";
import { sweepWorkspace } from "./cleanup.js";
import { layOutWorkspace, ruledRepos, withNeeds } from "./scope.js";

/**
 * Follows a plan's choice of repositories. Those that it needs are added. Those that it does not are dropped, unless a
 * person or a rule chose them, or they already hold work. A name that the overlay does not have chooses nothing.
 */
export async function followPlan(job: Job, names: readonly string[]): Promise<void> {
  const { context, project, ticket } = job;
  const known = names.filter((name) => project.repos.some((repo) => repo.name === name));
  if (known.length === 0) return;
  const wanted = withNeeds(project, [...known, ...((await ruledRepos(job)) ?? [])]);
  const present = await listWorktrees(context.store, ticket.id);
  await layOutWorkspace(
    job,
    wanted.filter(({ name }) => !present.some(({ repo }) => repo === name)),
  );

  const unneeded = present.filter(
    ({ repo, head, base_sha }) => head === base_sha && !wanted.some(({ name }) => name === repo),
  );
  if (unneeded.length === 0 || known.length < names.length) return;
  await sweepWorkspace(job, { repos: unneeded.map(({ repo }) => repo) });
  await context.store.write(async (tx) => {
    for (const { id } of unneeded) await forgetWorktree(tx, id);
  });
}
