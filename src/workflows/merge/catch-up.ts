import { failed } from "../../core/problems.js";
import { shortSha } from "../../core/text.js";
import { latestEvidence, recordEvidence } from "../../store/evidence.js";
import { type Job, rerun } from "../job.js";
import { type Checkout, followHead, listed, requireClean } from "../workspace/checkout.js";
import { type Advance, requireRoundsLeft, sendBack } from "../deliver/step.js";

/** Merges a commit into the ticket's branch. False when it left conflicts in the worktree. */
async function mergeIn(job: Job, checkout: Checkout, sha: string, from: string): Promise<boolean> {
  requireClean(job, checkout);
  const isClean = await checkout.git.merge(sha, `Merge ${from} into ${job.ticket.branch}`);
  checkout.status = await checkout.git.status();
  await followHead(job, checkout);
  return isClean;
}

const conflictsOf = ({ repo, status }: Checkout) =>
  `In ${repo.name}, look for conflict markers in: ${listed(status.changed)}.`;

export async function isBehind({ repo, worktree }: Checkout): Promise<boolean> {
  const tip = await repo.fetch(worktree.base);
  return !tip || !(await repo.git.isAncestor(tip, worktree.head));
}

/**
 * Brings the base's new commits into each change, and gives the step's outcome if there were any. A review carries
 * over only git's own clean merge. Checks never carry over: two changes can pass apart and fail together.
 */
export async function catchUp(
  job: Job,
  checkouts: readonly Checkout[],
  changes: readonly Checkout[],
): Promise<Advance | undefined> {
  const merged = [];
  for (const checkout of changes) {
    const { repo, worktree } = checkout;
    const tip = await repo.fetch(worktree.base);
    if (!tip)
      throw failed(
        "no_base_branch",
        `${repo.name} no longer has the branch ${worktree.base}.`,
        `Restore it, then run ${rerun(job)}`,
      );
    if (tip === worktree.base_sha || (await repo.git.isAncestor(tip, worktree.head))) continue;

    const review = await latestEvidence(job.context.store, worktree, "review");
    // Do not leave conflicts in the worktree if no agent is going to resolve them.
    const automatic = await repo.git.mergeTree(worktree.head, tip);
    if (!automatic) requireRoundsLeft(job, { source: "conflict", text: `Merge ${worktree.base} in ${worktree.path}.` });
    if (!(await mergeIn(job, checkout, tip, worktree.base)))
      return sendBack(job, checkouts, "conflict", conflictsOf(checkout));
    // A merge driver that the branch names can make `git merge` give something else.
    if (review?.passed && automatic === (await repo.git.resolve(`${worktree.head}^{tree}`))) {
      const { origin, detail, run_id: run } = review;
      const message = `The review of ${shortSha(origin)} carries over to ${shortSha(worktree.head)}, a clean merge of ${worktree.base}`;
      await job.context.store.write((tx) =>
        recordEvidence(tx, worktree, "review", { passed: true, message, origin, detail, run }),
      );
    }
    merged.push(`${repo.name}'s ${worktree.base}`);
  }
  if (merged.length === 0) return undefined;
  return {
    move: job.ticket.state === "coded" ? undefined : "recheck",
    note: `Merged in ${merged.join(" and ")}, which had moved; checking again`,
  };
}

/** Takes in what somebody else pushed to the ticket's branch. Undefined if the forge has nothing that we lack. */
export async function takeInPushes(
  job: Job,
  checkouts: readonly Checkout[],
  checkout: Checkout,
): Promise<Advance | undefined> {
  const tip = await checkout.repo.fetch(job.ticket.branch ?? "");
  if (!tip || tip === checkout.worktree.head) return undefined;
  if (!(await mergeIn(job, checkout, tip, "the pushed commits")))
    return sendBack(job, checkouts, "conflict", conflictsOf(checkout));
  return {
    move: "recheck",
    note: `Somebody pushed ${shortSha(tip)} to ${checkout.repo.name}; it will be checked and reviewed`,
  };
}
