import type { Environment, Exit, Launch } from "../../core/ports/processes.js";
import { inert, tail } from "../../core/text.js";
import type { Job } from "../job.js";
import type { Repo } from "../projects/project.js";
import type { Checkout } from "./checkout.js";
import { ticketConfinement, ticketSandbox } from "./confinement.js";
import { ticketEnvironment } from "./environment.js";
import { confinementIn, findSandbox, overlayEnvironment } from "./sandbox.js";

const LOG_CHARACTERS = 8000;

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

export function failureOf(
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
