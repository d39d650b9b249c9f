import { Failure, refused } from "../../core/problems.js";
import { shortSha } from "../../core/text.js";
import { recordEvidence } from "../../store/evidence.js";
import { cancelTasks } from "../../store/tasks.js";
import { moveTicket, requireEvidence, updateTicket } from "../../store/tickets.js";
import { changesOf } from "../deliver/step.js";
import { type Job, nameOf, rerun } from "../job.js";
import { requireIdle } from "../workspace/here.js";
import { openWorkspace } from "../workspace/provision.js";
import { problemsOf, readGate } from "./gate.js";
import { recordClearance } from "./land.js";
import { nowHeard, unheard } from "./reviewers.js";

/**
 * Gives a CLEAR by hand, and the commits that it names. It rests on the cold review of each head, or on the person's
 * own if they name that head's full SHA. It also settles the comments made so far, which then go to no agent.
 */
export async function clearByHand(job: Job, reviewed: readonly string[]): Promise<{ repo: string; sha: string }[]> {
  const { context, ticket } = job;
  await requireIdle(job);
  const changes = await changesOf(job, await openWorkspace(job));
  const heads = changes.map(({ worktree }) => worktree.head);
  const stale = reviewed.find((sha) => !heads.includes(sha));
  if (stale) {
    const next = `Review what is there now with t3 ticket show ${nameOf(job)}, or let ${rerun(job)} do it.`;
    throw refused(
      "head_moved",
      `${shortSha(stale)} is not the head of ${nameOf(job)}${heads.length > 0 ? `, which is at ${heads.join(" and ")}` : ""}.`,
      next,
    );
  }
  await context.store.write(async (tx) => {
    for (const { worktree } of changes.filter((change) => reviewed.includes(change.worktree.head))) {
      await recordEvidence(tx, worktree, "review", {
        passed: true,
        message: `A person approved ${worktree.repo} at ${shortSha(worktree.head)}`,
      });
    }
  });
  await requireEvidence(context.store, ticket, "shipped", "be cleared", `t3 pr create ${nameOf(job)}`);

  const readings = await readGate(job, changes);
  const problems = problemsOf(job, readings);
  if (problems.length > 0) throw new Failure("refused", problems);
  if (readings.length === 0)
    throw refused("already_merged", `The forge shows ${nameOf(job)} as merged.`, "t3 followup sync");
  const settled = nowHeard(job, await unheard(job, readings));
  await recordClearance(job, readings);
  await context.store.write((tx) => updateTicket(tx, ticket.id, settled));
  if (ticket.state !== "in_review") {
    await context.store.write(async (tx) => {
      await cancelTasks(tx, ticket.id);
      if (ticket.state !== "shipped")
        for (const move of ["reconcile_reviewed", "ship"] as const) await moveTicket(tx, ticket.id, move);
      await moveTicket(tx, ticket.id, "request_review", "Cleared to merge");
    });
  }
  return readings.map(({ checkout: { worktree } }) => ({ repo: worktree.repo, sha: worktree.head }));
}
