import { existsSync, readdirSync, rmdirSync } from "node:fs";
import { listPullRequests } from "../../store/pull-requests.js";
import type { Worktree } from "../../store/schema.js";
import { listWorktrees, moveWorktree, updateWorktree } from "../../store/worktrees.js";
import type { Job } from "../job.js";
import { type Repo, repoNamed } from "../projects/project.js";
import { type Checkout, listed, lookAt } from "./checkout.js";
import { findHandiwork, outsideGit } from "./footprint.js";

/** Whether a commit is in the base, or in a pull request that has merged. */
async function hasLanded(job: Job, repo: Repo, worktree: Worktree, sha: string): Promise<boolean> {
  const pulls = await listPullRequests(job.context.store, job.ticket.id);
  const merged = pulls.filter((pull) => pull.repo === repo.name && pull.state === "merged").map(({ head }) => head);
  for (const tip of [...merged, worktree.base_sha]) if (await repo.git.isAncestor(sha, tip)) return true;
  return false;
}

/** What removing a worktree would destroy. Stashes belong to the repository, and so survive it. */
function whatWouldBeLost({ status, worktree }: Checkout): string | undefined {
  if (status.merging) return "an unfinished merge";
  if (status.changed.length > 0) return `uncommitted changes to ${listed(status.changed)}`;
  const handiwork = outsideGit(status).flatMap((path) => findHandiwork(worktree.path, path, worktree.footprint) ?? []);
  return handiwork.length > 0 ? `files that git does not have: ${listed(handiwork)}` : undefined;
}

/** Gives the reason if the worktree has to stay. */
async function removeWorktree(job: Job, worktree: Worktree): Promise<string | undefined> {
  const repo = repoNamed(job.project, worktree.repo);
  const branch = job.ticket.branch ?? "";
  const checkout =
    worktree.git_dir && existsSync(worktree.path) ? await lookAt(job, worktree, worktree.git_dir) : undefined;
  if (checkout && checkout.status.branch !== branch) return "a checkout other than the ticket's branch";
  const lost = checkout && whatWouldBeLost(checkout);
  if (lost) return lost;
  const tip = checkout?.status.head ?? (await repo.git.resolve(`refs/heads/${branch}`));
  if (tip && !(await hasLanded(job, repo, worktree, tip))) return "commits that have not merged";

  await repo.exclusively(async () => {
    if (worktree.git_dir) await repo.git.removeWorktree(worktree.path);
    if (tip) await repo.git.deleteBranch(branch, tip);
  });
  await job.context.store.write(async (tx) => {
    await updateWorktree(tx, worktree.id, { git_dir: null, setup_sha: null });
    await moveWorktree(tx, worktree.id, "teardown", `Removed ${worktree.path}`);
  });
  return undefined;
}

/** Removes each worktree and branch that holds nothing unique. Gives a sentence for each that it kept. */
export async function cleanWorkspace(job: Job): Promise<string[]> {
  const kept: string[] = [];
  for (const worktree of await listWorktrees(job.context.store, job.ticket.id)) {
    const reason = worktree.git_dir && (await removeWorktree(job, worktree));
    if (reason) kept.push(`Kept ${worktree.path}, which has ${reason}`);
  }
  const { dir } = job.ticket;
  if (dir && existsSync(dir) && readdirSync(dir).length === 0) rmdirSync(dir);
  return kept;
}
