import { join } from "node:path";
import { shortSha } from "../../core/text.js";
import { remark } from "../../runtime/context.js";
import { latestEvidence, recordEvidence } from "../../store/evidence.js";
import type { Job } from "../job.js";
import { isDependencyFile } from "../projects/detect.js";
import { type Checkout, setAside, uncommitted } from "../workspace/checkout.js";
import { type CommandFailure, runCommands, watching } from "../workspace/project-code.js";
import { runSetup } from "../workspace/provision.js";

/** Sets up again if the dependencies have changed since the last time. */
export async function refreshSetup(job: Job, checkout: Checkout): Promise<CommandFailure | undefined> {
  const { repo, worktree } = checkout;
  if (repo.commands.setup.length === 0 || worktree.setup_sha === worktree.head) return undefined;
  const changed = await repo.git.changedFiles(worktree.setup_sha ?? worktree.base_sha, worktree.head);
  return changed.some(isDependencyFile) ? runSetup(job, checkout) : undefined;
}

/** Runs one check on exactly the head's files, and leaves them as it found them. */
export async function runCheck(job: Job, checkout: Checkout, command: string): Promise<CommandFailure | undefined> {
  const { worktree } = checkout;
  const failure = await watching(job, [checkout], "command", () => runCommands(job, worktree.path, [command]));
  if (uncommitted(checkout).length > 0 || checkout.status.head !== worktree.head) {
    await remark(
      job.context,
      job.ticket.id,
      `${command} changed tracked files. They were put back, and the changes saved as ${await setAside(job, checkout)}`,
    );
  }
  return failure;
}

export function recordChecks(
  { context }: Job,
  { worktree, repo }: Checkout,
  commands: readonly string[],
  failure?: CommandFailure,
) {
  const where = `${repo.name} at ${shortSha(worktree.head)}`;
  const finding = failure
    ? { passed: false, message: `${failure.command} failed in ${where}`, detail: failure.log }
    : { passed: true, message: `${commands.join(", ")} passed in ${where}`, detail: commands.join("\n") };
  return context.store.write((tx) => recordEvidence(tx, worktree, "checks", finding));
}

/** The commands that passed at the head, wherever they were named. */
export async function passedChecks({ context }: Job, { worktree }: Checkout): Promise<string[]> {
  const evidence = await latestEvidence(context.store, worktree, "checks");
  return evidence?.passed ? evidence.detail.split("\n") : [];
}

/** Whether a check fails without the ticket's commits too, in a scratch worktree of the base. */
export async function failsOnBase(job: Job, { repo, worktree }: Checkout, command: string): Promise<boolean> {
  const base = { ...worktree, head: worktree.base_sha };
  const known = await latestEvidence(job.context.store, base, "checks");
  if (known?.passed && known.detail === command) return false;

  // Beside the worktree, so that relative paths to the ticket's other repositories still work.
  const path = join(worktree.path, "..", `.base-${repo.name}`);
  await repo.exclusively(async () => {
    await repo.git.removeWorktree(path);
    await repo.git.addWorktree(path, base.head);
  });
  try {
    const passed = !(await runCommands(job, path, [...repo.commands.setup, command]));
    const message = `${command} ${passed ? "passes" : "fails"} on ${worktree.base} without this change`;
    await job.context.store.write((tx) => recordEvidence(tx, base, "checks", { passed, message, detail: command }));
    return !passed;
  } finally {
    await repo.git.removeWorktree(path);
  }
}
