import { beforeAll, describe, expect, test } from "vitest";
import { resultJsonSchema } from "../../src/workflows/deliver/results.js";
import { installCodex, setUpCodex, startCodex } from "../support/codex.js";
import { runnerContract } from "../support/runner-contract.js";
import { writeFiles } from "../support/scratch.js";
import { code, finish, httpError, say, shell, using } from "../support/scripted-responses.js";

beforeAll(installCodex);

const done = finish({ summary: "Done." });

describe("the runner contract", () => {
  async function createAgent(scratch, { shell: command, result, crash, stops }) {
    const replies = [
      command && shell(command),
      result && finish(result),
      crash && httpError(400, { message: crash }),
      stops && say("That is all."),
    ];
    const { runner, model } = await startCodex(scratch, replies.filter(Boolean));
    return { runner, promptSeen: () => model.requests[0].text };
  }
  runnerContract(createAgent, { patienceMs: 10_000 });
});

test("optional fields are asked for as nullable, and come back left out", async () => {
  const answer = { verdict: "approve", findings: [], summary: null };
  const { run, model } = await setUpCodex([finish({ ...answer, question: null })]);
  const review = resultJsonSchema("review");
  const resultSchema = { ...review, properties: { ...review.properties, question: { type: "string" } } };
  expect(await run({ resultSchema })).toEqual({ kind: "finished", result: answer });
  const { strict, schema } = model.requests[0].body.text.format;
  expect(strict).toBe(true);
  expect(schema).toMatchObject({ additionalProperties: false, required: Object.keys(schema.properties) });
});

describe("progress and cost", () => {
  test("reports text, tools and growing usage as it goes", async () => {
    const { run, model, eventsOf } = await setUpCodex([], { model: "gpt-6-astra" });
    const patch = code('await tools.apply_patch("*** Begin Patch\\n*** Add File: src/a.js\\n+new\\n*** End Patch")');
    model.reply({ items: [...say("Writing.").items, ...patch.items] }, shell("node --version"), async () => {
      await expect.poll(() => eventsOf("usage").at(-1)?.usage.inputTokens, { timeout: 20_000 }).toBe(2000);
      return using({ input_tokens: 6000, input_tokens_details: { cached_tokens: 5000 } }, done);
    });
    await run();

    expect(eventsOf("text")).toMatchObject([{ text: "Writing." }]);
    expect(eventsOf("tool")).toMatchObject([{ text: "Edit src/a.js" }, { text: "Shell node --version" }]);
    const usage = { inputTokens: 3000, cacheReadTokens: 5000, outputTokens: 300, model: "gpt-6-astra" };
    expect(eventsOf("usage").at(-1).usage).toEqual({ ...usage, costUsd: expect.closeTo(0.0065, 9) });
  });

  test("a resumed run remembers, may still write, and reports only its own cost", async () => {
    const { run, model, eventsOf, read } = await setUpCodex([done, shell("echo again > again.txt"), done]);
    await run({ prompt: "The first round.", access: "read" });
    const [{ id }] = eventsOf("conversation");

    await run({ prompt: "The second round.", resume: { conversation: id, costUsd: 0.002 } });

    expect(model.requests[1].text).toMatch(/The first round.*The second round/s);
    expect(model.requests[1].body.text.format.strict).toBe(true);
    expect(read("again.txt")).toBe("again\n");
    expect(eventsOf("conversation").map((event) => event.id)).toEqual([id, id]);
    expect(eventsOf("usage").at(-1).usage).toMatchObject({ inputTokens: 2000, costUsd: expect.closeTo(0.004, 9) });
  });

  test("an interrupted run has a cost, and can be resumed without counting it again", async () => {
    const script = [using({ input_tokens: 100_000 }, shell("touch started; sleep 999")), done];
    const { run, model, eventsOf, untilExists } = await setUpCodex(script);
    const abort = new AbortController();
    const running = run({ prompt: "The first round.", signal: abort.signal });
    await untilExists("started");
    abort.abort();
    await expect(running).rejects.toThrow(/abort/);
    const { costUsd } = eventsOf("usage").at(-1).usage;
    expect(costUsd).toBeCloseTo(0.101, 9);

    const outcome = await run({ resume: { conversation: eventsOf("conversation")[0].id, costUsd } });

    expect(outcome.kind).toBe("finished");
    expect(model.requests[1].text).toContain("The first round.");
    expect(eventsOf("usage").at(-1).usage.costUsd).toBeCloseTo(0.002, 9);
  });

  test("stops at its budget", async () => {
    const { run, eventsOf } = await setUpCodex([using({ output_tokens: 60_000 }, shell("sleep 999"))]);
    expect(await run({ budgetUsd: 0.5 })).toEqual({ kind: "over_budget" });
    expect(eventsOf("usage").at(-1).usage.costUsd).toBeCloseTo(0.601, 9);
    expect(await run({ budgetUsd: 0 })).toEqual({ kind: "over_budget" });
  });
});

describe("endings", () => {
  const problem = (code) => ({ kind: "failed", problem: { code } });
  const reset = 1_900_000_000;
  const spentWindow = { "x-codex-secondary-used-percent": "100", "x-codex-secondary-reset-at": reset };
  const openWindow = { "x-codex-primary-used-percent": "20", "x-codex-primary-reset-at": reset + 60 };

  test.each([
    ["a rate limit", httpError(429, { code: "rate_limit_exceeded" }), { kind: "limited" }],
    [
      "a usage limit",
      httpError(429, { type: "usage_limit_reached", resets_at: reset }, { ...spentWindow, ...openWindow }),
      { kind: "limited", resetsAt: reset * 1000 },
    ],
    ["a bad key", httpError(401, { message: "Incorrect API key" }), problem("agent_not_logged_in")],
    ["no credit", httpError(429, { type: "insufficient_quota", code: "insufficient_quota" }), problem("agent_billing")],
  ])("%s", async (_, reply, outcome) => {
    const { run } = await setUpCodex([reply]);
    expect(await run()).toMatchObject(outcome);
  });
});

describe("logins", () => {
  const claims = { "https://api.openai.com/auth": { chatgpt_plan_type: "plus", chatgpt_account_id: "owner" } };
  const id_token = `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.dummy`;
  const tokens = { id_token, access_token: "dummy-saved-token", refresh_token: "dummy-refresh", account_id: "owner" };
  const subscription = { auth_mode: "chatgpt", tokens, last_refresh: new Date().toISOString() };
  const savedKey = { auth_mode: "apikey", OPENAI_API_KEY: "dummy-saved-key" };
  const save = ({ home }, login) => writeFiles(home, { ".codex/auth.json": JSON.stringify(login) });

  test.each([
    ["the API key in OPENAI_API_KEY", "auto", {}, subscription, "dummy-api-key"],
    ["the API key in CODEX_API_KEY", "api_key", { CODEX_API_KEY: "dummy-codex" }, savedKey, "dummy-codex"],
    ["the API key that Codex has saved", "auto", { OPENAI_API_KEY: undefined }, savedKey, "dummy-saved-key"],
    ["your ChatGPT subscription", "subscription", {}, subscription, "dummy-saved-token"],
  ])("bills %s, unseen by the shell", async (payer, login, env, saved, credential) => {
    const look = "(env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline ~/.codex/auth.json) > seen 2>&1";
    const { runner, run, model, scratch, read } = await setUpCodex([shell(look), done], { login, env });
    save(scratch, saved);

    expect((await runner.probe()).name).toBe(payer);
    expect(await run()).toMatchObject({ kind: "finished" });

    expect(model.requests[0].headers.authorization).toBe(`Bearer ${credential}`);
    expect(read("seen")).toContain("T3_ACTOR=agent");
    expect(read("seen")).not.toContain("dummy-");
  });

  test("a subscription comes before a stray key, and is not sent to a gateway unasked", async () => {
    const { runner, run, scratch } = await setUpCodex([], { env: { OPENAI_API_KEY: undefined } });
    save(scratch, subscription);
    expect(await run()).toMatchObject({ problem: { code: "agent_not_logged_in" } });
    Object.assign(scratch.env, { OPENAI_API_KEY: "dummy-stray", OPENAI_BASE_URL: undefined });
    expect(await runner.probe()).toMatchObject({ name: "your ChatGPT subscription", lane: "subscription" });
  });
});
