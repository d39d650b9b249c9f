import { setTimeout as sleep } from "node:timers/promises";
import type { MergeOutcome } from "../../core/ports/forge.js";
import { refused } from "../../core/problems.js";
import { shortSha } from "../../core/text.js";
import { type Permit, seekPermit, writeOutside } from "../../runtime/outside-writes.js";
import { latestEvidence, recordEvidence } from "../../store/evidence.js";
import { listPullRequests, movePullRequest } from "../../store/pull-requests.js";
import { type Job, rerun } from "../job.js";
import { type Checkout, hasCommits } from "../workspace/checkout.js";
import { describeMerge, mergeTarget } from "./approval.js";
import { catchUp } from "./catch-up.js";
import { awaitForge, handleRefusals, type Reading, readGate, recordReading, SETTLING_PAUSES_MS } from "./gate.js";
import { changesOf, type Outcome } from "../deliver/step.js";
import { enterLanes, exclusivelyMerging } from "./lane.js";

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
  const suffix =
    repo.hosting.kind === "hosted" ? ` (${repo.hosting.forge.kind === "gitlab" ? "!" : "#"}${record.number})` : "";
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
      const live = await forge.readPull(record.number);
      if (live.state !== "merged") return live.queued ? { kind: "queued" } : undefined;
      await recordReading(job, checkout, live);
      return { kind: "merged" };
    },
  });
}

/** Gives the forge's answer for the first pull request that did not merge. Those after it are not tried. */
async function mergeInOrder(job: Job, permit: Permit, readings: readonly Reading[]): Promise<MergeOutcome> {
  const { store } = job.context;
  for (const reading of readings) {
    const { id, state, url } = reading.record;
    await store.write(async (tx) => {
      if (state === "open") await movePullRequest(tx, id, "request_review");
      if (state !== "approved") await movePullRequest(tx, id, "approve");
    });
    const outcome = await mergeOne(job, permit, reading);
    if (outcome.kind === "queued") await store.write((tx) => movePullRequest(tx, id, "enqueue"));
    if (outcome.kind === "blocked") {
      const landed = (await listPullRequests(store, job.ticket.id))
        .filter((pull) => pull.state === "merged")
        .map((pull) => pull.url);
      const soFar = landed.length > 0 ? `\nAlready merged: ${landed.join(", ")}.` : "";
      throw refused(
        "merge_refused",
        `The forge would not merge ${url}: ${outcome.reason}${soFar}`,
        `Put that right, then run ${rerun(job)}`,
      );
    }
    if (outcome.kind !== "merged") return outcome;
  }
  return { kind: "merged" };
}

/** Undefined when the gate must be read again: the forge queued it, was not ready, or saw the head move just now. */
async function attemptMerge(job: Job, checkouts: Checkout[]): Promise<Outcome | undefined> {
  const readings = await readGate(job, await changesOf(job, checkouts));
  if (readings.length === 0) return mergedElsewhere;
  const setback = await handleRefusals(job, checkouts, readings);
  if (setback) return setback;
  const permit = await seekPermit(
    job.context,
    job.ticket,
    "merge",
    await mergeTarget(job, readings),
    await describeMerge(job, checkouts),
  );
  if ("waiting" in permit) return permit;

  const changes = readings.map(({ checkout }) => checkout);
  const detour = (await enterLanes(job, changes)) ?? (await catchUp(job, checkouts, changes));
  if (detour) return detour;
  if ((await mergeInOrder(job, permit, readings)).kind !== "merged") return undefined;
  return {
    move: "mark_merged",
    note: `Merged ${readings.map(({ record }) => record.url).join(" and ")}`,
    spend: permit.approval,
  };
}

/** The second half of the contract: re-read the live facts, then hand the cleared SHA to the forge. */
export async function merge(job: Job, checkouts: Checkout[]): Promise<Outcome> {
  for (const pause of SETTLING_PAUSES_MS) {
    const outcome = await exclusivelyMerging(job, checkouts.filter(hasCommits), () => attemptMerge(job, checkouts));
    if (outcome) return outcome;
    await sleep(pause, undefined, { signal: job.context.signal });
  }
  return awaitForge(job, "The forge is not ready to merge yet", job.ticket.moved_at);
}
