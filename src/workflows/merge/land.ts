import { setTimeout as sleep } from "node:timers/promises";
import type { MergeOutcome } from "../../core/ports/forge.js";
import { Failure, refused } from "../../core/problems.js";
import { shortSha } from "../../core/text.js";
import { type Permit, seekPermit, wasAttempted, writeOutside } from "../../runtime/outside-writes.js";
import { listApprovals } from "../../store/approvals.js";
import { latestEvidence, recordEvidence } from "../../store/evidence.js";
import { latestPullRequest, movePullRequest } from "../../store/pull-requests.js";
import { type Job, rerun } from "../job.js";
import { leaksInText, refuseLeaks } from "../leaks/gates.js";
import { type Checkout, hasCommits } from "../workspace/checkout.js";
import { describeMerge, mergeTarget } from "./approval.js";
import { catchUp } from "./catch-up.js";
import { type Reading, readGate, recordReading, SETTLING_PAUSES_MS } from "./gate.js";
import { changesOf, type Outcome } from "../deliver/step.js";
import { mergeKey, settleInterruptedMerge } from "./interrupted.js";
import { enterLanes, exclusivelyMerging } from "./lane.js";
import { awaitForge, handleRefusals } from "./refusals.js";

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

async function mergeOne(job: Job, permit: Permit, { checkout, record, pull }: Reading): Promise<MergeOutcome> {
  const { repo, worktree } = checkout;
  const forge = await repo.forge();
  const { title, body } = pull;
  // Somebody may have edited these on the forge, and the merge would put them into history for good.
  refuseLeaks(
    await leaksInText(job.context, { overlay: repo.overlay, repo }, `The text of ${record.url}`, `${title}\n${body}`),
  );
  const suffix =
    repo.hosting.kind === "hosted" ? ` (${repo.hosting.forge.kind === "gitlab" ? "!" : "#"}${record.number})` : "";
  // A push can land after our read, so the forge must check the SHA too.
  const request = { sha: worktree.head, method: repo.config.merge_method, title: title + suffix, body };
  let outcome: MergeOutcome | undefined;

  await job.context.store.write(async (tx) => {
    if (record.state === "open") await movePullRequest(tx, record.id, "request_review");
    if (record.state !== "approved") await movePullRequest(tx, record.id, "approve");
  });
  return writeOutside(job.context, permit, {
    key: mergeKey(worktree),
    description: `Ask for ${record.url} to be merged at ${shortSha(worktree.head)}`,
    // `settleInterruptedMerge` has done the waiting, before the gate read its facts.
    isRepeatable: true,
    async act() {
      outcome = await forge.merge(record.number, request);
    },
    async readBack(): Promise<MergeOutcome | undefined> {
      if (outcome && outcome.kind !== "merged") return outcome;
      const live = await forge.readPull(record.number);
      if (live.state !== "merged") return live.queued ? { kind: "queued" } : undefined;
      await recordReading(job, checkout, live);
      return { kind: "merged" };
    },
  });
}

async function urlsOf({ context, ticket }: Job, checkouts: readonly Checkout[]): Promise<string> {
  const pulls = await Promise.all(checkouts.map(({ repo }) => latestPullRequest(context.store, ticket.id, repo.name)));
  return pulls.map((pull) => pull?.url).join(" and ");
}

/** Every change has merged: at t3's request, which may have gone through a queue or outlived t3, or else without it. */
async function conclude(job: Job, checkouts: readonly Checkout[]): Promise<Outcome> {
  const { store } = job.context;
  const landed = checkouts.filter(hasCommits);
  const asked = await Promise.all(landed.map((checkout) => wasAttempted(store, mergeKey(checkout.worktree))));
  if (!asked.includes(true)) return mergedElsewhere;
  const approval = (await listApprovals(store, job.ticket, ["approved"])).find(({ action }) => action === "merge");
  return { move: "mark_merged", note: `Merged ${await urlsOf(job, landed)}`, spend: approval?.id };
}

/** Passes every change through the gate, and asks the forge to merge the first. Gives its answer, if it got that far. */
async function mergeNext(job: Job, checkouts: Checkout[]): Promise<Outcome | MergeOutcome> {
  for (const change of await changesOf(job, checkouts)) await settleInterruptedMerge(job, change);
  const readings = await readGate(job, await changesOf(job, checkouts));
  const [next] = readings;
  if (!next) return conclude(job, checkouts);
  const setback = await handleRefusals(job, checkouts, readings);
  if (setback) return setback;
  const target = await mergeTarget(job, readings);
  const permit = await seekPermit(job.context, job.ticket, "merge", target, await describeMerge(job, checkouts));
  if ("waiting" in permit) return permit;

  const changes = readings.map(({ checkout }) => checkout);
  const detour = (await enterLanes(job, changes)) ?? (await catchUp(job, checkouts, changes));
  if (detour) return detour;
  const answer = await mergeOne(job, permit, next);
  if (answer.kind === "queued") await job.context.store.write((tx) => movePullRequest(tx, next.record.id, "enqueue"));
  if (answer.kind !== "blocked") return answer;
  const message = `The forge would not merge ${next.record.url}: ${answer.reason}`;
  throw refused("merge_refused", message, `Put that right, then run ${rerun(job)}`);
}

/** The gate is read afresh after every answer, so each repository merges on facts from after the one before it. */
async function mergeInOrder(job: Job, checkouts: Checkout[]): Promise<Outcome> {
  const pauses = [...SETTLING_PAUSES_MS];
  while (pauses.length > 0) {
    const outcome = await exclusivelyMerging(job, checkouts.filter(hasCommits), () => mergeNext(job, checkouts));
    if (!("kind" in outcome)) return outcome;
    const pause = outcome.kind === "merged" ? 0 : pauses.shift();
    if (outcome.kind === "not_ready") await sleep(pause, undefined, { signal: job.context.signal });
  }
  return awaitForge(job, "The forge is not ready to merge yet", job.ticket.moved_at);
}

/** The second half of the contract: re-read the live facts, then hand the cleared SHA to the forge. */
export async function merge(job: Job, checkouts: Checkout[]): Promise<Outcome> {
  try {
    return await mergeInOrder(job, checkouts);
  } catch (error) {
    const left = await changesOf(job, checkouts);
    const landed = checkouts.filter((checkout) => hasCommits(checkout) && !left.includes(checkout));
    if (error instanceof Failure && landed.length > 0 && left.length > 0) {
      error.problems.push({
        code: "partly_merged",
        message: `Merged so far: ${await urlsOf(job, landed)}. Still to merge: ${await urlsOf(job, left)}.`,
        next: `${rerun(job)} goes on from there.`,
      });
    }
    throw error;
  }
}
