import { existsSync } from "node:fs";
import { join } from "node:path";
import { inParallel } from "../../core/async.js";
import { failed } from "../../core/problems.js";
import { noFootprint } from "../../core/ticket.js";
import { passedAt } from "../../store/evidence.js";
import { withLock } from "../../store/locks.js";
import type { Worktree } from "../../store/schema.js";
import { listWorktrees, moveWorktree, updateWorktree } from "../../store/worktrees.js";
import { type Job, nameOf } from "../job.js";
import { callHook, hookTicket } from "../projects/overlay-code.js";
import { repoNamed } from "../projects/project.js";
import { reservePorts } from "../services/ports.js";
import { type Checkout, followHead, hasCommits, lookAt, record, uncommitted } from "./checkout.js";
import { ensureDatabase, nameDatabase } from "./databases.js";
import { runSetupCommands } from "./dependencies.js";
import { placeholderValues, repoVariables } from "./environment.js";
import { claimWorkspace, requireCommit, requireHere } from "./holder.js";
import { placeLocalFiles } from "./local-files.js";
import { type CommandFailure, runCommands, siteOf } from "./project-code.js";
import { runWatched, watching } from "./watching.js";

/** Whatever makes, starts, stops or removes a ticket's workspace takes turns here. It cannot be nested. */
export const inTurn = <T>(job: Job, work: () => Promise<T>): Promise<T> =>
  withLock(job.context, `workspace ${job.ticket.id}`, () => requireHere(job).then(work));

/** Installs the dependencies of the commit that is checked out. */
export async function runSetup(job: Job, checkout: Checkout): Promise<CommandFailure | undefined> {
  const { worktree, repo } = checkout;
  const pristine = !hasCommits(checkout) && uncommitted(checkout).length === 0;
  const work = () => runSetupCommands(job, siteOf(checkout), { pristine });
  const failure = repo.commands.setup.length > 0 ? await watching(job, [checkout], "command", work) : undefined;
  // A failed install may have removed what the one before it made.
  await record(job, checkout, { setup_sha: failure ? null : worktree.head });
  return failure;
}

function requireSuccess(job: Job, { repo }: Checkout, failure: CommandFailure | undefined): void {
  if (!failure) return;
  const next = `Fix it, or the overlay (t3 init writes one), then run the command again or t3 worktree provision ${nameOf(job)}`;
  throw failed("setup_failed", `Setting up ${repo.name} failed at ${failure.command}:\n${failure.log}`, next);
}

async function setUpOnce(job: Job, checkout: Checkout): Promise<void> {
  if (!checkout.worktree.setup_sha) requireSuccess(job, checkout, await runSetup(job, checkout));
}

/** Setup comes in the middle: it may need the database, and the steps after a restore may need what it installs. */
function provideDatabase(job: Job, checkout: Checkout, afresh: boolean): Promise<void> {
  const finish = async () => {
    await setUpOnce(job, checkout);
    requireSuccess(job, checkout, await runWatched(job, checkout, checkout.repo.config.database?.after_restore ?? []));
  };
  return ensureDatabase(job, checkout.repo, finish, { afresh });
}

async function runProvisionHook(job: Job, checkout: Checkout): Promise<void> {
  const { overlay } = job.project;
  const { repo, worktree } = checkout;
  if (!overlay.provision) return;
  const given = {
    ticket: hookTicket(job.ticket),
    repo: repo.name,
    path: worktree.path,
    env: repoVariables(repo, await placeholderValues(job)),
    run: async (command: string) => requireSuccess(job, checkout, await runCommands(job, siteOf(checkout), [command])),
  };
  await watching(job, [checkout], "command", () => callHook(overlay, "provision", () => overlay.provision?.(given)));
}

/** Work that has not landed comes back with its worktree. Otherwise the worktree starts from the base as it is now. */
async function startingPoint(job: Job, worktree: Worktree): Promise<Pick<Worktree, "head" | "base_sha">> {
  const hasWork = worktree.head !== worktree.base_sha && !(await passedAt(job.context.store, worktree)).has("merge");
  if (hasWork) return { head: worktree.head, base_sha: worktree.base_sha };
  const repo = repoNamed(job.project, worktree.repo);
  const base = await repo.base();
  const sha = base.name === worktree.base ? base.sha : ((await repo.fetch(worktree.base)) ?? worktree.base_sha);
  return { head: sha, base_sha: sha };
}

async function putOnDisk(job: Job, worktree: Worktree): Promise<Checkout> {
  const repo = repoNamed(job.project, worktree.repo);
  const { store } = job.context;
  const branch = job.ticket.branch ?? undefined;
  if (worktree.state !== "created") {
    await store.write((tx) =>
      moveWorktree(tx, worktree.id, "teardown", `${worktree.path} has gone, so it is being made again`),
    );
  }
  const start = await startingPoint(job, worktree);
  if (start.head !== start.base_sha) await requireCommit(job, worktree, start.head);
  const { gitDirectory, isFresh } = await repo.exclusively(() =>
    repo.git.addWorktree(worktree.path, start.head, branch),
  );
  const populate = () => repo.git.populate(worktree.path);
  try {
    // Setting up submodules writes to the shared config file.
    await (existsSync(join(repo.config.path, ".gitmodules")) ? repo.exclusively(populate) : populate());
  } catch (error) {
    // It is not on record yet, so no cleanup would find it.
    if (isFresh && branch) {
      await repo.exclusively(async () => {
        await repo.git.removeWorktree(worktree.path);
        await repo.git.deleteBranch(branch, start.head);
      });
    }
    throw error;
  }

  const changes = { ...start, git_dir: gitDirectory, footprint: noFootprint(), setup_sha: null };
  await store.write((tx) => updateWorktree(tx, worktree.id, changes));
  const untouched = {
    head: start.head,
    branch,
    merging: false,
    hasConflicts: false,
    changed: [],
    untracked: [],
    ignored: [],
  };
  return lookAt(job, { ...worktree, ...changes, state: "created" }, gitDirectory, isFresh ? untouched : undefined);
}

async function look(job: Job, worktree: Worktree, anyBranch = false): Promise<Checkout> {
  const checkout = await (worktree.git_dir && existsSync(worktree.path)
    ? lookAt(job, worktree, worktree.git_dir)
    : putOnDisk(job, worktree));
  if (!anyBranch || checkout.status.branch === job.ticket.branch) await followHead(job, checkout);
  return checkout;
}

/** Each step does only what is missing. */
async function furnish(job: Job, checkout: Checkout, refresh: readonly string[]): Promise<void> {
  const { worktree, repo } = checkout;
  await placeLocalFiles(job, checkout);
  await provideDatabase(job, checkout, refresh.includes(repo.name));
  await setUpOnce(job, checkout);
  if (worktree.state !== "created") return;
  await runProvisionHook(job, checkout);
  const message = `${repo.name} is set up in ${worktree.path}`;
  worktree.state = await job.context.store.write((tx) => moveWorktree(tx, worktree.id, "provision", message));
}

export async function worktreesInOrder({ context, ticket, project }: Job): Promise<Worktree[]> {
  const position = ({ repo }: Worktree) => project.repos.findIndex(({ name }) => name === repo);
  return (await listWorktrees(context.store, ticket.id)).sort((a, b) => position(a) - position(b));
}

/**
 * Makes whatever the workspace lacks, in parallel, and the databases of the repositories in `refresh` anew. One
 * repository's failure does not stop the others.
 */
export const provisionWorkspace = (
  job: Job,
  { refresh = [] }: { refresh?: readonly string[] } = {},
): Promise<Checkout[]> =>
  inTurn(job, async () => {
    await claimWorkspace(job);
    const worktrees = await worktreesInOrder(job);
    // Ports and names come first, because any repository's variables may refer to any other's.
    for (const worktree of worktrees) await nameDatabase(job, repoNamed(job.project, worktree.repo), worktree);
    const repos = worktrees.map(({ repo }) => repoNamed(job.project, repo));
    await reservePorts(job, repos);
    const checkouts = await inParallel(worktrees, (worktree) => look(job, worktree));
    await inParallel(checkouts, (checkout) => furnish(job, checkout, refresh));
    return checkouts;
  });

/**
 * The ticket's worktrees in merge order, each on disk, set up and on its branch. `anyBranch` is for what records nothing
 * about a commit, and so can run in the middle of a bisect or a rebase.
 */
export async function openWorkspace(job: Job, { anyBranch = false } = {}): Promise<Checkout[]> {
  await requireHere(job);
  const worktrees = await worktreesInOrder(job);
  const isWhole = worktrees.every(({ state, path }) => state !== "created" && existsSync(path));
  return isWhole ? inParallel(worktrees, (worktree) => look(job, worktree, anyBranch)) : provisionWorkspace(job);
}
