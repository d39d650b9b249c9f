import { expect, test } from "vitest";
import { decideMerge, explain, isTemporary } from "../../src/core/merge-gate.js";

const head = "a".repeat(40);
const check = (state) => ({ name: state, state });
const decide = ({ pull, ...facts }) =>
  decideMerge({
    pull: { state: "open", draft: false, base: "main", head, mergeable: "yes", ...pull },
    checks: [check("passed")],
    changesRequestedBy: [],
    expectedBase: "main",
    reviewed: head,
    expectsChecks: true,
    ...facts,
  });

test.each([{}, { checks: [], expectsChecks: false }])("gives the reviewed SHA for %j", (facts) => {
  expect(decide(facts)).toEqual({ ok: true, sha: head });
});

test.each([
  [{ pull: { state: "closed" } }, "pull_request_not_open", false],
  [{ pull: { draft: true } }, "draft", false],
  [{ pull: { base: "release" } }, "wrong_base", false],
  [{ pull: { head: `${"a".repeat(39)}b` } }, "head_moved", false],
  [{ pull: { mergeable: "conflict" } }, "conflict", false],
  [{ pull: { mergeable: "unknown" } }, "mergeability_unknown", true],
  [{ reviewed: undefined }, "needs_review", false],
  [{ checks: [] }, "no_checks", true],
  [{ checks: [check("passed"), check("pending")] }, "checks_pending", true],
  [{ checks: [check("passed"), check("failed")] }, "checks_failed", false],
  [{ checks: [check("failed")], expectsChecks: false }, "checks_failed", false],
  [{ changesRequestedBy: ["reviewer"] }, "changes_requested", false],
])("refuses %j as %s", (facts, code, temporary) => {
  const { refusals } = decide(facts);
  expect(refusals).toMatchObject([{ code }]);
  expect(isTemporary(refusals[0])).toBe(temporary);
  expect(explain(refusals[0], "the pull request", "T1").next).toContain("t3 deliver T1");
});

test("reports every obstacle at once", () => {
  const { refusals } = decide({ pull: { draft: true }, reviewed: undefined, checks: [] });
  expect(refusals.map(({ code }) => code)).toEqual(["draft", "needs_review", "no_checks"]);
});

const failing = [check("passed"), { name: "lint", state: "failed" }, { name: "unit", state: "failed" }];
const running = [check("passed"), { name: "e2e", state: "pending" }, { name: "docs", state: "pending" }];

// prettier-ignore
test.each([
  [{ pull: { state: "closed" } }, "it is closed", "t3 ticket cancel T1"],
  [{ pull: { state: "merged" } }, "it has merged without", "t3 ticket transition T1 recheck"],
  [{ pull: { draft: true } }, "it is a draft", "Mark it ready"],
  [{ pull: { base: "release" } }, "it targets release", "back at main"],
  [{ reviewed: undefined }, "independent review", /^t3 deliver T1$/],
  [{ reviewed: "b".repeat(40) }, "bbbbbbbbbb was reviewed, but the head is now aaaaaaaaaa", /^t3 deliver T1$/],
  [{ checks: [] }, "no CI check", /^t3 deliver T1$/],
  [{ checks: failing }, "CI failed (lint, unit)", /^t3 deliver T1$/],
  [{ checks: running }, "still running (e2e, docs)", /^t3 deliver T1$/],
  [{ changesRequestedBy: ["reviewer", "owner"] }, "reviewer, owner requested changes", "--feedback"],
  [{ pull: { mergeable: "conflict" } }, "conflicts with its base", /^t3 deliver T1$/],
  [{ pull: { mergeable: "unknown" } }, "still working out", /^t3 deliver T1$/],
])("the refusal of %j says %j, and what to do", (facts, cause, remedy) => {
  const { ok, refusals: [refusal] } = decide(facts);
  const { code, message, next } = explain(refusal, "#7", "T1");
  expect([ok, code]).toEqual([false, refusal.code]);
  expect(message).toMatch(/^Cannot merge #7: /);
  expect(message).toContain(cause);
  expect(next).toMatch(remedy);
});
