import { setTimeout as sleep } from "node:timers/promises";
import { decideMerge, explain, isTemporary, type Refusal } from "../../core/merge-gate.js";
import type { Check, Pull } from "../../core/ports/forge.js";
import { Failure, type Problem, refused, type Waiting } from "../../core/problems.js";
import { clip, inert, shortSha, tail } from "../../core/text.js";
import type { Parked } from "../../runtime/scheduler.js";
import { withdrawApprovals } from "../../store/approvals.js";
import { passedAt, recordEvidence } from "../../store/evidence.js";
import { latestPullRequest, movePullRequest, recordPull } from "../../store/pull-requests.js";
import { withdrawQuestions } from "../../store/questions.js";
import type { PullRequest } from "../../store/schema.js";
import { type Job, nameOf, rerun } from "../job.js";
import type { Checkout } from "../workspace/checkout.js";
import { catchUp, takeInPushes } from "./catch-up.js";
import { type Advance, ask, awaitAnswer, type Outcome, sendBack } from "../deliver/step.js";
import { hearReviewers } from "./reviewers.js";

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

/** Records what the forge says of a change's pull request, and with it the merge if there has been one. */
export function recordReading({ context, ticket }: Job, { worktree }: Checkout, pull: Pull): Promise<PullRequest> {
  return context.store.write(async (tx) => {
    const message = `${pull.url} merged at ${shortSha(pull.head)}`;
    if (pull.state === "merged") await recordEvidence(tx, worktree, "merge", { passed: true, message });
    return recordPull(tx, ticket.id, worktree.repo, pull);
  });
}

async function readOnce(job: Job, checkout: Checkout, number: number): Promise<Reading> {
  const { repo, worktree } = checkout;
  const forge = await repo.forge();
  const pull = await forge.readPull(number);
  const record = await recordReading(job, checkout, pull);
  const [checks, changesRequestedBy] =
    pull.state === "open" ? await Promise.all([forge.readChecks(pull), forge.changesRequestedBy(number)]) : [[], []];
  const passed = await passedAt(job.context.store, worktree);
  const decision = decideMerge({
    pull,
    checks,
    changesRequestedBy,
    expectedBase: worktree.base,
    reviewed: passed.has("checks") && passed.has("review") ? worktree.head : undefined,
    expectsChecks: repo.config.ci && pull.state === "open",
  });
  return { checkout, record, pull, checks, refusals: decision.ok ? [] : decision.refusals };
}

/** Reads the live facts of each change that has not merged yet. */
export async function readGate(job: Job, changes: readonly Checkout[]): Promise<Reading[]> {
  const readings = [];
  for (const change of changes) {
    const { number = 0 } = (await latestPullRequest(job.context.store, job.ticket.id, change.repo.name)) ?? {};
    let reading = await readOnce(job, change, number);
    for (const pause of SETTLING_PAUSES_MS) {
      if (reading.refusals.map(({ code }) => code).join() !== "mergeability_unknown") break;
      await sleep(pause, undefined, { signal: job.context.signal });
      reading = await readOnce(job, change, number);
    }
    if (reading.pull.state !== "merged") readings.push(reading);
  }
  return readings;
}

export const problemsOf = (job: Job, readings: readonly Reading[]): Problem[] =>
  readings.flatMap(({ refusals, pull }) => refusals.map((refusal) => explain(refusal, pull.url, nameOf(job))));

/** Polls quickly just after a push, and less often the longer CI takes. */
export function awaitForge(job: Job, message: string, since: number, kind: Waiting["kind"] = "checks"): Parked {
  const now = job.context.now();
  const pause = Math.min(30_000, Math.max(500, (now - since) / 5));
  return {
    waiting: { kind, id: null, message, next: `${rerun(job)} --wait SECONDS waits longer` },
    wakeAt: now + pause,
  };
}

/** Commits that nobody reviewed are on the branch, so no approval given so far may be used. */
export async function distrustHead(job: Job, advance: Advance, problems: Problem[]): Promise<Advance> {
  await job.context.store.write((tx) => withdrawApprovals(tx, job.ticket.id, ["pending", "approved"]));
  return { ...advance, stop: problems };
}

async function describeRedChecks(readings: readonly Reading[]): Promise<string> {
  const reports = readings.flatMap(({ checks, checkout }) =>
    checks
      .filter(({ state }) => state === "failed")
      .slice(0, 5)
      .map(async (check) => {
        const log = tail(inert(await check.readLog()).trim(), 6000);
        return `In ${checkout.repo.name}, the CI check ${check.name} failed${check.url ? ` (${check.url})` : ""}:\n\n${log}`;
      }),
  );
  return (await Promise.all(reports)).join("\n\n");
}

/** No checks may only mean that CI has not started, so wait a while. Only the overlay can say that there is no CI. */
async function askAboutMissingCi(job: Job, { record, checkout }: Reading): Promise<Parked | undefined> {
  const { context, settings, ticket } = job;
  if (context.now() - record.pushed_at < settings.ci_start_seconds * 1000) return undefined;
  const key = `ci of ${record.repo} at ${record.head}`;
  const text = `No CI check has reported on ${record.url}. If ${checkout.repo.name} has no CI, say so with t3 init --no-ci, or "ci": false in its overlay. Otherwise start CI. Any answer makes t3 look again.`;
  const question = await ask(job, key, text);
  if (question.answer === null) return awaitAnswer(question);
  await context.store.write((tx) => withdrawQuestions(tx, ticket.id, question.id));
  return awaitAnswer(await ask(job, key, text));
}

/** Queued is not merged: the forge tests the pull request once more, and may throw it out. */
async function followQueue(job: Job, readings: readonly Reading[]): Promise<Parked | undefined> {
  const ejected = readings.find(
    ({ record, pull }) => record.state === "queued" && pull.state === "open" && !pull.queued,
  );
  if (ejected) {
    await job.context.store.write(async (tx) => {
      await movePullRequest(tx, ejected.record.id, "eject");
      await withdrawApprovals(tx, job.ticket.id, ["pending", "approved"]);
    });
    throw refused(
      "ejected",
      `${ejected.pull.url} left the merge queue without merging.`,
      `The forge says why. ${rerun(job)} starts the merge over.`,
    );
  }
  const queued = readings.find(({ pull }) => pull.queued);
  return queued && awaitForge(job, `${queued.pull.url} is in the merge queue`, job.ticket.moved_at, "merge_queue");
}

/** What to do about all that the forge shows. Undefined when nothing stands in the way. */
export async function handleRefusals(
  job: Job,
  checkouts: Checkout[],
  readings: readonly Reading[],
): Promise<Outcome | undefined> {
  const having = (...codes: Refusal["code"][]) =>
    readings.filter(({ refusals }) => refusals.some(({ code }) => codes.includes(code)));
  const problems = problemsOf(job, readings);
  const inQueue = await followQueue(job, readings);
  if (inQueue) return inQueue;
  if (having("pull_request_not_open", "wrong_base", "needs_review").length > 0) throw new Failure("refused", problems);

  for (const { checkout, record } of having("head_moved")) {
    const advance = await takeInPushes(job, checkouts, checkout);
    if (advance)
      return distrustHead(
        job,
        advance,
        problems.filter(({ code }) => code === "head_moved"),
      );
    return awaitForge(job, `${record.url} does not show the latest push yet`, record.pushed_at);
  }
  const conflicting = having("conflict").map(({ checkout }) => checkout);
  const caughtUp = await catchUp(job, checkouts, conflicting);
  if (caughtUp) return caughtUp;
  if (having("checks_failed").length > 0) return sendBack(job, checkouts, "ci", await describeRedChecks(readings));
  const heard = await hearReviewers(job, checkouts, readings);
  if (heard || problems.length === 0) return heard;
  // A conflict that git does not see is the forge's answer from before the last push.
  if (
    !readings.every(({ refusals }) => refusals.every((refusal) => isTemporary(refusal) || refusal.code === "conflict"))
  ) {
    throw new Failure("refused", problems);
  }

  const [silent] = having("no_checks");
  const message = clip(
    problems.map((problem) => problem.message.replace(/^Cannot merge /, "").replace(/\.$/, "")).join("; "),
    500,
  );
  return (
    (silent && (await askAboutMissingCi(job, silent))) ??
    awaitForge(job, message, Math.max(...readings.map(({ record }) => record.pushed_at)))
  );
}
