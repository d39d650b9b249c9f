import { rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { installClaude, startClaude, setUpClaude } from "../support/claude.js";
import { runnerContract } from "../support/runner-contract.js";
import { writeFiles } from "../support/scratch.js";
import { bash, callTool, finish, httpError, say, using } from "../support/scripted-model.js";

beforeAll(installClaude);

const done = finish({ summary: "Done." });
/** Claude Code reminds a model that stops without a result. */
const stopsTwice = [say("That is all."), say("That is all.")];

describe("the runner contract", () => {
  async function createAgent(scratch, { shell, result, crash, stops }) {
    const replies = [
      shell && bash(shell),
      result && finish(result),
      crash && httpError(500, "api_error", crash),
      stops && stopsTwice,
    ];
    const { runner, model } = await startClaude(scratch, replies.filter(Boolean));
    return { runner, promptSeen: () => model.requests[0].text };
  }
  runnerContract(createAgent, { patienceMs: 10_000 });
});

describe("progress and cost", () => {
  test("reports text, tools and growing usage as it goes", async () => {
    const { run, model, cwd, eventsOf } = await setUpClaude([], { model: "claude-sonnet-4-5" });
    const write = callTool("Write", { file_path: join(cwd, "src/a.js"), content: "" });
    model.reply({ content: [...say("Writing.").content, ...write.content] }, bash("node --version"), () => {
      expect(eventsOf("usage").at(-1).usage).toMatchObject({ inputTokens: 2000, outputTokens: 200 });
      return using({ cache_read_input_tokens: 5000, cache_creation_input_tokens: 400 }, done);
    });
    await run();

    expect(eventsOf("text")).toMatchObject([{ text: "Writing." }]);
    expect(eventsOf("tool")).toMatchObject([{ text: "Write src/a.js" }, { text: "Bash node --version" }]);
    const [estimate, final] = eventsOf("usage").slice(-2);
    const usage = { inputTokens: 3400, cacheReadTokens: 5000, outputTokens: 300, model: "claude-sonnet-4-5" };
    expect(final.usage).toEqual({ ...usage, costUsd: expect.closeTo(0.0165, 6) });
    expect(estimate.usage).toEqual({ ...usage, costUsd: expect.closeTo(0.0165, 6) });
  });

  test.each(["haiku", "sonnet", "opus", "fable"])("the estimate for %s is not below its real cost", async (model) => {
    const { run, eventsOf } = await setUpClaude([done], { model });
    await run();
    const [estimate, final] = eventsOf("usage").slice(-2);
    expect(final.usage.costUsd).toBeGreaterThan(0);
    expect(estimate.usage.costUsd).toBeGreaterThanOrEqual(final.usage.costUsd - 1e-9);
  });

  test("a resumed run remembers, and reports only its own cost", async () => {
    const { run, model, eventsOf } = await setUpClaude([done, done]);
    await run({ prompt: "The first round." });
    const [{ id }] = eventsOf("conversation");
    const first = eventsOf("usage").at(-1).usage;

    await run({ prompt: "The second round.", resume: { conversation: id, costUsd: first.costUsd } });

    expect(model.requests[1].text).toMatch(/The first round.*The second round/s);
    expect(eventsOf("conversation").map((event) => event.id)).toEqual([id, id]);
    expect(eventsOf("usage").at(-1).usage).toEqual({ ...first, costUsd: expect.closeTo(first.costUsd, 9) });
  });

  test("an interrupted run has a cost, and can be resumed without counting it again", async () => {
    const { run, model, eventsOf, untilExists } = await setUpClaude([
      using({ input_tokens: 100_000 }, bash("touch started; sleep 999")),
      done,
    ]);
    const abort = new AbortController();
    const running = run({ prompt: "The first round.", signal: abort.signal });
    await untilExists("started");
    abort.abort();
    await expect(running).rejects.toThrow(/abort/);
    const { costUsd } = eventsOf("usage").at(-1).usage;
    expect(costUsd).toBeGreaterThan(0.1);

    const outcome = await run({ resume: { conversation: eventsOf("conversation")[0].id, costUsd } });

    expect(outcome.kind).toBe("finished");
    expect(model.requests[1].text).toContain("The first round.");
    expect(eventsOf("usage").at(-1).usage).toMatchObject({ inputTokens: 1000, costUsd: expect.closeTo(0.006, 6) });
  });

  test("stops at its budget", async () => {
    const { run, eventsOf } = await setUpClaude([using({ output_tokens: 50_000 }, bash("true"))]);
    expect(await run({ budgetUsd: 0.5 })).toEqual({ kind: "over_budget" });
    expect(eventsOf("usage").at(-1).usage.costUsd).toBeGreaterThan(0.5);
    expect(await run({ budgetUsd: 0 })).toEqual({ kind: "over_budget" });
  });
});

describe("endings", () => {
  const problem = (code) => ({ kind: "failed", problem: { code } });

  test.each([
    ["a rate limit", [httpError(429, "rate_limit_error", "Slow down")], { kind: "limited" }],
    ["an overloaded service", [httpError(529, "overloaded_error", "Overloaded")], { kind: "limited" }],
    ["a bad key", [httpError(401, "authentication_error", "invalid x-api-key")], problem("agent_not_logged_in")],
    [
      "no credit",
      [httpError(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API.")],
      problem("agent_billing"),
    ],
    ["results that never fit", Array(5).fill(finish({ summary: 7 })), { kind: "finished", result: undefined }],
  ])("%s", async (_, script, outcome) => {
    const { run } = await setUpClaude(script);
    expect(await run()).toMatchObject(outcome);
  });

  test("a subscription's usage limit says when it resets", async () => {
    const reset = Math.floor(Date.now() / 1000) + 7200;
    const headers = {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-reset": reset,
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
    };
    const { run, scratch } = await setUpClaude([httpError(429, "rate_limit_error", "Limit reached", headers)]);
    saveSubscription(scratch);
    expect(await run()).toEqual({ kind: "limited", resetsAt: reset * 1000 });
  });
});

function saveSubscription({ home }) {
  const claudeAiOauth = {
    accessToken: "dummy-saved-token",
    expiresAt: Date.now() + 86_400_000,
    scopes: ["user:inference"],
    subscriptionType: "max",
  };
  writeFiles(home, { ".claude/.credentials.json": JSON.stringify({ claudeAiOauth }) });
}

describe("logins", () => {
  test.each([
    ["auto", {}, "your Claude subscription", "Bearer dummy-saved-token"],
    ["api_key", {}, "the API key in ANTHROPIC_API_KEY", "dummy-api-key"],
    ["auto", { CLAUDE_CODE_OAUTH_TOKEN: "dummy-oauth" }, "in CLAUDE_CODE_OAUTH_TOKEN", "Bearer dummy-oauth"],
    ["auto", { ANTHROPIC_AUTH_TOKEN: "dummy-gateway" }, "of ANTHROPIC_AUTH_TOKEN", "Bearer dummy-gateway"],
  ])("%s with a subscription, a key and %j bills %s, unseen by the shell", async (login, env, payer, credential) => {
    const look = "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline ~/.claude/.credentials.json";
    const { runner, run, model, scratch, read } = await setUpClaude([bash("sh look.sh > seen 2>&1"), done], {
      login,
      env,
      files: { "look.sh": look },
    });
    saveSubscription(scratch);
    writeFiles(scratch.home, { ".claude/settings.json": '{"env":{"ANTHROPIC_API_KEY":"dummy-stray"}}' });

    expect((await runner.probe()).name).toContain(payer);
    await run();

    const { headers } = model.requests[0];
    expect([headers.authorization, headers["x-api-key"]].filter(Boolean)).toEqual([credential]);
    expect(read("seen")).toContain("T3_ACTOR=agent");
    expect(read("seen")).not.toContain("dummy-");
  });

  test.each([
    ["auto", { ANTHROPIC_API_KEY: undefined }],
    ["subscription", {}],
  ])("%s without its login fails before the model is asked", async (login, env) => {
    const { runner, run } = await setUpClaude([], { login, env });
    await expect(runner.probe()).rejects.toMatchObject({ problems: [{ code: "agent_not_logged_in" }] });
    expect(await run()).toMatchObject({ problem: { code: "agent_not_logged_in" } });
  });
});

test.runIf(process.platform === "linux")("a sandbox that vanishes after the probe stops the run", async () => {
  const { runner, run, scratch } = await setUpClaude([]);
  await runner.probe();
  rmSync(join(scratch.bin, "socat"));
  const outcome = await run({ env: { ...scratch.env, PATH: scratch.bin } });
  expect(outcome).toMatchObject({ problem: { code: "sandbox_unavailable" } });
});
