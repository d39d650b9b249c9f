import type { HostedPull, MergeOutcome } from "../../core/ports/forge.js";
import { type Failure, refused } from "../../core/problems.js";
import { shortSha } from "../../core/text.js";

export const noMergeMethod: MergeOutcome = {
  kind: "blocked",
  reason: "The repository allows none of squash, merge and rebase",
};

/** What asking to merge `sha` comes to, where the pull request alone tells. */
export function evidentOutcome(pull: HostedPull, sha: string): MergeOutcome | undefined {
  if (pull.head !== sha) return { kind: "head_moved" };
  if (pull.state === "merged") return { kind: "merged" };
  if (pull.state === "closed") return { kind: "blocked", reason: "The pull request is closed" };
  if (pull.queued) return { kind: "queued" };
  if (pull.mergeable === "conflict") return { kind: "blocked", reason: `The branch conflicts with ${pull.base}` };
  return undefined;
}

/**
 * What a refused merge means, given the pull request as it stands afterwards. Forges use one status, and often one
 * message, for a moved head, a conflict and a calculation that has not finished. `passing` matches the last.
 */
export const explainRefusedMerge = (pull: HostedPull, sha: string, reason: string, passing: RegExp): MergeOutcome =>
  evidentOutcome(pull, sha) ?? (passing.test(reason) ? { kind: "not_ready" } : { kind: "blocked", reason });

/** A forge would count the review of an old commit for the new one. */
export const staleReview = (number: number, sha: string): Failure =>
  refused(
    "head_moved",
    `The review is of ${shortSha(sha)}, which is not the head of pull request ${number}.`,
    "Review the pull request again.",
  );
