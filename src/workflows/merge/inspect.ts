import { hasMerged } from "../../core/machines/ticket.js";
import { isTemporary } from "../../core/merge-gate.js";
import { Failure, type Problem, type Waiting } from "../../core/problems.js";
import { clip, oneLine, shortSha } from "../../core/text.js";
import { weighWrite } from "../../runtime/outside-writes.js";
import { listApprovals } from "../../store/approvals.js";
import { passedAt } from "../../store/evidence.js";
import { deliverNow, queueDelivery } from "../deliver/deliver.js";
import { changesOf } from "../deliver/step.js";
import { type Job, nameOf, rerun } from "../job.js";
import type { Checkout } from "../workspace/checkout.js";
import { openWorkspace } from "../workspace/provision.js";
import { describeMerge, mergeTarget } from "./approval.js";
import { movedBase } from "./catch-up.js";
import { problemsOf, readChange, type Reading } from "./gate.js";
import { unheard } from "./reviewers.js";

export interface Inspection {
  obstacles: Problem[];
  /** Every obstacle may go away by itself. */
  onlyWaiting: boolean;
  /** Why a person has yet to approve. Null if none needs to. */
  needsApproval: string | null;
  /** Repositories whose base has moved, and would be merged in and tested first. */
  behind: string[];
}

async function lacksOnRecord(job: Job, reading: Reading): Promise<Problem[]> {
  const { checkout, pull } = reading;
  const name = nameOf(job);
  const problem = (code: string, why: string, next: string) => ({
    code,
    message: `Cannot merge ${pull.url}: ${why}.`,
    next,
  });
  const isCleared = (await passedAt(job.context.store, checkout.worktree)).has("clear");
  const comments = (await unheard(job, [reading])).map(({ author, text }) =>
    problem(
      "unheard_comment",
      `${author} wrote "${clip(oneLine(text), 200)}"`,
      `${rerun(job)} gives it to the agent, and t3 ticket clear ${name} sets it aside.`,
    ),
  );
  if (isCleared) return comments;
  return [
    problem("needs_clear", `${shortSha(checkout.worktree.head)} has no CLEAR`, `t3 ticket clear ${name}`),
    ...comments,
  ];
}

async function missingApproval(
  job: Job,
  checkouts: Checkout[],
  readings: readonly Reading[],
): Promise<string | undefined> {
  const { context, ticket } = job;
  const shown = await describeMerge(job, checkouts);
  const verdict = await weighWrite(
    { ...context, actor: "worker" },
    ticket,
    "merge",
    await mergeTarget(job, readings),
    shown,
  );
  const approvals = await listApprovals(context.store, ticket, ["approved"]);
  const isApproved = approvals.some(({ action, target }) => action === "merge" && target === shown.target);
  return verdict.answer === "allow" || isApproved ? undefined : verdict.reason;
}

/** All that stands between a ticket and its merge, by the merge's own gate. It writes nothing to the forge. */
export async function inspectMerge(job: Job): Promise<Inspection> {
  const { state } = job.ticket;
  if (hasMerged(state)) return { obstacles: [], onlyWaiting: false, needsApproval: null, behind: [] };
  const lasting: Problem[] = [];
  /** A refusal would stop the merge itself. Here it joins the list. */
  const noting = <T>(work: Promise<T>) =>
    work.catch((error: unknown) => {
      if (!(error instanceof Failure && error.status === "refused")) throw error;
      lasting.push(...error.problems);
      return undefined;
    });

  const checkouts = await openWorkspace(job);
  const changes = await changesOf(job, checkouts);
  const readings = [];
  const behind = [];
  for (const change of changes) {
    const reading = await noting(readChange(job, change));
    if (!reading) continue;
    readings.push(reading);
    lasting.push(...(await lacksOnRecord(job, reading)));
    if (await noting(movedBase(job, change))) behind.push(change.repo.name);
  }
  const mergedOnForge = state === "shipped" && readings.length === 0;
  if (lasting.length === 0 && state !== "in_review" && !mergedOnForge) {
    const next = changes.length > 0 && readings.length === 0 ? "t3 followup sync" : rerun(job);
    lasting.push({ code: "wrong_state", message: `Cannot merge ${nameOf(job)}: it is ${state}.`, next });
  }
  const needsApproval = readings.length > 0 && (await noting(missingApproval(job, checkouts, readings)));
  return {
    obstacles: [...problemsOf(job, readings), ...lasting],
    onlyWaiting: lasting.length === 0 && readings.every(({ refusals }) => refusals.every(isTemporary)),
    needsApproval: needsApproval || null,
    behind,
  };
}

/** Merges a ticket that its inspection lets through, and gives what it waits for if it must. */
export async function mergeInspected(
  job: Job,
  { obstacles, onlyWaiting }: Inspection,
  { dryRun, waitSeconds }: { dryRun: boolean; waitSeconds: number },
): Promise<Waiting | undefined> {
  if (obstacles.length > 0) {
    if (!onlyWaiting) throw new Failure("refused", obstacles);
    const message = obstacles
      .map((obstacle) => obstacle.message)
      .join(" ")
      .replace(/\.$/, "");
    return { kind: "checks", id: null, message, next: "Run it again in a while" };
  }
  if (dryRun || hasMerged(job.ticket.state)) return undefined;
  await queueDelivery(job.context, job.ticket.id, {});
  return deliverNow(job.context, job, waitSeconds);
}
