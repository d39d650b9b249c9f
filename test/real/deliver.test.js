import { readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { useClaude } from "../support/claude.js";
import { startGitea } from "../support/gitea.js";
import { startGitHub } from "../support/github/server.js";
import { npmTool } from "../support/npm-tool.js";
import { bash, callTool, finish, startModel } from "../support/scripted-model.js";
import { createWorld } from "../support/world.js";

const CHECK = "tape 'test/*.js'";

/** A fault that minimist 1.2.8 really has. */
const issue = {
  title: "A negative number is not taken as a long option's value",
  body: "`--offset -5` gives `{ offset: true, 5: true }`. It should give `{ offset: -5 }`.",
};

const newTest = `var test = require('tape');
var parse = require('../');

test('a negative value', function (t) {
	t.deepEqual(parse(['--offset', '-5']), { _: [], offset: -5 });
	t.end();
});
`;

const repair = {
  old_string: "&& !(/^(-|--)[^-]/).test(next)",
  new_string: "&& (isNumber(next) || !(/^(-|--)[^-]/).test(next))",
};

function filesUnder(root) {
  const names = readdirSync(root, { recursive: true }).filter((name) => statSync(join(root, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(root, name))]));
}

/** minimist as npm publishes it, on a forge, for a user who has Claude Code. */
async function setUp(startForge, script) {
  const server = await startForge();
  onTestFinished(server.stop);
  const files = filesUnder(await npmTool("minimist", "1.2.8"));
  const world = await createWorld({ remote: server, files, overlay: false, isPrivate: false });
  // Node finds tape here from any worktree, so nothing in the scratch folder needs a registry.
  const modules = dirname(await npmTool("tape", "5.9.0"));
  symlinkSync(modules, join(world.dir, "node_modules"));
  symlinkSync(join(modules, "tape/bin/tape"), join(world.bin, "tape"));
  await world.useOverlay({ name: "minimist", repos: [{ ...world.repo.config, setup: [], checks: [CHECK] }] });

  const model = await startModel(script(async (name) => join(await world.worktree(), name)));
  Object.assign(world.env, await useClaude(world, model), { T3_AGENT: undefined });
  async function t3(line, code) {
    const result = await world.spawn(`${line} --json`).done;
    expect(result.code, `t3 ${line} gave ${result.screen}`).toBe(code);
    return JSON.parse(result.stdout);
  }
  return { world, model, t3 };
}

test.each([
  ["a real Gitea", startGitea],
  ["the GitHub fake", startGitHub],
])("Claude Code takes an issue on %s to a merged pull request", async (_, startForge) => {
  const { world, model, t3 } = await setUp(startForge, (pathOf) => {
    const onFile = (tool, name, input) => async () => callTool(tool, { file_path: await pathOf(name), ...input });
    return [
      [onFile("Read", "index.js"), finish({ plan: "Add a test, then let a number be a value." })],
      // The first round adds only the test, so the package's own suite fails and sends it back.
      [onFile("Write", "test/negative.js", { content: newTest }), bash("env"), finish({ summary: "Added a test." })],
      [onFile("Read", "index.js"), onFile("Edit", "index.js", repair), bash(`${CHECK} | tail`)],
      finish({ summary: "A long option now takes a negative number as its value." }),
      finish({ verdict: "approve", findings: [] }),
      finish({ lessons: ["Make the fix in the same round as its test."] }),
    ];
  });
  const { hosted, server } = world;
  const { number, url } = await hosted.createIssue(issue);

  const { waiting, pull_requests } = await t3(`deliver ${url} --wait 0`, 4);
  expect(waiting.kind).toBe("checks");
  await hosted.setCheck(pull_requests[0].head, "ci", "passed");
  expect((await t3(`deliver ${url}`, 4)).waiting).toMatchObject({ kind: "approval", id: 1 });
  await t3("approvals approve 1", 0);
  const delivered = await t3(`deliver ${url}`, 0);

  expect(delivered).toMatchObject({ state: "delivered", pull_requests: [{ state: "merged" }] });
  expect(delivered.cost_usd).toBeGreaterThan(0);
  expect(await hosted.pulls()).toMatchObject([{ state: "merged", head: pull_requests[0].head, title: issue.title }]);
  expect(await hosted.readFile("main", "index.js")).toContain(repair.new_string);
  expect(await hosted.readFile("main", "test/negative.js")).toBe(newTest);
  await world.gitAsync(world.repo.path, "fetch", "origin");
  expect(world.git(world.repo.path, "diff", "--name-only", "main", "origin/main")).toBe("index.js\ntest/negative.js");
  await expect.poll(() => hosted.issueIsOpen(number), { timeout: 30_000 }).toBe(false);
  expect([await hosted.branches(), readdirSync(join(world.home, "workspace/minimist"))]).toEqual([["main"], []]);

  const [lastOfCode, review] = model.requests.slice(-3);
  expect(lastOfCode.text).toContain("a check fails on it");
  expect(lastOfCode.toolResults.map(({ text }) => text).join()).toMatch(/T3_ACTOR=agent[^]*# ok/);
  expect(review.toolResults).toEqual([]);
  expect(JSON.stringify(model.requests)).not.toContain(server.token);
});

test("a stranger's issue gets a plan from Claude Code, and no further", async () => {
  const { world, model, t3 } = await setUp(startGitHub, () => [finish({ plan: "Let a number be a value." })]);
  await world.hosted.createIssue({ ...issue, author: "stranger" });
  expect(await t3("deliver 1", 3)).toMatchObject({ state: "planned", problems: [{ code: "needs_sandbox" }] });
  expect(model.requests[0].tools.filter((tool) => ["Bash", "Edit", "Write"].includes(tool))).toEqual([]);
});
