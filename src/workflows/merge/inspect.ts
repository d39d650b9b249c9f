import { isTemporary } from "../../core/merge-gate.js";
import { authorize } from "../../core/permissions.js";
import type { Problem } from "../../core/problems.js";
import { shortSha } from "../../core/text.js";
import { findDenial, listApprovals } from "../../store/approvals.js";
import { passedAt } from "../../store/evidence.js";
import { latestPullRequest } from "../../store/pull-requests.js";
import { changesOf } from "../deliver/step.js";
import { type Job, nameOf, rerun } from "../job.js";
import { openWorkspace } from "../workspace/provision.js";
import { describeMerge, mergeTarget } from "./approval.js";
import { isBehind } from "./catch-up.js";
import { problemsOf, readGate } from "./gate.js";

export interface Inspection {
  obstacles: Problem[];
  /** Every obstacle may go away by itself. */
  onlyWaiting: boolean;
  /** Why a person has yet to approve. Null if none needs to. */
  needsApproval: string | null;
  /** Repositories whose base has moved, and would be merged in and tested first. */
  behind: string[];
}

/** All that stands between a ticket and its merge, by the merge's own gate. It writes nothing to the forge. */
export async function inspectMerge(job: Job): Promise<Inspection> {
  const { context, ticket } = job;
  const name = nameOf(job);
  const checkouts = await openWorkspace(job);
  const changes = await changesOf(job, checkouts);
  const lasting: Problem[] = [];
  const published = [];
  for (const change of changes) {
    const where = `${change.repo.name} at ${shortSha(change.worktree.head)}`;
    if (await latestPullRequest(context.store, ticket.id, change.repo.name)) published.push(change);
    else
      lasting.push({
        code: "no_pull_request",
        message: `Cannot merge ${name}: ${where} has no pull request.`,
        next: `t3 pr create ${name}`,
      });
  }
  const readings = await readGate(job, published);
  for (const {
    checkout: { worktree },
    pull,
  } of readings) {
    if ((await passedAt(context.store, worktree)).has("clear")) continue;
    lasting.push({
      code: "needs_clear",
      message: `Cannot merge ${pull.url}: ${shortSha(worktree.head)} has no CLEAR.`,
      next: `t3 ticket clear ${name}`,
    });
  }
  const allMerged = changes.length > 0 && readings.length === 0;
  if (lasting.length === 0 && ticket.state !== "in_review" && !allMerged) {
    lasting.push({ code: "wrong_state", message: `Cannot merge ${name}: it is ${ticket.state}.`, next: rerun(job) });
  }

  const shown = await describeMerge(job, checkouts);
  const denial = await findDenial(context.store, ticket, "merge", shown.target);
  if (denial)
    lasting.push({
      code: "approval_denied",
      message: `Cannot merge ${name}: you denied approval ${denial.id}.`,
      next: `${rerun(job)} --feedback TEXT`,
    });
  const verdict = authorize("worker", "merge", await mergeTarget(job, readings));
  const isApproved = (await listApprovals(context.store, ticket.id, ["approved"])).some(
    ({ action, target }) => action === "merge" && target === shown.target,
  );
  const behind = [];
  for (const { checkout } of readings) if (await isBehind(checkout)) behind.push(checkout.repo.name);
  return {
    obstacles: [...problemsOf(job, readings), ...lasting],
    onlyWaiting: lasting.length === 0 && readings.every(({ refusals }) => refusals.every(isTemporary)),
    needsApproval: verdict.answer === "allow" || isApproved ? null : verdict.reason,
    behind,
  };
}
