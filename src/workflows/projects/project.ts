import { existsSync } from "node:fs";
import { join } from "node:path";
import { once, onceEach } from "../../core/async.js";
import type { Overlay, RepoConfig } from "../../core/overlay.js";
import type { Forge, HostedForge } from "../../core/ports/forge.js";
import type { GitConfig, GitRepository, GitWorktree, Remote } from "../../core/ports/git.js";
import { badUsage, failed } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { localForgeRecords } from "../../store/local-pulls.js";
import { withLock } from "../../store/locks.js";
import { responseCache } from "../../store/response-cache.js";
import { type Detected, detectCommands } from "./detect.js";
import { findHosting, type Hosting } from "./hosting.js";
import { findToken } from "./tokens.js";

/** A configured repository, connected. Whatever needs the network or a token waits until it is asked for. */
export interface Repo {
  name: string;
  overlay: Overlay;
  config: RepoConfig;
  /** The overlay's commands, or else the detected ones. */
  commands: Detected;
  git: GitRepository;
  gitConfig: GitConfig;
  hosting: Hosting;
  /** Empty on the local forge. */
  token(): Promise<string>;
  /** Its commits are made in the overlay's name, if that has one. */
  worktree(path: string, gitDirectory: string): GitWorktree;
  /** Whether a branch is one that t3 never pushes to: a base, the default, or one that the forge protects. */
  isProtected(branch: string): Promise<boolean>;
  remote(): Promise<Remote | undefined>;
  forge(): Promise<Forge>;
  /** The repository on its forge or, with the same token, another one there. */
  hostedForge(other?: string): Promise<HostedForge | undefined>;
  branches(): ReturnType<GitRepository["branches"]>;
  /** The branch that new work starts from, fetched once for this command. */
  base(other?: string): Promise<{ name: string; sha: string }>;
  /** A branch's tip on the forge, fetched just now. */
  fetch(branch: string): Promise<string | undefined>;
  /** Git's own locks fail instead of waiting, so whatever changes shared refs or worktrees takes turns here. */
  exclusively<T>(work: () => Promise<T>): Promise<T>;
}

export interface Project {
  overlay: Overlay;
  /** In the order that they merge. */
  repos: Repo[];
}

async function openRepo(context: Context, overlay: Overlay, config: RepoConfig): Promise<Repo> {
  const { name, path } = config;
  if (!existsSync(join(path, ".git"))) {
    throw badUsage(
      "no_repository",
      `${path} is not the top of a git repository.`,
      `Clone ${name} there, or correct its "path" in the overlay.`,
    );
  }
  const usersGit = await context.adapters.git();
  const gitAdapter = overlay.identity ? usersGit.as(overlay.identity) : usersGit;
  const git = gitAdapter.repository(path);
  const gitConfig = await git.config();
  const hosting = findHosting(config, gitConfig, context.env);
  const token = once(async () => (hosting.kind === "hosted" ? findToken(context, config, hosting.forge) : ""));
  const exclusively: Repo["exclusively"] = (work) => withLock(context, `repository ${path}`, work);

  async function remote(): Promise<Remote | undefined> {
    const origin = hosting.kind === "hosted" ? hosting.httpOrigin : undefined;
    if (!hosting.remote) return undefined;
    return { name: hosting.remote, credential: origin ? { origin, token: await token() } : undefined };
  }

  async function fetch(branch: string) {
    const from = await remote();
    return from ? exclusively(() => git.fetch(from, branch)) : git.resolve(`refs/heads/${branch}`);
  }

  const branches = once(async () => git.branches(await remote()));

  const base = onceEach(async (other) => {
    const branch = other ?? config.base ?? (await branches()).default;
    const sha = branch && (hosting.remote ? await fetch(branch) : (await branches()).tips.get(branch));
    if (branch && sha) return { name: branch, sha };
    const where = hosting.remote ? `${name}'s remote ${hosting.remote}` : path;
    throw failed(
      "no_base_branch",
      `${where} has no ${branch ? `branch ${branch}` : "commits"}.`,
      branch ? `Create it, or set "base" in the overlay.` : "Make a first commit, which tickets will branch from.",
    );
  });

  const hostedForge = onceEach(async (other) =>
    hosting.kind === "hosted"
      ? context.adapters.hostedForge({ ...hosting.forge, repo: other ?? hosting.forge.repo }, await token(), {
          cache: responseCache(context.store.as(context.actor)),
          reserve: context.quotaReserve,
        })
      : undefined,
  );

  const forge = once(async () => {
    const home = hosting.kind === "local" ? hosting.path : path;
    return (
      (await hostedForge()) ??
      context.adapters.localForge(name, gitAdapter.repository(home), localForgeRecords(context.store, home))
    );
  });

  async function isProtected(branch: string) {
    const { tips, default: usual } = await branches();
    if (branch === usual || branch === config.base) return true;
    return tips.has(branch) && Boolean(await (await hostedForge())?.isProtected(branch));
  }

  const worktree: Repo["worktree"] = (...place) => gitAdapter.worktree(...place);
  const detected = detectCommands(path);
  const commands = { setup: config.setup ?? detected.setup, checks: config.checks ?? detected.checks };
  return {
    name,
    overlay,
    config,
    commands,
    git,
    gitConfig,
    hosting,
    token,
    worktree,
    isProtected,
    remote,
    forge,
    hostedForge,
    branches,
    base,
    fetch,
    exclusively,
  };
}

export const openProject = async (context: Context, overlay: Overlay): Promise<Project> => ({
  overlay,
  repos: await Promise.all(overlay.repos.map((config) => openRepo(context, overlay, config))),
});

export function repoNamed({ overlay, repos }: Project, name: string): Repo {
  const repo = repos.find((candidate) => candidate.name === name);
  if (repo) return repo;
  const known = repos.map((candidate) => candidate.name).join(", ");
  throw badUsage(
    "unknown_repo",
    `${overlay.name} has no repository ${name}.`,
    `Add it to the overlay, which has: ${known}.`,
  );
}

export function requireIdentity({ gitConfig, config }: Repo): void {
  if (gitConfig.hasIdentity) return;
  const next = "git config --global user.name NAME && git config --global user.email EMAIL";
  throw failed("no_git_identity", `Git does not know whose name to put on commits in ${config.path}.`, next);
}

/** Finds what would stop a delivery later on, before anything has been made or spent. */
export async function verifyRepo(repo: Repo): Promise<void> {
  requireIdentity(repo);
  await (await repo.hostedForge())?.verifyAccess();
  await repo.base();
}
