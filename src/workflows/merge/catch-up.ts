import { refused } from "../../core/problems.js";
import { shellWord, shortSha } from "../../core/text.js";
import { remark } from "../../runtime/context.js";
import { latestEvidence, recordEvidence } from "../../store/evidence.js";
import { latestPullRequest } from "../../store/pull-requests.js";
import { branchOf, type Job, rerun } from "../job.js";
import { type Checkout, followHead, listed, record, requireClean, setAside } from "../workspace/checkout.js";
import { type Advance, requireRoundsLeft, sendBack } from "../deliver/step.js";

async function lookAgain(job: Job, checkout: Checkout): Promise<void> {
  checkout.status = await checkout.git.status();
  await followHead(job, checkout);
}

/** Merges a commit into the ticket's branch. False when it left conflicts in the worktree. */
async function mergeIn(job: Job, checkout: Checkout, sha: string, from: string): Promise<boolean> {
  requireClean(job, checkout);
  const isClean = await checkout.git.merge(sha, `Merge ${from} into ${job.ticket.branch}`);
  await lookAgain(job, checkout);
  return isClean;
}

const conflictsOf = ({ repo, status }: Checkout) =>
  `In ${repo.name}, look for conflict markers in: ${listed(status.changed)}.`;

/**
 * Moves changes whose base has gone onto their repository's present base, if that has all that they started from.
 * A base that was chosen for the ticket is never swapped for another. True if any moved.
 */
export async function followRenamedBase(job: Job, changes: readonly Checkout[]): Promise<boolean> {
  const { id, options } = job.ticket;
  let hasMoved = false;
  for (const checkout of options.base || options.adopted ? [] : changes) {
    const { repo, worktree } = checkout;
    if ((await repo.branches()).tips.has(worktree.base) || (await repo.fetch(worktree.base))) continue;
    const { name, sha } = await repo.base();
    if (!(await repo.git.isAncestor(worktree.base_sha, sha))) continue;
    await remark(job.context, id, `${repo.name}'s ${worktree.base} is now called ${name}`);
    await record(job, checkout, { base: name });
    hasMoved = true;
  }
  return hasMoved;
}

/** The base's tip, fetched just now, if the change lacks it. */
export async function movedBase(job: Job, { repo, worktree }: Checkout): Promise<string | undefined> {
  const { base, base_sha, head, path } = worktree;
  const tip = await repo.fetch(base);
  if (!tip)
    throw refused(
      "no_base_branch",
      `${repo.name} no longer has the branch ${base}.`,
      `Restore it, then run ${rerun(job)}`,
    );
  if (tip === base_sha) return undefined;
  // The review saw nothing from before `base_sha`, and merging would bring back whatever was taken out there.
  if (!(await repo.git.isAncestor(base_sha, tip))) {
    throw refused(
      "base_rewritten",
      `${repo.name}'s ${base} was rewritten without ${shortSha(base_sha)}, which ${job.ticket.branch} still holds.`,
      `In ${shellWord(path)}, run git rebase --onto ${tip} ${base_sha} and t3 push --force-with-lease. Then run ${rerun(job)}`,
    );
  }
  return (await repo.git.isAncestor(tip, head)) ? undefined : tip;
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
    const tip = await movedBase(job, checkout);
    if (!tip) continue;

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

/** Somebody replaced commits that were published. Merging ours with theirs would undo that, so theirs are taken. */
async function followRewrite(job: Job, checkout: Checkout, tip: string): Promise<Advance> {
  requireClean(job, checkout);
  const saved = await setAside(job, checkout);
  await checkout.git.restore(branchOf(job.ticket), tip, []);
  await lookAgain(job, checkout);
  return {
    move: "recheck",
    note: `Somebody rewrote ${checkout.repo.name}'s branch as ${shortSha(tip)}; it will be checked and reviewed. What it had is saved as ${saved}`,
  };
}

/** Published commits were amended or dropped in the worktree. Merging the forge's branch would bring them back. */
async function refuseToRestore(job: Job, { repo, worktree }: Checkout, tip: string): Promise<void> {
  const branch = branchOf(job.ticket);
  const published = (await latestPullRequest(job.context.store, job.ticket.id, repo.name))?.head;
  for (const sha of new Set([tip, published ?? tip])) {
    const isOnlyThere = (await repo.git.isAncestor(sha, tip)) && !(await repo.git.isAncestor(sha, worktree.head));
    if (!isOnlyThere || !(await repo.git.branchOnceHad(branch, sha))) continue;
    throw refused(
      "branch_rewritten",
      `${branch} was rewritten here without ${shortSha(sha)}, which ${repo.name}'s remote still has.`,
      `In ${shellWord(worktree.path)}, run t3 push --force-with-lease, or git merge ${tip} to keep it. Then run ${rerun(job)}`,
    );
  }
}

/** Takes in what somebody else pushed to the ticket's branch. Undefined if the forge has nothing that we lack. */
export async function takeInPushes(
  job: Job,
  checkouts: readonly Checkout[],
  checkout: Checkout,
): Promise<Advance | undefined> {
  const { repo, worktree } = checkout;
  const tip = await repo.fetch(branchOf(job.ticket));
  if (!tip || tip === worktree.head) return undefined;
  // Their commits may hold a newer base, which is no part of the change.
  await repo.fetch(worktree.base);
  const isPublished = job.ticket.state === "shipped" || job.ticket.state === "in_review";
  if (isPublished && !(await repo.git.isAncestor(worktree.head, tip))) return followRewrite(job, checkout, tip);
  await refuseToRestore(job, checkout, tip);
  if (!(await mergeIn(job, checkout, tip, "the pushed commits")))
    return sendBack(job, checkouts, "conflict", conflictsOf(checkout));
  return {
    move: "recheck",
    note: `Somebody pushed ${shortSha(tip)} to ${repo.name}; it will be checked and reviewed`,
  };
}
