import { accessSync, constants } from "node:fs";
import { join, resolve } from "node:path";
import { agentEnvironment } from "../../core/environment.js";
import type { Exit } from "../../core/ports/processes.js";
import { inert, tail } from "../../core/text.js";
import type { Job } from "../job.js";
import { type Checkout, record } from "./checkout.js";
import { widen } from "./footprint.js";

const LOG_CHARACTERS = 8000;

/** A command that did not succeed, and the end of what it printed. */
export interface CommandFailure {
  command: string;
  log: string;
}

/** Checks, setup commands and git hooks all run code that an agent could have written. This is their one way in. */
async function runProjectCode(job: Job, cwd: string, [program = "", ...args]: string[], input?: string): Promise<Exit> {
  const { context, settings } = job;
  const processes = await context.adapters.processes();
  const env = { ...agentEnvironment(context.env), CI: "true" };
  return processes.supervise({
    program,
    args,
    cwd,
    env,
    input,
    signal: context.signal,
    timeoutMs: settings.command_timeout_seconds * 1000,
  });
}

function failureOf(job: Job, command: string, { code, log, timedOut }: Exit): CommandFailure | undefined {
  if (code === 0 && !timedOut) return undefined;
  const ending = timedOut
    ? `Stopped after ${job.settings.command_timeout_seconds} seconds (command_timeout_seconds).`
    : `Exit code ${code}.`;
  return { command, log: `${tail(inert(log).trim(), LOG_CHARACTERS)}\n${ending}`.trim() };
}

/** Runs shell commands in order, and stops at the first that fails. */
export async function runCommands(
  job: Job,
  cwd: string,
  commands: readonly string[],
): Promise<CommandFailure | undefined> {
  for (const command of commands) {
    job.context.audience.activity(command);
    const failure = failureOf(job, command, await runProjectCode(job, cwd, ["/bin/sh", "-c", command]));
    if (failure) return failure;
  }
  return undefined;
}

/** Runs `work`, then refreshes each checkout's status and notes what was left behind in it. */
export async function watching<T>(
  job: Job,
  checkouts: readonly Checkout[],
  by: "command" | "agent",
  work: () => Promise<T>,
): Promise<T> {
  const start = Date.now();
  try {
    return await work();
  } finally {
    for (const checkout of checkouts) {
      const before = checkout.status;
      checkout.status = await checkout.git.status();
      const footprint = widen(checkout.worktree.footprint, by, start, before, checkout.status);
      // What was left behind is worth knowing even when the task has been taken away.
      await record({ ...job, context: { ...job.context, store: job.context.store.as("worker") } }, checkout, {
        footprint,
      });
    }
  }
}

/** Runs one of the repository's git hooks, if it has it, as git would but with no credentials in reach. */
export async function runHook(job: Job, checkout: Checkout, name: string, args: string[] = [], input?: string) {
  const { worktree, repo } = checkout;
  const configured = repo.gitConfig.hooksPath?.replace(/^~(?=\/)/, job.context.userHome);
  const hook = join(
    configured ? resolve(worktree.path, configured) : resolve(worktree.git_dir ?? "", "../../hooks"),
    name,
  );
  try {
    accessSync(hook, constants.X_OK);
  } catch {
    return undefined;
  }
  job.context.audience.activity(`The ${name} hook`);
  const exit = await watching(job, [checkout], "command", () =>
    runProjectCode(job, worktree.path, [hook, ...args], input),
  );
  return failureOf(job, `the ${name} hook`, exit);
}
