import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Context } from "../../runtime/context.js";
import { isFile } from "../files.js";
import type { Job } from "../job.js";
import type { Repo } from "../projects/project.js";
import type { Checkout } from "./checkout.js";
import { ticketSandbox } from "./confinement.js";
import { MESSAGE_FILE, withThrowawayGit } from "./git-metadata.js";
import { type CommandFailure, failureOf, runOutsideTicket, runProjectCode, type Site, siteOf } from "./project-code.js";
import { watching } from "./watching.js";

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

/** The pre-push hook of a checkout that is no ticket's. */
export const hookIn =
  (job: Omit<Job, "ticket">, repo: Repo, cwd: string) =>
  async (args: string[], input: string): Promise<CommandFailure | undefined> => {
    const program = findHook(job.context, repo, cwd, "pre-push");
    return program ? runOutsideTicket(job, "the pre-push hook", { program, args, cwd, input }) : undefined;
  };
