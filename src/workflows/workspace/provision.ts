import { existsSync } from "node:fs";
import { join } from "node:path";
import { inParallel } from "../../core/async.js";
import { failed } from "../../core/problems.js";
import { slug } from "../../core/text.js";
import type { Ticket, Worktree } from "../../store/schema.js";
import { updateTicket } from "../../store/tickets.js";
import { addWorktree, listWorktrees, moveWorktree, updateWorktree } from "../../store/worktrees.js";
import { expandPath } from "../files.js";
import { type Job, nameOf, rerun } from "../job.js";
import { type Repo, repoNamed } from "../projects/project.js";
import { type Checkout, followHead, lookAt, record } from "./checkout.js";
import { type CommandFailure, runCommands, watching } from "./project-code.js";

async function firstFree(name: string, isTaken: (candidate: string) => boolean | Promise<boolean>): Promise<string> {
  for (let attempt = 1; ; attempt++) {
    const candidate = attempt === 1 ? name : `${name}-${attempt}`;
    if (!(await isTaken(candidate))) return candidate;
  }
}

/** Chooses a branch and a directory that nothing else has, and records a worktree for each repository. */
export async function layOutWorkspace(job: Job, repos: readonly Repo[]): Promise<Ticket> {
  const { context, project, settings, ticket } = job;
  const bases = await inParallel(repos, async (repo) => ({ repo, base: await repo.base() }));
  const branchLists = await inParallel(repos, async (repo) => [
    await repo.branches(),
    ...(repo.hosting.remote ? [await repo.git.branches()] : []),
  ]);
  const existing = new Set(branchLists.flat().flatMap(({ names }) => names));
  const words = slug(ticket.title);
  const parent = join(expandPath(settings.workspace_dir, "/", context.userHome), project.overlay.name);

  return context.store.write(async (tx) => {
    const isReserved = async (branch: string) =>
      Boolean(
        await tx.db
          .selectFrom("tickets")
          .select("id")
          .where((eb) => eb.and({ branch, overlay: ticket.overlay }))
          .executeTakeFirst(),
      );
    const wanted = `t3/${[ticket.issue, words].filter(Boolean).join("-") || `ticket-${ticket.id}`}`;
    const branch = ticket.branch ?? (await firstFree(wanted, async (name) => existing.has(name) || isReserved(name)));
    const dir =
      ticket.dir ?? (await firstFree(join(parent, [nameOf(job), words].filter(Boolean).join("-")), existsSync));
    await updateTicket(tx, ticket.id, { branch, dir });
    for (const { repo, base } of bases) {
      const place = { repo: repo.name, machine: context.machine, path: join(dir, repo.name) };
      await addWorktree(tx, { ticket_id: ticket.id, ...place, base: base.name, base_sha: base.sha });
    }
    return { ...ticket, branch, dir };
  });
}

/** Installs the dependencies of the commit that is checked out. */
export async function runSetup(job: Job, checkout: Checkout): Promise<CommandFailure | undefined> {
  const { worktree, repo } = checkout;
  const { setup } = repo.commands;
  const failure =
    setup.length > 0
      ? await watching(job, [checkout], "command", () => runCommands(job, worktree.path, setup))
      : undefined;
  if (!failure) await record(job, checkout, { setup_sha: worktree.head });
  return failure;
}

async function putOnDisk(job: Job, worktree: Worktree): Promise<Worktree & { git_dir: string }> {
  const repo = repoNamed(job.project, worktree.repo);
  const { store } = job.context;
  if (worktree.state !== "created") {
    await store.write((tx) =>
      moveWorktree(tx, worktree.id, "teardown", `${worktree.path} has gone, so it is being made again`),
    );
  }
  // A worktree that was deleted by hand keeps its commits. One that t3 removed starts again from a fresh base.
  const start = worktree.git_dir ? worktree.head : (await repo.base()).sha;
  const git_dir = await repo.exclusively(() =>
    repo.git.addWorktree(worktree.path, start, job.ticket.branch ?? undefined),
  );
  const changes = {
    git_dir,
    footprint: { paths: [], periods: [] },
    ...(!worktree.git_dir && { head: start, base_sha: start }),
  };
  await store.write((tx) => updateWorktree(tx, worktree.id, changes));
  return { ...worktree, ...changes, state: "created" };
}

async function provision(job: Job, recorded: Worktree): Promise<Checkout> {
  const { git_dir } = recorded;
  const worktree = git_dir && existsSync(recorded.path) ? { ...recorded, git_dir } : await putOnDisk(job, recorded);
  const checkout = await lookAt(job, worktree, worktree.git_dir);
  await followHead(job, checkout);
  if (worktree.state !== "created") return checkout;

  const failure = await runSetup(job, checkout);
  if (failure) {
    const next = `Fix it, or set "setup" in the overlay (t3 init writes one), then run ${rerun(job)}`;
    throw failed("setup_failed", `Setting up ${worktree.repo} failed at ${failure.command}:\n${failure.log}`, next);
  }
  const message = `${worktree.repo} is ready in ${worktree.path}`;
  worktree.state = await job.context.store.write((tx) => moveWorktree(tx, worktree.id, "provision", message));
  return checkout;
}

/** The ticket's worktrees in merge order, each on disk, set up and on its branch. Does only what is missing. */
export async function openWorkspace(job: Job): Promise<Checkout[]> {
  const worktrees = await listWorktrees(job.context.store, job.ticket.id);
  const checkouts = await inParallel(worktrees, (worktree) => provision(job, worktree));
  return checkouts.sort((a, b) => job.project.repos.indexOf(a.repo) - job.project.repos.indexOf(b.repo));
}
