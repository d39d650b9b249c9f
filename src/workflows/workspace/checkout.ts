import { existsSync } from "node:fs";
import { join } from "node:path";
import type { GitWorktree, WorktreeStatus } from "../../core/ports/git.js";
import { refused } from "../../core/problems.js";
import { shellWord } from "../../core/text.js";
import type { Footprint } from "../../core/ticket.js";
import type { Worktree } from "../../store/schema.js";
import { listWorktrees, updateWorktree, type WorktreeChanges } from "../../store/worktrees.js";
import { branchOf, type Job, rerun } from "../job.js";
import { type Repo, repoNamed } from "../projects/project.js";
import { databaseFiles } from "./databases.js";
import { finishInterrupted, leftoversOf } from "./footprint.js";
import { otherHolder } from "./holder.js";

/** A worktree that is on disk: its record, its repository, and its status when it was last looked at. */
export interface Checkout {
  worktree: Worktree;
  repo: Repo;
  git: GitWorktree;
  status: WorktreeStatus;
}

/** `known` spares reading the status, which on a large, new worktree takes as long as making it. */
export async function lookAt(
  job: Job,
  worktree: Worktree,
  gitDirectory: string,
  known?: WorktreeStatus,
): Promise<Checkout> {
  const repo = repoNamed(job.project, worktree.repo);
  const git = repo.worktree(worktree.path, gitDirectory);
  const status = known ?? (await git.status());
  const footprint = finishInterrupted(worktree.path, worktree.footprint, status);
  return { worktree: { ...worktree, footprint }, repo, git, status };
}

/** The worktrees that are on disk, as they are. Nothing is made or repaired. */
export async function lookAtWorkspace(job: Job): Promise<Checkout[]> {
  const worktrees = (await otherHolder(job)) ? [] : await listWorktrees(job.context.store, job.ticket.id);
  return Promise.all(
    worktrees.flatMap((worktree) =>
      worktree.git_dir && existsSync(worktree.path) ? lookAt(job, worktree, worktree.git_dir) : [],
    ),
  );
}

export async function record({ context }: Job, checkout: Checkout, changes: WorktreeChanges): Promise<void> {
  await context.store.write((tx) => updateWorktree(tx, checkout.worktree.id, changes));
  Object.assign(checkout.worktree, changes);
}

/**
 * Changes the footprint as it is in the store, since other commands add to it while this one runs. What was left behind
 * is worth knowing even when the task has been taken away, so this writes unfenced.
 */
export async function amendFootprint(
  { context, ticket }: Job,
  { worktree, status }: Checkout,
  change: (footprint: Footprint) => Footprint,
): Promise<void> {
  await context.store.as("worker").write(async (tx) => {
    const stored = (await listWorktrees(tx, ticket.id)).find(({ id }) => id === worktree.id) ?? worktree;
    if (stored.machine !== worktree.machine) return;
    const footprint = change(stored.footprint);
    await updateWorktree(tx, worktree.id, { footprint });
    worktree.footprint = finishInterrupted(worktree.path, footprint, status);
  });
}

/** Takes note of commits that t3 did not make, which may also have brought in a newer base. */
export async function followHead(job: Job, checkout: Checkout): Promise<void> {
  const { worktree, repo, status } = checkout;
  if (status.branch !== job.ticket.branch) {
    const where = status.branch ? `on ${status.branch}` : "on no branch";
    const next = `git -C ${shellWord(worktree.path)} switch ${job.ticket.branch}, then ${rerun(job)}`;
    throw refused("wrong_branch", `${worktree.path} is ${where}, not the ticket's branch.`, next);
  }
  if (status.head === worktree.head && !status.merging) return;
  const baseRef = repo.hosting.remote
    ? `refs/remotes/${repo.hosting.remote}/${worktree.base}`
    : `refs/heads/${worktree.base}`;
  // A submodule that a merge leaves behind looks like an edit, and committing that would undo the base's change.
  if (existsSync(join(worktree.path, ".gitmodules"))) {
    await repo.exclusively(() => checkout.git.followSubmodules(worktree.head, baseRef));
    checkout.status = await checkout.git.status();
  }
  if (status.head === worktree.head) return;
  const shared = await repo.git.mergeBase(status.head, baseRef);
  // A head that the base contains is either a newer base, or this ticket's own work that was merged by hand.
  const wasMerged = shared === status.head && checkout.git.wasCommittedHere(status.head);
  // Commits that were taken out of the base must not come to pass for the ticket's own.
  const holdsDropped =
    shared &&
    !(await repo.git.isAncestor(worktree.base_sha, shared)) &&
    (await repo.git.isAncestor(worktree.base_sha, status.head));
  const base_sha = shared && !wasMerged && !holdsDropped ? shared : worktree.base_sha;
  await record(job, checkout, { head: status.head, base_sha });
}

/** Files that differ from the head and that t3's own commands did not leave there. */
export function uncommitted({ status, worktree, repo }: Checkout): string[] {
  const isLeftover = leftoversOf(worktree.footprint);
  const database = databaseFiles(repo);
  return [...status.changed, ...status.untracked.filter((path) => !isLeftover(path))].filter(
    (path) => !database.includes(path),
  );
}

export const listed = (paths: readonly string[]): string =>
  paths.slice(0, 5).join(", ") + (paths.length > 5 ? ` and ${paths.length - 5} more` : "");

/** Checks and reviews speak of a commit, so the files that they see must be exactly that commit's. */
export function requireClean(job: Job, checkout: Checkout): void {
  const paths = uncommitted(checkout);
  if (paths.length === 0 && !checkout.status.merging) return;
  const message = `${checkout.worktree.path} has uncommitted work: ${listed(paths) || "an unfinished merge"}.`;
  throw refused("uncommitted_changes", message, `Commit or remove it, then run ${rerun(job)}`);
}

/** Returns the worktree to its recorded head. What differed is saved first, under the ref that this gives. */
export async function setAside(job: Job, checkout: Checkout): Promise<string> {
  const ref = `refs/teatree/aside/${job.ticket.id}-${job.context.now()}`;
  const files = uncommitted(checkout).filter((path) => !path.endsWith("/"));
  await checkout.repo.git.createRef(ref, await checkout.git.snapshot(files, "Set aside by t3"));
  await checkout.git.restore(branchOf(job.ticket), checkout.worktree.head, files);
  checkout.status = await checkout.git.status();
  return ref;
}

export const hasCommits = ({ worktree }: Checkout): boolean => worktree.head !== worktree.base_sha;

/** One string that changes whenever any head does. */
export const headsOf = (checkouts: readonly Checkout[]): string =>
  checkouts.map(({ worktree }) => worktree.head).join(" ");
