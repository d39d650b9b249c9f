import { hasCode, messageOf } from "../../core/problems.js";
import { shortSha } from "../../core/text.js";
import { remark } from "../../runtime/context.js";
import { latestEvidence, recordEvidence } from "../../store/evidence.js";
import { recordTouchedFiles } from "../../store/touched-files.js";
import type { Job } from "../job.js";
import { isDependencyFile } from "../projects/detect.js";
import { startServices } from "../services/stack.js";
import { onBase } from "../workspace/base-copy.js";
import { type Checkout, setAside, uncommitted } from "../workspace/checkout.js";
import { runSetupCommands } from "../workspace/dependencies.js";
import { type CommandFailure, runCommands } from "../workspace/project-code.js";
import { runSetup } from "../workspace/provision.js";
import { runWatched } from "../workspace/watching.js";

/** Sets up again if the dependencies have changed since the last time, or that time failed. */
async function refreshSetup(job: Job, checkout: Checkout): Promise<CommandFailure | undefined> {
  const { repo, worktree } = checkout;
  if (repo.commands.setup.length === 0 || worktree.setup_sha === worktree.head) return undefined;
  const changed = worktree.setup_sha && (await repo.git.changedFiles(worktree.setup_sha, worktree.head));
  return !changed || changed.some(isDependencyFile) ? runSetup(job, checkout) : undefined;
}

/** Starts the ticket's services on its latest commits. That they cannot start is something for the agent to fix. */
export async function tryServices(job: Job, checkouts: readonly Checkout[]): Promise<CommandFailure | undefined> {
  try {
    await startServices(job, checkouts);
    return undefined;
  } catch (error) {
    if (hasCode(error, "service_not_ready")) return { command: "starting the services", log: messageOf(error) };
    throw error;
  }
}

/** Brings the dependencies and the running services up to the commits that are about to be checked. */
export async function readyForChecks(job: Job, checkouts: readonly Checkout[]): Promise<CommandFailure | undefined> {
  for (const checkout of checkouts) {
    const failure = await refreshSetup(job, checkout);
    if (failure) return failure;
  }
  return tryServices(job, checkouts);
}

/** Runs one check on exactly the head's files, and leaves them as it found them. */
export async function runCheck(job: Job, checkout: Checkout, command: string): Promise<CommandFailure | undefined> {
  const { worktree } = checkout;
  const failure = await runWatched(job, checkout, [command]);
  if (uncommitted(checkout).length > 0 || checkout.status.head !== worktree.head) {
    await remark(
      job.context,
      job.ticket.id,
      `${command} changed tracked files. They were put back, and the changes saved as ${await setAside(job, checkout)}`,
    );
  }
  return failure;
}

export async function recordChecks(
  { context }: Job,
  { worktree, repo }: Checkout,
  commands: readonly string[],
  failure?: CommandFailure,
) {
  const where = `${repo.name} at ${shortSha(worktree.head)}`;
  const finding = failure
    ? { passed: false, message: `${failure.command} failed in ${where}`, detail: failure.log }
    : { passed: true, message: `${commands.join(", ")} passed in ${where}`, detail: commands.join("\n") };
  const touched = await repo.git.changedFiles(worktree.base_sha, worktree.head);
  await context.store.write(async (tx) => {
    await recordTouchedFiles(tx, worktree, touched);
    await recordEvidence(tx, worktree, "checks", finding);
  });
}

/** The commands that passed at the head, wherever they were named. */
export async function passedChecks({ context }: Job, { worktree }: Checkout): Promise<string[]> {
  const evidence = await latestEvidence(context.store, worktree, "checks");
  return evidence?.passed ? evidence.detail.split("\n") : [];
}

/** Whether a check fails without the ticket's commits too, in a scratch worktree of the base. */
export async function failsOnBase(job: Job, checkout: Checkout, command: string): Promise<boolean> {
  const { worktree } = checkout;
  const base = { ...worktree, head: worktree.base_sha };
  const known = await latestEvidence(job.context.store, base, "checks");
  if (known?.passed && known.detail === command) return false;

  const passed = await onBase(checkout, async (site) => {
    const failure =
      (await runSetupCommands(job, site, { pristine: true })) ?? (await runCommands(job, site, [command]));
    return !failure;
  });
  const message = `${command} ${passed ? "passes" : "fails"} on ${worktree.base} without this change`;
  await job.context.store.write((tx) => recordEvidence(tx, base, "checks", { passed, message, detail: command }));
  return !passed;
}
