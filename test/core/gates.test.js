import { describe, expect, test } from "vitest";
import { missingEvidence } from "../../src/core/evidence.js";
import { checkDefinitionsIn, isSensitive } from "../../src/core/sensitive-paths.js";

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
