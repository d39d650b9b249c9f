import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Holdings, type Loss, lossNames, whatWouldBeLost } from "../../core/cleanup.js";
import { Failure } from "../../core/problems.js";
import { listPullRequests } from "../../store/pull-requests.js";
import type { Worktree } from "../../store/schema.js";
import { branchOf, type Job } from "../job.js";
import { type Repo, repoNamed } from "../projects/project.js";
import { footprintSoFar } from "../services/running.js";
import { type Checkout, listed, lookAt } from "./checkout.js";
import { madeDatabaseFiles } from "./databases.js";
import { sortOut } from "./footprint.js";

/** One worktree, looked over for removal. */
export interface Survey {
  worktree: Worktree;
  repo: Repo;
  /** Undefined when the directory has gone. */
  checkout: Checkout | undefined;
  /** The tip of the ticket's branch, if that still exists. */
  tip: string | undefined;
  holdings: Holdings;
  losses: Loss[];
  probablyOurs: string[];
}

export const salvageBranches = ({ ticket }: Job): string => `t3-salvage/T${ticket.id}`;

async function isOnForge(job: Job, repo: Repo, worktree: Worktree, tip: string): Promise<Holdings["tip"]> {
  const branch = branchOf(job.ticket);
  const base = await repo.fetch(worktree.base);
  if (base && (await repo.git.isAncestor(tip, base))) return "in_base";
  const pushed = repo.hosting.remote && (await repo.fetch(branch));
  if (pushed && (await repo.git.isAncestor(tip, pushed))) return "pushed";
  // A squash leaves no trace in the history. Either merging again would change nothing, or the forge remembers it.
  const merged = base && (await repo.git.mergeTree(base, tip));
  const isContained = merged && merged === (await repo.git.resolve(`${base}^{tree}`));
  // Commits that cancel each other out are contained in anything.
  if (isContained && (await repo.git.changedFiles(worktree.base_sha, tip)).length > 0) return "merged";
  const pull = await (await repo.forge()).findPull(branch);
  return pull?.state === "merged" && (await repo.git.isAncestor(tip, pull.head)) ? "merged" : "nowhere";
}

/** Asks the store first and the forge last. A forge that cannot be reached proves nothing. */
async function locate(job: Job, repo: Repo, worktree: Worktree, tip: string | undefined): Promise<Holdings["tip"]> {
  if (!tip || (await repo.git.isAncestor(tip, worktree.base_sha))) return "in_base";
  for (const pull of await listPullRequests(job.context.store, job.ticket.id)) {
    if (pull.repo === repo.name && pull.state === "merged" && (await repo.git.isAncestor(tip, pull.head)))
      return "merged";
  }
  for (const ref of await repo.git.refsUnder(`refs/heads/${salvageBranches(job)}`)) {
    if (await repo.git.isAncestor(tip, ref)) return "salvaged";
  }
  return isOnForge(job, repo, worktree, tip).catch((error: unknown) =>
    error instanceof Failure ? "nowhere" : Promise.reject(error),
  );
}

async function lookInside(job: Job, checkout: Checkout) {
  const { repo, worktree, status, git } = checkout;
  const database = await madeDatabaseFiles(job, repo, worktree);
  const disposable = [...repo.config.disposable.map((path) => join(path).replace(/\/$/, "")), ...database];
  const isDisposable = (path: string) => disposable.some((known) => `${path}/`.startsWith(`${known}/`));
  const { handiwork, probablyOurs } = sortOut(worktree.path, status, await footprintSoFar(job, checkout), isDisposable);
  return {
    probablyOurs,
    // People hide an edit so that it is never committed, so salvage treats it as it does an ignored file.
    handiwork: [...handiwork, ...(await git.hiddenEdits())],
    changed: status.changed.filter((path) => !database.includes(path)),
    merging: status.merging,
    looseCommits: await git.abandonedCommits(),
    submodules: await git.unpublishedSubmodules(),
  };
}

/** Changes nothing but remote-tracking branches. Stashes are not listed: they belong to the repository, and stay. */
export async function survey(job: Job, worktree: Worktree): Promise<Survey> {
  const repo = repoNamed(job.project, worktree.repo);
  const checkout =
    worktree.git_dir && existsSync(worktree.path) ? await lookAt(job, worktree, worktree.git_dir) : undefined;
  const isOnBranch = checkout && checkout.status.branch === job.ticket.branch;
  const tip = isOnBranch
    ? checkout.status.head
    : worktree.git_dir
      ? await repo.git.resolve(`refs/heads/${job.ticket.branch}`)
      : undefined;
  const nothing = { changed: [], merging: false, handiwork: [], probablyOurs: [], looseCommits: [], submodules: [] };
  const { probablyOurs, ...inside } = checkout ? await lookInside(job, checkout) : nothing;
  const holdings = { ...inside, tip: await locate(job, repo, worktree, tip) };
  return { worktree, repo, checkout, tip, holdings, losses: whatWouldBeLost(holdings), probablyOurs };
}

export const describeLosses = (losses: readonly Loss[]): string =>
  losses.map(({ code, items }) => lossNames[code] + (items.length > 0 ? ` (${listed(items)})` : "")).join(", and ");
