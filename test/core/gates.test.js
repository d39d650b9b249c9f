import { describe, expect, test } from "vitest";
import { missingEvidence } from "../../src/core/evidence.js";
import { decideMerge, explain, isTemporary } from "../../src/core/merge-gate.js";
import { authorize } from "../../src/core/permissions.js";
import { checkDefinitionsIn, isSensitive } from "../../src/core/sensitive-paths.js";

describe("the merge gate", () => {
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
});

describe("evidence", () => {
  const change = (passed, published = false) => ({ repo: "app", head: "abc", passed: new Set(passed), published });
  const nothing = { provisioned: false, planned: false, changes: [], landed: false, retrospected: false };
  const reviewed = ["checks", "review"];

  test.each([
    ["started", { provisioned: true }, {}, "its workspace is not ready"],
    ["planned", { planned: true }, {}, "it has no plan"],
    ["coded", { changes: [change([])] }, {}, "its branch has no new commit"],
    [
      "tested",
      { changes: [change(["checks"])] },
      { changes: [change(["checks"]), change([])] },
      "no passing check run",
    ],
    ["reviewed", { changes: [change(reviewed)] }, { changes: [change(["checks"])] }, "no approving review"],
    ["reviewed", { changes: [change(reviewed)] }, { changes: [change(["review"])] }, "no passing check run"],
    ["shipped", { changes: [change(reviewed, true)] }, { changes: [change(reviewed)] }, "open pull request"],
    [
      "in_review",
      { changes: [change([...reviewed, "clear"], true)] },
      { changes: [change(reviewed, true)] },
      "cleared",
    ],
    ["merged", { landed: true }, {}, "nothing of it has merged"],
    ["merged", { landed: true }, { landed: true, changes: [change(reviewed)] }, "app at abc has not merged"],
    ["retrospected", { retrospected: true }, {}, "it has no retrospective"],
  ])("for %s, case %#", (state, enough, tooLittle, reason) => {
    expect(missingEvidence(state, { ...nothing, ...enough })).toEqual([]);
    expect(missingEvidence(state, { ...nothing, ...tooLittle })).toEqual([expect.stringContaining(reason)]);
  });
});

describe("permissions", () => {
  const policy = (mode, require_human_approval_to_merge) => ({ policy: { mode, require_human_approval_to_merge } });
  const loosest = policy("auto", false);

  test.each([
    ["read", {}, "allow allow allow"],
    ["work", {}, "allow allow allow"],
    ["steer", loosest, "allow deny deny"],
    ["decide", loosest, "allow deny deny"],
    ["configure", loosest, "allow deny deny"],
    ["push", loosest, "allow allow deny"],
    ["push", {}, "ask ask deny"],
    ["push", policy("interactive", false), "ask ask deny"],
    ["push", { ...loosest, sensitivePaths: ["AGENTS.md"] }, "ask ask deny"],
    ["push", { ...loosest, protectedBranch: true }, "deny deny deny"],
    ["push", { ...loosest, unlistedRemote: true }, "ask ask deny"],
    ["post", loosest, "ask ask deny"],
    ["merge", { ...loosest, untrustedAuthors: [] }, "allow allow deny"],
    ["merge", loosest, "ask ask deny"],
    ["merge", { ...loosest, untrustedAuthors: ["stranger"] }, "ask ask deny"],
    ["merge", { ...loosest, untrustedAuthors: [], fromStranger: true }, "ask ask deny"],
    ["merge", {}, "ask ask deny"],
    ["merge", { ...policy("auto", true), untrustedAuthors: [] }, "ask ask deny"],
    ["merge", { ...policy("interactive", false), untrustedAuthors: [] }, "ask ask deny"],
    ["tidy", {}, "allow allow deny"],
    ["tidy", { protectedBranch: true }, "deny deny deny"],
  ])("%s with %j: a person, the worker and an agent get %s", (action, target, answers) => {
    const actors = ["person", "worker", "agent"];
    expect(actors.map((actor) => authorize(actor, action, target).answer).join(" ")).toBe(answers);
  });
});

describe("sensitive changes", () => {
  const checks = [
    "sh ./scripts/check.sh --all",
    "bin/lint",
    "node --test test/sum.test.js",
    "bin/build && CI=1 bash -e bin/verify",
  ];
  const judge = (path) => isSensitive(path, checks, "hooks");

  test.each([
    ...".github/workflows/ci.yml .gitea/workflows/ci.yml .gitlab-ci.yml .husky/pre-commit hooks/pre-push".split(" "),
    ..."AGENTS.md docs/Claude.md .claude/settings.json .mcp.json Makefile .npmrc .github/CODEOWNERS".split(" "),
    ..."scripts/check.sh bin/lint bin/verify".split(" "),
  ])("%s is one", (path) => expect(judge(path)).toBe(true));

  test.each(["src/sum.js", "test/sum.test.js", "src/hooks/use-sum.js", ".github/FUNDING.yml", "docs/subagents.md"])(
    "%s is not",
    (path) => expect(judge(path)).toBe(false),
  );

  test.each([
    ["package.json", '{"scripts":{"test":"tap"}}', '{"scripts":{"test":"true"}}', true],
    ["package.json", '{"scripts":{"test":"tap"}}', '{ "version": "2.0.0", "scripts": { "test": "tap" } }', false],
    ["pyproject.toml", "[project]\n", "[project]\n[tool.pytest.ini_options]\naddopts = '-k none'\n", true],
    ["pyproject.toml", "[project]\n", "[project]\nversion = '2'\n", false],
  ])("%s from %j to %j redefines the checks: %s", (path, before, after, redefines) => {
    const definitions = checkDefinitionsIn(path);
    expect(definitions(before) !== definitions(after)).toBe(redefines);
  });
});
