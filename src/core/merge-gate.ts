import type { Check, Pull } from "./ports/forge.js";
import type { Problem } from "./problems.js";
import { shortSha } from "./text.js";

export interface MergeFacts {
  /** Read from the forge just now, as are the checks and the requested changes. */
  pull: Pull;
  checks: readonly Pick<Check, "name" | "state">[];
  changesRequestedBy: readonly string[];
  expectedBase: string;
  /** The commit that passed the repository's checks and an independent review. */
  reviewed: string | undefined;
  /** False only for a repository that is declared to have no CI. */
  expectsChecks: boolean;
}

export type Refusal =
  | { code: "pull_request_not_open"; state: Pull["state"] }
  | { code: "needs_review" }
  | { code: "head_moved"; reviewed: string; head: string }
  | { code: "wrong_base"; base: string; expected: string }
  | { code: "checks_failed" | "checks_pending" | "changes_requested"; names: readonly string[] }
  | { code: "draft" | "no_checks" | "conflict" | "mergeability_unknown" };

export type Decision = { ok: true; sha: string } | { ok: false; refusals: Refusal[] };

/** Reports every obstacle at once. Unknown facts refuse. */
export function decideMerge(facts: MergeFacts): Decision {
  const { pull, checks, reviewed, expectedBase, changesRequestedBy } = facts;
  const named = (state: Check["state"]) => checks.filter((check) => check.state === state).map(({ name }) => name);
  const refusals: Refusal[] = [];

  if (pull.state !== "open") refusals.push({ code: "pull_request_not_open", state: pull.state });
  if (pull.draft) refusals.push({ code: "draft" });
  if (pull.base !== expectedBase) refusals.push({ code: "wrong_base", base: pull.base, expected: expectedBase });
  if (reviewed === undefined) refusals.push({ code: "needs_review" });
  else if (reviewed !== pull.head) refusals.push({ code: "head_moved", reviewed, head: pull.head });
  if (checks.length === 0 && facts.expectsChecks) refusals.push({ code: "no_checks" });
  if (named("failed").length > 0) refusals.push({ code: "checks_failed", names: named("failed") });
  if (named("pending").length > 0) refusals.push({ code: "checks_pending", names: named("pending") });
  if (changesRequestedBy.length > 0) refusals.push({ code: "changes_requested", names: changesRequestedBy });
  if (pull.mergeable === "conflict") refusals.push({ code: "conflict" });
  if (pull.mergeable === "unknown") refusals.push({ code: "mergeability_unknown" });

  return refusals.length > 0 ? { ok: false, refusals } : { ok: true, sha: pull.head };
}

/** Whether the obstacle may go away if nobody does anything. */
export const isTemporary = ({ code }: Refusal): boolean =>
  ["checks_pending", "no_checks", "mergeability_unknown"].includes(code);

export function explain(refusal: Refusal, url: string, ticket: string): Problem {
  const rerun = `t3 deliver ${ticket}`;
  const problem = (why: string, next = rerun) => ({
    code: refusal.code,
    message: `Cannot merge ${url}: ${why}.`,
    next,
  });
  switch (refusal.code) {
    case "pull_request_not_open":
      return refusal.state === "merged"
        ? problem(
            "it has merged without the ticket's latest commit",
            `t3 ticket transition ${ticket} recheck, then ${rerun}`,
          )
        : problem(`it is ${refusal.state}`, `Reopen it and run ${rerun}, or run t3 ticket cancel ${ticket}`);
    case "draft":
      return problem("it is a draft", `Mark it ready for review, then run ${rerun}`);
    case "wrong_base":
      return problem(`it targets ${refusal.base}`, `Point it back at ${refusal.expected}, then run ${rerun}`);
    case "needs_review":
      return problem("it has not passed checks and an independent review");
    case "head_moved":
      return problem(`${shortSha(refusal.reviewed)} was reviewed, but the head is now ${shortSha(refusal.head)}`);
    case "no_checks":
      return problem("no CI check has reported");
    case "checks_failed":
      return problem(`CI failed (${refusal.names.join(", ")})`);
    case "checks_pending":
      return problem(`CI is still running (${refusal.names.join(", ")})`);
    case "changes_requested":
      return problem(`${refusal.names.join(", ")} requested changes`, `${rerun} --feedback 'WHAT TO CHANGE'`);
    case "conflict":
      return problem("it conflicts with its base");
    case "mergeability_unknown":
      return problem("the forge is still working out whether it can merge");
  }
}
