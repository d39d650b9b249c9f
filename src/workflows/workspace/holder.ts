import { join } from "node:path";
import { type Failure, failed, refused } from "../../core/problems.js";
import { shortSha } from "../../core/text.js";
import { rescuesOf } from "../../store/machines.js";
import { latestPullRequest } from "../../store/pull-requests.js";
import type { Worktree } from "../../store/schema.js";
import { updateTicket } from "../../store/tickets.js";
import { holderOf, listWorktrees, updateWorktree } from "../../store/worktrees.js";
import { branchOf, type Job, nameOf, rerun } from "../job.js";
import { repoNamed } from "../projects/project.js";

// A workspace is on one machine. Only that machine touches it.

/** The machine that has the ticket's workspace, if that is another one. */
export async function otherHolder({ context: { store, machine }, ticket }: Pick<Job, "context" | "ticket">) {
  const holder = store.isShared ? await holderOf(store, ticket.id) : undefined;
  return holder && holder !== machine ? holder : undefined;
}

const elsewhere = (job: Job, holder: string): Failure =>
  refused("workspace_elsewhere", `${nameOf(job)}'s workspace is on ${holder}.`, `Run this on ${holder}.`);

export async function requireHere(job: Job): Promise<void> {
  const holder = await otherHolder(job);
  if (holder) throw elsewhere(job, holder);
}

/** Fetches what the forge has of the ticket's branch, which may have been deleted there, and gives its tip. */
export async function fetchPushed({ context, project, ticket }: Job, { repo: name }: Worktree) {
  const repo = repoNamed(project, name);
  const [tip, remote] = [await repo.fetch(branchOf(ticket)), await repo.remote()];
  const pull = await latestPullRequest(context.store, ticket.id, name);
  if (tip || !pull || !remote || pull.state === "closed" || pull.state === "merged") return tip;
  await repo.git.fetchCommits(remote, pull.head);
  return pull.head;
}

/** A machine that was set up again under its old name is never lost, yet its new clone lacks the ticket's commits. */
export async function requireCommit(job: Job, worktree: Worktree, sha: string): Promise<void> {
  const { store, machine, home } = job.context;
  const isHere = () => repoNamed(job.project, worktree.repo).git.resolve(`${sha}^{commit}`);
  if (!store.isShared || (await isHere())) return;
  await fetchPushed(job, worktree);
  if (await isHere()) return;
  throw failed(
    "work_lost",
    `${nameOf(job)}'s commit ${shortSha(sha)} was never pushed, and ${machine}'s clone of ${worktree.repo} does not have it.`,
    `Put the old clone back. Or stop the worker, write a new name in ${join(home, "machine")} and run ${rerun(job)}: once ${machine} counts as lost, the work is done again.`,
  );
}

/** The ticket has been here before. Its old worktree keeps all that it has, on a branch of another name. */
async function stepAside({ context, project, ticket: { branch } }: Job, worktree: Worktree): Promise<void> {
  const repo = repoNamed(project, worktree.repo);
  if (branch && (await repo.git.resolve(`refs/heads/${branch}`)))
    await repo.exclusively(() => repo.git.renameBranch(branch, `${branch}-left-${context.now()}`));
}

/** Gives a workspace that was taken from a lost machine a place on this one. */
export async function claimWorkspace(job: Job): Promise<void> {
  const { context, ticket } = job;
  const { store, machine } = context;
  if ((await holderOf(store, ticket.id)) !== "") return;

  const worktrees = await listWorktrees(store, ticket.id);
  const isBack = (await rescuesOf(store, ticket.id)).some(({ data }) => data.machine === machine);
  for (const worktree of worktrees) {
    await repoNamed(job.project, worktree.repo).fetch(worktree.base);
    await fetchPushed(job, worktree);
    if (isBack) await stepAside(job, worktree);
  }
  const dir = await (await import("./scope.js")).freeDirectory(job);
  await store.write(async (tx) => {
    const quicker = await holderOf(tx, ticket.id);
    if (quicker) throw elsewhere(job, quicker);
    await updateTicket(tx, ticket.id, { dir });
    for (const { id, repo } of worktrees) await updateWorktree(tx, id, { machine, path: join(dir, repo) });
    await tx.log({ kind: "remark", ticket: ticket.id, message: `${machine} has taken over, in ${dir}` });
  });
  ticket.dir = dir;
}
