import { cpSync, existsSync, readdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../runtime/context.js";
import type { Ticket, Worktree } from "../../store/schema.js";
import { releasePorts } from "../../store/stacks.js";
import { listTasks } from "../../store/tasks.js";
import { listWorktrees, moveWorktree, updateWorktree } from "../../store/worktrees.js";
import { branchOf, type Job, jobFor, nameOf } from "../job.js";
import { removeComposeProject } from "../services/compose.js";
import { stopAll } from "../services/running.js";
import { removeBaseCopy } from "./base-copy.js";
import { dropDatabase } from "./databases.js";
import { otherHolder } from "./holder.js";
import { describeLosses, type Survey, survey } from "./holdings.js";
import { inTurn } from "./provision.js";

export interface Verdict {
  repo: string;
  path: string;
  /** Why it stays. Null if it goes. */
  kept: string | null;
}

/** Copies files out of a worktree into t3's own folder, and gives the place. */
export function shelve(job: Job, { worktree }: Survey, paths: readonly string[]): string {
  const shelf = join(job.context.home, "salvage", nameOf(job), `${worktree.repo}-${job.context.now()}`);
  for (const path of paths) cpSync(join(worktree.path, path), join(shelf, path), { verbatimSymlinks: true });
  return shelf;
}

/** Removes a worktree with its branch, database, containers and ports. The caller has made sure that nothing is lost. */
async function tearDown(job: Job, found: Survey): Promise<void> {
  const { worktree, repo, tip } = found;
  shelve(job, found, found.probablyOurs);
  await removeComposeProject(job, repo);
  await dropDatabase(job, repo);
  if (worktree.git_dir) {
    await repo.exclusively(async () => {
      await removeBaseCopy(repo, worktree);
      await repo.git.removeWorktree(worktree.path);
      if (tip) await repo.git.deleteBranch(branchOf(job.ticket), tip);
    });
  }
  // Commits that were pushed or salvaged come back if the worktree is made again.
  const head = found.holdings.tip === "in_base" || found.holdings.tip === "merged" ? undefined : tip;
  await job.context.store.write(async (tx) => {
    await releasePorts(tx, job.ticket.id, repo.name);
    await updateWorktree(tx, worktree.id, { git_dir: null, setup_sha: null, head });
    if (worktree.git_dir) await moveWorktree(tx, worktree.id, "teardown", `Removed ${worktree.path}`);
  });
  const { dir } = job.ticket;
  if (dir && existsSync(dir) && readdirSync(dir).length === 0) rmdirSync(dir);
}

export interface CleanOptions {
  dryRun?: boolean;
  /** Only these repositories. */
  repos?: readonly string[] | undefined;
  /** Deals with a worktree in place of the usual decision, and gives the reason if it stays. */
  handle?(this: void, found: Survey): Promise<string | null>;
}

/** Stops the ticket's services, then removes each worktree that holds nothing unique. */
export function sweepWorkspace(job: Job, { dryRun = false, repos, handle }: CleanOptions = {}): Promise<Verdict[]> {
  const isChosen = ({ repo }: Worktree) => !repos || repos.includes(repo);
  const usual = async ({ losses }: Survey) => (losses.length > 0 ? describeLosses(losses) : null);
  return inTurn(job, async () => {
    // First, so that nothing is still writing while we look.
    if (!dryRun) await stopAll(job);
    const verdicts: Verdict[] = [];
    for (const worktree of (await listWorktrees(job.context.store, job.ticket.id)).filter(isChosen)) {
      const found = await survey(job, worktree);
      const kept = await (handle ?? usual)(found);
      if (!kept && !dryRun) await tearDown(job, found);
      if (worktree.git_dir) verdicts.push({ repo: worktree.repo, path: worktree.path, kept });
    }
    return verdicts;
  });
}

/** Gives a sentence for each worktree that it kept. */
export async function cleanWorkspace(job: Job): Promise<string[]> {
  const holder = await otherHolder(job);
  if (holder) return [`Kept ${job.ticket.dir}, which is on ${holder}`];
  return (await sweepWorkspace(job)).flatMap(({ path, kept }) => (kept ? `Kept ${path}, which has ${kept}` : []));
}

/** Removes a workspace whole or not at all, and leaves alone one that a delivery will come back to. */
export async function cleanIfUnused(context: Context, ticket: Ticket, dryRun: boolean): Promise<Verdict[]> {
  const job = await jobFor(context, ticket);
  const inDelivery = (await listTasks(context.store, ticket.id)).length > 0;
  const verdicts = await sweepWorkspace(job, {
    dryRun: true,
    ...(inDelivery && { handle: async () => "a delivery in progress" }),
  });
  const holder = verdicts.find(({ kept }) => kept);
  if (holder)
    return verdicts.map((verdict) => ({ ...verdict, kept: verdict.kept ?? `${holder.repo}'s work beside it` }));
  return dryRun ? verdicts : sweepWorkspace(job);
}
