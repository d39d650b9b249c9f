import { setTimeout as sleep } from "node:timers/promises";
import type { MergeOutcome } from "../../core/ports/forge.js";
import { refused } from "../../core/problems.js";
import { shortSha } from "../../core/text.js";
import { type Permit, seekPermit, writeOutside } from "../../runtime/outside-writes.js";
import { latestEvidence, recordEvidence } from "../../store/evidence.js";
import { withLock } from "../../store/locks.js";
import { latestPullRequest, movePullRequest } from "../../store/pull-requests.js";
import { type Job, rerun } from "../job.js";
import { type Checkout, hasCommits } from "../workspace/checkout.js";
import { catchUp } from "./catch-up.js";
import { awaitForge, handleRefusals, type Reading, readGate, recordReading, SETTLING_PAUSES_MS } from "./gate.js";
import { pullText } from "./pull-text.js";
import { changesOf, type Outcome } from "./step.js";

const mergedElsewhere: Outcome = { move: "reconcile_merged", note: "The forge shows it as merged" };

/** The first half of the contract: CLEAR names the full SHA that was checked, reviewed and found green. */
export async function recordClearance({ context }: Job, readings: readonly Reading[]): Promise<void> {
  await context.store.write(async (tx) => {
    for (const { checkout, record } of readings) {
      const { worktree } = checkout;
      const { origin, run_id: run } = (await latestEvidence(tx, worktree, "review")) ?? {};
      await recordEvidence(tx, worktree, "clear", {
        passed: true,
        message: `CLEAR for ${worktree.repo} at ${worktree.head}`,
        origin,
        run,
      });
      if (record.state === "open") await movePullRequest(tx, record.id, "request_review");
    }
  });
}

export async function clear(job: Job, checkouts: Checkout[]): Promise<Outcome> {
  const readings = await readGate(job, await changesOf(job, checkouts));
  if (readings.length === 0) return mergedElsewhere;
  const setback = await handleRefusals(job, checkouts, readings);
  if (setback) return setback;
  await recordClearance(job, readings);
  return { move: "request_review", note: "Cleared to merge" };
}

/**
 * One approval covers the whole ticket. It is bound to the commits that were reviewed, so it outlasts a clean merge
 * of the base and the merging of the ticket's earlier pull requests, and nothing else.
 */
async function seekMergePermit(job: Job, checkouts: readonly Checkout[]) {
  const { context, ticket, settings } = job;
  const parts = await Promise.all(
    checkouts.filter(hasCommits).map(async ({ worktree }) => ({
      worktree,
      pull: await latestPullRequest(context.store, ticket.id, worktree.repo),
      review: await latestEvidence(context.store, worktree, "review"),
      checks: await latestEvidence(context.store, worktree, "checks"),
    })),
  );
  const details = parts.map(({ worktree, checks, review }) =>
    [
      `${worktree.repo} passed \`${checks?.detail.replaceAll("\n", "`, `")}\` and was approved by ${review?.run_id ? "an independent review" : "you"}.`,
      review?.detail,
    ]
      .filter(Boolean)
      .join("\n"),
  );
  return seekPermit(
    context,
    ticket,
    "merge",
    { policy: settings },
    {
      target: parts
        .map(({ worktree, pull, review }) => `${worktree.repo}#${pull?.number}@${review?.origin} into ${worktree.base}`)
        .join(", "),
      summary: `Merge ${parts.map(({ worktree, pull }) => `${pull?.url} at ${shortSha(worktree.head)} into ${worktree.base}`).join(", then ")}`,
      detail: details.join("\n\n"),
      commits: parts.map(({ worktree }) => ({ repo: worktree.repo, base: worktree.base_sha, sha: worktree.head })),
    },
  );
}

async function mergeOne(job: Job, permit: Permit, { checkout, record }: Reading): Promise<MergeOutcome> {
  const { repo, worktree } = checkout;
  const forge = await repo.forge();
  const { title, body } = await pullText(job, checkout);
  const suffix = repo.hosting.kind === "hosted" ? ` (#${record.number})` : "";
  // A push can land after our read, so the forge must check the SHA too.
  const request = { sha: worktree.head, method: repo.config.merge_method, title: title + suffix, body };
  let outcome: MergeOutcome | undefined;

  return writeOutside(job.context, permit, {
    key: `merge ${job.ticket.id} ${repo.name} ${worktree.head}`,
    description: `Ask for ${record.url} to be merged at ${shortSha(worktree.head)}`,
    async act() {
      outcome = await forge.merge(record.number, request);
    },
    async readBack(): Promise<MergeOutcome | undefined> {
      if (outcome && outcome.kind !== "merged") return outcome;
      const pull = await forge.readPull(record.number);
      if (pull.state !== "merged") return undefined;
      await recordReading(job, checkout, pull);
      return { kind: "merged" };
    },
  });
}

/** Undefined when the forge was not ready, or refused a head that has just moved: the gate must be read again. */
async function attemptMerge(job: Job, checkouts: Checkout[]): Promise<Outcome | undefined> {
  const readings = await readGate(job, await changesOf(job, checkouts));
  if (readings.length === 0) return mergedElsewhere;
  const setback = await handleRefusals(job, checkouts, readings);
  if (setback) return setback;
  const permit = await seekMergePermit(job, checkouts);
  if ("waiting" in permit) return permit;
  const caughtUp = await catchUp(
    job,
    checkouts,
    readings.map(({ checkout }) => checkout),
  );
  if (caughtUp) return caughtUp;

  for (const reading of readings) {
    const { id, state, url } = reading.record;
    if (state === "review_requested") await job.context.store.write((tx) => movePullRequest(tx, id, "approve"));
    const outcome = await mergeOne(job, permit, reading);
    if (outcome.kind === "blocked")
      throw refused(
        "merge_refused",
        `The forge would not merge ${url}: ${outcome.reason}`,
        `Put that right, then run ${rerun(job)}`,
      );
    if (outcome.kind !== "merged") return undefined;
  }
  return {
    move: "mark_merged",
    note: `Merged ${readings.map(({ record }) => record.url).join(" and ")}`,
    spend: permit.approval,
  };
}

/** The second half of the contract: re-read the live facts, then hand the cleared SHA to the forge. */
export async function merge(job: Job, checkouts: Checkout[]): Promise<Outcome> {
  for (const pause of SETTLING_PAUSES_MS) {
    // Tickets take turns, or one could land between another's look at the base and its merge.
    const outcome = await withLock(job.context, `merge ${job.ticket.overlay}`, () => attemptMerge(job, checkouts));
    if (outcome) return outcome;
    await sleep(pause, undefined, { signal: job.context.signal });
  }
  return awaitForge(job, "The forge is not ready to merge yet", job.ticket.moved_at);
}
