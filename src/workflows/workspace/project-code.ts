import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Environment, Exit, Launch } from "../../core/ports/processes.js";
import { inert, tail } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { isFile } from "../files.js";
import type { Job } from "../job.js";
import type { Repo } from "../projects/project.js";
import { amendFootprint, type Checkout } from "./checkout.js";
import { ticketConfinement, ticketSandbox } from "./confinement.js";
import { ticketEnvironment } from "./environment.js";
import { finishInterrupted, type Maker, noteEdits, outsideGit, widen } from "./footprint.js";
import { MESSAGE_FILE, withThrowawayGit } from "./git-metadata.js";
import { confinementIn, findSandbox, overlayEnvironment } from "./sandbox.js";

const LOG_CHARACTERS = 8000;
/** How long a command may outlive the last record that it was running. */
const SIGHTING_MS = 2000;

/** A command that did not succeed, and the end of what it printed. */
export interface CommandFailure {
  command: string;
  log: string;
}

/** Where a project's command runs: a directory, with a repository's variables and any more. */
export interface Site {
  repo: Repo;
  cwd: string;
  env?: Environment;
  /** What a sandbox must open for it besides: folders to write to, and ports that it serves. */
  writes?: string[];
  listens?: number[];
}

export const siteOf = ({ repo, worktree }: Checkout): Site => ({ repo, cwd: worktree.path });

export const shell = (command: string): string[] => ["/bin/sh", "-c", command];

/** With the ticket's environment, and no sandbox: for a container, or for a command that is the person's own. */
export async function bareLaunchOf(
  job: Job,
  { repo, cwd, env }: Site,
  [program = "", ...args]: readonly string[],
): Promise<Launch> {
  return { program, args, cwd, env: { ...(await ticketEnvironment(job, [repo])), ...env }, signal: job.context.signal };
}

/** Checks, setup commands, services and git hooks all run code that an agent could have written. All start here. */
export async function launchOf(job: Job, site: Site, argv: readonly string[]): Promise<Launch> {
  const launch = await bareLaunchOf(job, site, argv);
  const sandbox = await ticketSandbox(job);
  if (!sandbox) return launch;
  const confinement = await ticketConfinement(job, [site.cwd, ...(site.writes ?? [])]);
  return sandbox.confine(launch, { ...confinement, listens: site.listens ?? [] });
}

export async function runProjectCode(
  job: Job,
  site: Site,
  argv: readonly string[],
  options: Partial<Launch> = {},
): Promise<Exit> {
  const launch = await launchOf(job, { ...site, env: { CI: "true", ...site.env } }, argv);
  const timeoutMs = job.settings.command_timeout_seconds * 1000;
  return (await job.context.adapters.processes()).supervise({ ...launch, timeoutMs, ...options });
}

function failureOf(
  job: Pick<Job, "settings">,
  command: string,
  { code, log, timedOut }: Exit,
): CommandFailure | undefined {
  if (code === 0 && !timedOut) return undefined;
  const ending = timedOut
    ? `Stopped after ${job.settings.command_timeout_seconds} seconds (command_timeout_seconds).`
    : `Exit code ${code}.`;
  return { command, log: `${tail(inert(log).trim(), LOG_CHARACTERS)}\n${ending}`.trim() };
}

/** Runs shell commands in order, and stops at the first that fails. */
export async function runCommands(
  job: Job,
  site: Site,
  commands: readonly string[],
): Promise<CommandFailure | undefined> {
  for (const command of commands) {
    job.context.audience.activity(command);
    const failure = failureOf(job, command, await runProjectCode(job, site, shell(command)));
    if (failure) return failure;
  }
  return undefined;
}

/** Refreshes a checkout's status, and notes what has been left in it since `start`. */
export async function noteLeftovers(job: Job, checkout: Checkout, by: Maker, start: number, before: readonly string[]) {
  checkout.status = await checkout.git.status();
  await amendFootprint(job, checkout, (footprint) => ({
    ...widen(footprint, by, start, before, checkout.status),
    ...(by === "command" && { unfinished: undefined }),
  }));
}

/** Keeps on record that a command is running, in case t3 dies during it. Gives the way to stop. */
async function keepSighting(job: Job, checkouts: readonly Checkout[], start: number): Promise<() => Promise<void>> {
  async function sight() {
    for (const checkout of checkouts) {
      const unfinished = { before: outsideGit(checkout.status), start, end: Date.now() + SIGHTING_MS };
      await amendFootprint(job, checkout, (footprint) => ({ ...footprint, unfinished }));
    }
  }
  await sight();
  let latest = Promise.resolve();
  const timer = setInterval(() => void (latest = sight().catch(() => {})), SIGHTING_MS / 2);
  return () => {
    clearInterval(timer);
    return latest;
  };
}

/** Runs `work`, then refreshes each checkout's status and notes what was left behind in it. */
export async function watching<T>(
  job: Job,
  checkouts: readonly Checkout[],
  by: Maker,
  work: () => Promise<T>,
): Promise<T> {
  for (const checkout of checkouts) {
    const { path } = checkout.worktree;
    await amendFootprint(job, checkout, (stored) => noteEdits(path, finishInterrupted(path, stored, checkout.status)));
  }
  const start = Date.now();
  const stopSighting = by === "command" ? await keepSighting(job, checkouts, start) : undefined;
  try {
    return await work();
  } finally {
    await stopSighting?.();
    for (const checkout of checkouts) await noteLeftovers(job, checkout, by, start, outsideGit(checkout.status));
  }
}

/** Runs shell commands in a worktree, noting what they leave there. */
export const runWatched = async (
  job: Job,
  checkout: Checkout,
  commands: readonly string[],
): Promise<CommandFailure | undefined> =>
  commands.length > 0
    ? watching(job, [checkout], "command", () => runCommands(job, siteOf(checkout), commands))
    : undefined;

/** The program that git would run for a hook in a checkout, if there is one. */
function findHook({ userHome }: Context, repo: Repo, checkout: string, name: string): string | undefined {
  const configured = repo.gitConfig.hooksPath?.replace(/^~(?=\/)/, userHome);
  const hook = join(configured ? resolve(checkout, configured) : repo.gitConfig.defaultHooks, name);
  return isFile(hook) && statSync(hook).mode & 0o111 ? hook : undefined;
}

/** Runs one of the repository's git hooks, if it has it, as git would but with no credentials in reach. */
export async function runHook(job: Job, checkout: Checkout, name: string, args: string[] = [], input?: string) {
  const hook = findHook(job.context, checkout.repo, checkout.worktree.path, name);
  if (!hook) return undefined;
  job.context.audience.activity(`The ${name} hook`);
  const { path, git_dir } = checkout.worktree;
  const run = (argv: string[], more?: Partial<Site>) =>
    runProjectCode(job, { ...siteOf(checkout), ...more }, [hook, ...argv], { input });
  const runOnCopy = (copy: string) =>
    run(
      args.map((arg) => (arg === join(git_dir ?? "", MESSAGE_FILE) ? join(copy, MESSAGE_FILE) : arg)),
      { env: { GIT_DIR: copy, GIT_WORK_TREE: path }, writes: [copy] },
    );
  const needsCopy = git_dir && name !== "pre-push" && (await ticketSandbox(job));
  const exit = await watching(job, [checkout], "command", () =>
    needsCopy ? withThrowawayGit(git_dir, runOnCopy) : run(args),
  );
  return failureOf(job, `the ${name} hook`, exit);
}

/** Runs the project's code, on the same terms, in a checkout that is no ticket's. `name` is for its failure. */
export async function runOutsideTicket(
  { context, settings, project }: Omit<Job, "ticket">,
  name: string,
  { env, ...rest }: Pick<Launch, "program" | "args" | "cwd" | "input"> & { env?: Environment },
): Promise<CommandFailure | undefined> {
  const limits = { signal: context.signal, timeoutMs: settings.command_timeout_seconds * 1000 };
  const bare = { ...rest, env: { ...overlayEnvironment(context, project.overlay), ...env }, ...limits };
  const sandbox = await findSandbox(context, settings);
  const launch = sandbox
    ? await sandbox.confine(bare, await confinementIn(context, project.overlay, [rest.cwd]))
    : bare;
  return failureOf({ settings }, name, await (await context.adapters.processes()).supervise(launch));
}

/** The pre-push hook of a checkout that is no ticket's. */
export const hookIn =
  (job: Omit<Job, "ticket">, repo: Repo, cwd: string) =>
  async (args: string[], input: string): Promise<CommandFailure | undefined> => {
    const program = findHook(job.context, repo, cwd, "pre-push");
    return program ? runOutsideTicket(job, "the pre-push hook", { program, args, cwd, input }) : undefined;
  };
