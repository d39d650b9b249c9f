import { authorize, type Target } from "../../core/permissions.js";
import { shortSha } from "../../core/text.js";
import type { Shown } from "../../runtime/outside-writes.js";
import { latestEvidence } from "../../store/evidence.js";
import { latestPullRequest } from "../../store/pull-requests.js";
import type { Job } from "../job.js";
import { isAdversarial } from "../pulls/trust.js";
import { type Checkout, hasCommits } from "../workspace/checkout.js";
import type { Reading } from "./gate.js";

/** What the permission function needs to know of a merge. Trust costs a request, so it is looked up only if it matters. */
export async function mergeTarget(job: Job, readings: readonly Reading[]): Promise<Target> {
  const target = { policy: job.settings, fromStranger: job.ticket.text.fromStranger, untrustedAuthors: [] };
  if (authorize("worker", "merge", target).answer !== "allow") return target;
  const untrustedAuthors = [];
  for (const { checkout, pull } of readings) {
    if (await isAdversarial(job, checkout.repo, pull.author)) untrustedAuthors.push(pull.author || "an unknown author");
  }
  return { ...target, untrustedAuthors };
}

/**
 * One approval covers the whole ticket. It is bound to the commits that were reviewed, so it outlasts a clean merge
 * of the base and the merging of the ticket's earlier pull requests, and nothing else.
 */
export async function describeMerge(
  { context: { store }, ticket }: Job,
  checkouts: readonly Checkout[],
): Promise<Shown> {
  const parts = await Promise.all(
    checkouts.filter(hasCommits).map(async ({ worktree, repo }) => {
      const { head, base, base_sha } = worktree;
      const pull = await latestPullRequest(store, ticket.id, repo.name);
      const review = await latestEvidence(store, worktree, "review");
      const checks = (await latestEvidence(store, worktree, "checks"))?.detail.replaceAll("\n", "`, `");
      const screenshots = (await latestEvidence(store, worktree, "e2e"))?.detail;
      const verdict = `${repo.name} passed \`${checks}\` and was approved by ${review?.run_id ? "an independent review" : "you"}.`;
      return {
        target: `${repo.name}#${pull?.number}@${review?.origin} into ${base}`,
        summary: `${pull?.url} at ${shortSha(head)} into ${base}`,
        detail: [verdict, review?.detail, screenshots && `Screenshots:\n${screenshots}`].filter(Boolean).join("\n"),
        commit: { repo: repo.name, path: repo.config.path, base: base_sha, sha: head },
      };
    }),
  );
  return {
    target: parts.map(({ target }) => target).join(", "),
    summary: `Merge ${parts.map(({ summary }) => summary).join(", then ")}`,
    detail: parts.map(({ detail }) => detail).join("\n\n"),
    commits: parts.map(({ commit }) => commit),
  };
}
