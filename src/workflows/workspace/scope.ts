import { existsSync } from "node:fs";
import { join } from "node:path";
import { inParallel } from "../../core/async.js";
import { fillIn, placeholdersIn, templatesOf } from "../../core/placeholders.js";
import { escapeRegExp, slug } from "../../core/text.js";
import type { Ticket } from "../../store/schema.js";
import { readTicket, updateTicket } from "../../store/tickets.js";
import { addWorktree, holderOf } from "../../store/worktrees.js";
import { expandPath } from "../files.js";
import { type Job, nameOf } from "../job.js";
import { openGates } from "../leaks/gates.js";
import { callHook, hookTicket } from "../projects/overlay-code.js";
import { type Project, type Repo, repoNamed } from "../projects/project.js";

/** The repositories whose services, databases or paths this one's configuration names. */
function neededBy({ repos }: Project, { config }: Repo): Repo[] {
  const names = [
    ...templatesOf(config).flatMap(([, text]) => placeholdersIn(text)),
    ...Object.values(config.services).flatMap(({ after }) => after.map((name) => `services.${name}.`)),
  ];
  const declares = (prefix: string) =>
    repos.some((repo) => Object.keys(repo.config.services).some((name) => prefix.startsWith(`services.${name}.`)));
  // A service that no repository declares can only come from a Compose file.
  const needsCompose = names.some((name) => name.startsWith("services.") && !declares(name));
  return repos.filter((other) => {
    const prefixes = [
      `repos.${other.name}.`,
      `databases.${other.name}.`,
      ...Object.keys(other.config.services).map((name) => `services.${name}.`),
    ];
    return (
      (needsCompose && other.config.compose) || names.some((name) => prefixes.some((prefix) => name.startsWith(prefix)))
    );
  });
}

/** The named repositories and all that they need, in merge order. */
export function withNeeds(project: Project, names: readonly string[]): Repo[] {
  const chosen = new Set(names.map((name) => repoNamed(project, name)));
  for (const repo of chosen) for (const needed of neededBy(project, repo)) chosen.add(needed);
  return project.repos.filter((repo) => chosen.has(repo));
}

const mentions = (text: string, words: string) =>
  new RegExp(`(?<![\\p{L}\\p{N}])${escapeRegExp(words)}(?![\\p{L}\\p{N}])`, "iu").test(text);

async function selectedRepos({ project: { overlay }, ticket }: Job): Promise<string[] | undefined> {
  return callHook(overlay, "select_repos", async () => {
    const names = await overlay.select_repos?.(hookTicket(ticket));
    if (names && !Array.isArray(names)) throw new Error("it must return a list of names, or undefined");
    return names;
  });
}

/** What a person or the overlay's rules say that the ticket needs. Undefined if they say nothing. */
export async function ruledRepos(job: Job): Promise<string[] | undefined> {
  const { project, ticket } = job;
  const chosen = ticket.options.repos ?? (await selectedRepos(job));
  if (chosen?.length) return chosen;
  const text = `${ticket.title}\n${ticket.text.body}`;
  const matching = project.repos
    .filter(({ config }) => config.when.some((words) => mentions(text, words)))
    .map(({ name }) => name);
  return matching.length > 0 ? [...matching, ...(ticket.issue === null ? [] : [ticket.repo])] : undefined;
}

export async function affectedRepos(job: Job): Promise<Repo[]> {
  const names = await ruledRepos(job);
  return names ? withNeeds(job.project, names) : job.project.repos;
}

/** Fills in the overlay's pattern, and tidies away what an empty part leaves behind or git would refuse. */
function branchName(pattern: string, { id, issue, title }: Ticket): string {
  const named = slug(title);
  // Of a title in another script there may be nothing left, or only a number that would pass for an issue's.
  const words = /[a-z]/.test(named) ? named : issue ? "" : `ticket-${id}`;
  const values = new Map(
    Object.entries({ "ticket.name": `T${id}`, "ticket.issue": String(issue ?? ""), "ticket.slug": words }),
  );
  const parts = fillIn(pattern, values, "branch").split("/");
  return (
    parts
      .map((part) => part.replace(/^[-_.]+|(\.lock|[-_.])+$/g, "").replace(/([-.])\1+/g, "$1"))
      .filter(Boolean)
      .join("/") || `ticket-${id}`
  );
}

async function firstFree(name: string, isTaken: (candidate: string) => boolean | Promise<boolean>): Promise<string> {
  for (let attempt = 1; ; attempt++) {
    const candidate = attempt === 1 ? name : `${name}-${attempt}`;
    if (!(await isTaken(candidate))) return candidate;
  }
}

export function freeDirectory(job: Job): Promise<string> {
  const { context, project, settings, ticket } = job;
  const parent = join(expandPath(settings.workspace_dir, "/", context.userHome), project.overlay.name);
  return firstFree(join(parent, [nameOf(job), slug(ticket.title)].filter(Boolean).join("-")), existsSync);
}

/** Chooses a branch and a directory that nothing else has, and records a worktree for each repository that lacks one. */
export async function layOutWorkspace(job: Job, repos: readonly Repo[]): Promise<Ticket> {
  const { context, project } = job;
  const found = await inParallel(repos, async (repo) => ({
    repo,
    base: await repo.base(repo.name === job.ticket.repo ? job.ticket.options.base : undefined),
    branches: [await repo.branches(), ...(repo.hosting.remote ? [await repo.git.branches()] : [])],
  }));
  // Nobody could take a name out of the branch once the work was on it.
  const isTitlePrivate = await inParallel(repos, async (repo) =>
    (await openGates(context, { overlay: project.overlay, repo })).mentionsName(slug(job.ticket.title)),
  );
  const exists = (name: string) => found.some(({ branches }) => branches.some(({ tips }) => tips.has(name)));

  return context.store.write(async (tx) => {
    const ticket = await readTicket(tx, job.ticket.id);
    const isReserved = async (branch: string) =>
      Boolean(
        await tx.db
          .selectFrom("tickets")
          .innerJoin("worktrees", "ticket_id", "tickets.id")
          .select("ticket_id")
          .where((eb) => eb.and({ branch, overlay: ticket.overlay }))
          .where("worktrees.repo", "in", ["", ...repos.map(({ name }) => name)])
          .executeTakeFirst(),
      );
    const title = isTitlePrivate.includes(true) ? "" : ticket.title;
    const wanted = ticket.options.branch ?? branchName(project.overlay.branch, { ...ticket, title });
    const branch = ticket.branch ?? (await firstFree(wanted, async (name) => exists(name) || isReserved(name)));
    const dir = ticket.dir ?? (await freeDirectory(job));
    const machine = (await holderOf(tx, ticket.id)) ?? context.machine;
    await updateTicket(tx, ticket.id, { branch, dir });
    for (const { repo, base } of found) {
      const place = { repo: repo.name, machine, path: join(dir, repo.name) };
      await addWorktree(tx, { ticket_id: ticket.id, ...place, base: base.name, base_sha: base.sha });
    }
    return { ...ticket, branch, dir };
  });
}
