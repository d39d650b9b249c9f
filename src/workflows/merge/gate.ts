import { setTimeout as sleep } from "node:timers/promises";
import { decideMerge, explain, type Refusal } from "../../core/merge-gate.js";
import type { Check, HostedPull, Pull } from "../../core/ports/forge.js";
import { type Problem, refused } from "../../core/problems.js";
import { shortSha } from "../../core/text.js";
import { withdrawApprovals } from "../../store/approvals.js";
import { passedAt, recordEvidence } from "../../store/evidence.js";
import { latestPullRequest, recordPull } from "../../store/pull-requests.js";
import type { PullRequest } from "../../store/schema.js";
import type { Advance } from "../deliver/step.js";
import { type Job, nameOf } from "../job.js";
import type { Checkout } from "../workspace/checkout.js";

/** A forge works out mergeability in the background, usually within a few seconds of a push. */
export const SETTLING_PAUSES_MS = [200, 400, 800, 1600, 3200];

/** One change's pull request, as the forge has it now, and what stands in the way of merging it. */
export interface Reading {
  checkout: Checkout;
  record: PullRequest;
  pull: Pull;
  checks: Check[];
  refusals: Refusal[];
}

/** Whether a merged pull request took the change with it, rather than an earlier commit of the same branch. */
export async function tookChange(job: Job, { repo, worktree }: Checkout, pull: Pull | HostedPull): Promise<boolean> {
  if (pull.state !== "merged") return false;
  if (pull.head === worktree.head) return true;
  if (await repo.git.isAncestor(pull.head, worktree.head)) return false;
  // Whoever rewrote the published commit before merging has decided what becomes of it.
  const record = await latestPullRequest(job.context.store, job.ticket.id, repo.name);
  if (record?.number === pull.number && record.head === worktree.head) return true;
  const remote = await repo.remote();
  if (remote && "headRef" in pull) await repo.exclusively(() => repo.git.fetchCommits(remote, pull.headRef));
  return repo.git.isAncestor(worktree.head, pull.head);
}

/** Records what the forge says of a change's pull request, and with it the change's merge if there has been one. */
export async function recordReading(job: Job, checkout: Checkout, pull: Pull): Promise<PullRequest> {
  const { worktree } = checkout;
  const hasLanded = await tookChange(job, checkout, pull);
  return job.context.store.write(async (tx) => {
    const message = `${pull.url} merged at ${shortSha(pull.head)}`;
    if (hasLanded) await recordEvidence(tx, worktree, "merge", { passed: true, message });
    return recordPull(tx, job.ticket.id, worktree.repo, pull);
  });
}

/** Undefined if the change turns out to have merged. */
async function readOnce(job: Job, checkout: Checkout, number: number): Promise<Reading | undefined> {
  const { repo, worktree } = checkout;
  const forge = await repo.forge();
  const pull = await forge.readPull(number);
  const record = await recordReading(job, checkout, pull);
  const passed = await passedAt(job.context.store, worktree);
  if (passed.has("merge")) return undefined;
  if (pull.state !== "open")
    return { checkout, record, pull, checks: [], refusals: [{ code: "pull_request_not_open", state: pull.state }] };

  const [checks, changesRequestedBy] = await Promise.all([forge.readChecks(pull), forge.changesRequestedBy(number)]);
  const decision = decideMerge({
    pull,
    checks,
    changesRequestedBy,
    expectedBase: worktree.base,
    reviewed: passed.has("checks") && passed.has("review") ? worktree.head : undefined,
    expectsChecks: repo.config.ci,
  });
  return { checkout, record, pull, checks, refusals: decision.ok ? [] : decision.refusals };
}

/** The live facts of one change, once they have settled. Undefined if it has merged. */
export async function readChange(job: Job, change: Checkout): Promise<Reading | undefined> {
  const { repo, worktree } = change;
  const record = await latestPullRequest(job.context.store, job.ticket.id, repo.name);
  if (!record) {
    const message = `Cannot merge ${nameOf(job)}: ${repo.name} at ${shortSha(worktree.head)} has no pull request.`;
    throw refused("no_pull_request", message, `t3 pr create ${nameOf(job)}`);
  }
  let reading = await readOnce(job, change, record.number);
  for (const pause of SETTLING_PAUSES_MS) {
    if (reading?.refusals.map(({ code }) => code).join() !== "mergeability_unknown") break;
    await sleep(pause, undefined, { signal: job.context.signal });
    reading = await readOnce(job, change, record.number);
  }
  return reading;
}

/** Reads each change that has not merged yet. */
export async function readGate(job: Job, changes: readonly Checkout[]): Promise<Reading[]> {
  const readings = [];
  for (const change of changes) readings.push(await readChange(job, change));
  return readings.filter((reading) => reading !== undefined);
}

export const problemsOf = (job: Job, readings: readonly Reading[]): Problem[] =>
  readings.flatMap(({ refusals, pull }) => refusals.map((refusal) => explain(refusal, pull.url, nameOf(job))));

/** Commits that nobody reviewed are on the branch, so no approval given so far may be used. */
export async function distrustHead(job: Job, advance: Advance, problems: Problem[]): Promise<Advance> {
  await job.context.store.write((tx) => withdrawApprovals(tx, job.ticket.id, ["pending", "approved"]));
  return { ...advance, stop: problems };
}
