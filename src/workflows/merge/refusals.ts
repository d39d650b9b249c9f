import { isTemporary, type Refusal } from "../../core/merge-gate.js";
import { Failure, refused, type Waiting } from "../../core/problems.js";
import { clip, inert, tail } from "../../core/text.js";
import type { Parked } from "../../runtime/scheduler.js";
import { withdrawApprovals } from "../../store/approvals.js";
import { movePullRequest } from "../../store/pull-requests.js";
import { withdrawQuestions } from "../../store/questions.js";
import { ask, awaitAnswer, type Outcome, sendBack } from "../deliver/step.js";
import { type Job, rerun } from "../job.js";
import type { Checkout } from "../workspace/checkout.js";
import { catchUp, followRenamedBase, takeInPushes } from "./catch-up.js";
import { distrustHead, problemsOf, type Reading } from "./gate.js";
import { leaveMergeQueues, recordEjection, wasTakenBack } from "./queue.js";
import { hearReviewers } from "./reviewers.js";

/** Polls quickly just after a push, and less often the longer CI takes. */
export function awaitForge(job: Job, message: string, since: number, kind: Waiting["kind"] = "checks"): Parked {
  const now = job.context.now();
  const pause = Math.min(30_000, Math.max(500, (now - since) / 5));
  return {
    waiting: { kind, id: null, message, next: `${rerun(job)} --wait SECONDS waits longer` },
    wakeAt: now + pause,
  };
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
      await recordEjection(tx, ejected.record);
      await withdrawApprovals(tx, job.ticket.id, ["pending", "approved"]);
    });
    throw refused(
      "ejected",
      `${ejected.pull.url} left the merge queue without merging.`,
      `The forge says why. ${rerun(job)} starts the merge over.`,
    );
  }
  const queued = readings.find(({ pull }) => pull.queued);
  if (!queued) return undefined;
  if (queued.record.state !== "open" && (await wasTakenBack(job.context.store, queued.record))) {
    await leaveMergeQueues(job.context, job.ticket.id);
    const message = `${queued.pull.url} no longer has your approval, so it may not stay in the merge queue.`;
    throw refused("approval_gone", message, rerun(job));
  }
  if (queued.record.state === "approved")
    await job.context.store.write((tx) => movePullRequest(tx, queued.record.id, "enqueue"));
  return awaitForge(job, `${queued.pull.url} is in the merge queue`, job.ticket.moved_at, "merge_queue");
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
  const astray = having("pull_request_not_open", "wrong_base").map(({ checkout }) => checkout);
  if (await followRenamedBase(job, astray)) return { move: "recheck", note: "Checking again for the renamed base" };
  if (having("pull_request_not_open", "wrong_base", "needs_review").length > 0) throw new Failure("refused", problems);

  const [moved] = having("head_moved");
  if (moved) {
    const advance = await takeInPushes(job, checkouts, moved.checkout);
    if (!advance)
      return awaitForge(job, `${moved.record.url} does not show the latest push yet`, moved.record.pushed_at);
    const why = problems.filter(({ code }) => code === "head_moved");
    return distrustHead(job, advance, why);
  }
  const conflicting = having("conflict").map(({ checkout }) => checkout);
  const caughtUp = await catchUp(job, checkouts, conflicting);
  if (caughtUp) return caughtUp;
  if (having("checks_failed").length > 0) return sendBack(job, checkouts, "ci", await describeRedChecks(readings));
  const heard = await hearReviewers(job, checkouts, readings);
  if (heard || problems.length === 0) return heard;
  // A conflict that git does not see is the forge's answer from before the last push.
  const mayPass = (refusal: Refusal) => isTemporary(refusal) || refusal.code === "conflict";
  if (!readings.every(({ refusals }) => refusals.every(mayPass))) throw new Failure("refused", problems);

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
