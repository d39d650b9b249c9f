import { describe, expect, test } from "vitest";
import { openModel } from "../../src/adapters/model/models.js";
import { priceOf } from "../../src/core/models/prices.js";
import { listProviders } from "../../src/core/models/providers.js";
import { call, cut, httpError, KEY, say, startProvider, streamError, together } from "../support/providers/server.js";

const tool = { name: "look", description: "Look.", schema: { type: "object", properties: { at: { type: "string" } } } };
const task = { role: "user", text: "Look around." };
const atOnce = { "retry-after": "0" };

async function connect(provider, script, { env, ...choice } = {}) {
  const server = await startProvider(provider, script);
  const named = provider === "openai-compatible" ? "served" : undefined;
  const model = await openModel({ provider, model: named, env: { ...server.env, ...env }, ...choice });
  const deltas = [];
  const waits = [];
  const ask = (messages = [task], signal = new AbortController().signal) =>
    model.reply({
      system: "Be brief.",
      messages,
      tools: [tool],
      position: { conversation: "7", task: task.text, turn: 0 },
      signal,
      onText: (delta) => deltas.push(delta),
      onRetry: (_, waitMs) => waits.push(waitMs),
    });
  return { ...server, model, ask, deltas, waits };
}

const answered = (reply) => [
  task,
  { role: "assistant", ...reply },
  ...reply.calls.map((each) => ({ role: "tool", call: each, output: `saw ${each.input.at}`, failed: false })),
];

describe.each([...listProviders().keys()])("%s", (provider) => {
  test("streams text and calls, is metered, and gets the results and its own reasoning back", async () => {
    const first = together(say("Looking «now»."), call("look", { at: "a" }, "one"), call("look", { at: "b" }, "two"));
    const { ask, model, deltas, requests } = await connect(provider, [
      { ...first, signature: "c2lnbmVk" },
      say("Done."),
    ]);
    const { reply, usage } = await ask();
    expect(reply).toMatchObject({ text: "Looking «now».", calls: first.calls });
    expect(deltas).toEqual(["Looking", " «now»."]);
    const costUsd = priceOf(model.name, { input: 600, cacheRead: 400, output: 100 });
    expect(usage).toMatchObject({ inputTokens: 600, cacheReadTokens: 400, outputTokens: 100, costUsd });

    expect((await ask(answered(JSON.parse(JSON.stringify(reply))))).reply.text).toBe("Done.");
    expect(requests[1].key).toBe(KEY);
    for (const sent of ["Be brief.", "Look around.", '"look"', "saw a", "saw b", "c2lnbmVk"])
      expect(requests[1].raw).toContain(sent);
  });

  test("waits as long as a 429 asks, and tries again after a 500", async () => {
    const script = [httpError(429, "Slow down", { "retry-after": "0.02" }), httpError(500, "Oops", atOnce), say("ok")];
    const { ask, waits } = await connect(provider, script);
    expect(await ask()).toMatchObject({ reply: { text: "ok" }, usage: { inputTokens: 600 } });
    expect(waits).toEqual([20, 0]);
  });

  test("a long limit is reported with its reset", async () => {
    const reset = new Date("2099-01-01T00:00:00Z");
    const { ask } = await connect(provider, [httpError(429, "Quota", { "retry-after": reset.toUTCString() })]);
    expect(await ask()).toMatchObject({ kind: "limited", resetsAt: expect.closeTo(reset.getTime(), -4) });
  });

  test("a server that stays broken is a failure with its reason", async () => {
    const { ask } = await connect(provider, Array(4).fill(httpError(500, "The gears jammed", atOnce)));
    expect((await ask()).problem).toMatchObject({ code: "agent_failed", message: expect.stringContaining("gears") });
  });

  test.each(["closed", "reset"])("a stream that is %s early gives no call, and is asked for again", async (how) => {
    const { ask, waits } = await connect(provider, [cut(call("look", { at: "lost" }), how), call("look", { at: "a" })]);
    expect((await ask()).reply.calls).toMatchObject([{ input: { at: "a" } }]);
    expect(waits).toHaveLength(1);
  });

  test("text arrives while the reply is still open, and an abort ends it", async () => {
    const { ask, deltas } = await connect(provider, [cut(say("So far"), "stalled")]);
    const abort = new AbortController();
    const asking = ask([task], abort.signal);
    await expect.poll(() => deltas.join(""), { timeout: 20_000 }).toBe("So far");
    abort.abort();
    await expect(asking).rejects.toMatchObject({ name: "AbortError" });
  });

  test("a refusal is a failure that is paid for and not tried again", async () => {
    const { ask } = await connect(provider, [{ text: "I will not.", ending: "refusal" }]);
    const problem = { code: "model_refused", message: expect.stringContaining("I will not.") };
    expect(await ask()).toMatchObject({ problem, usage: { outputTokens: 100 } });
  });

  test("a reply at the length limit says so", async () => {
    const { ask } = await connect(provider, [{ text: "And then", ending: "length" }]);
    expect((await ask()).reply).toMatchObject({ text: "And then", truncated: true });
  });

  test("a key that the server quotes stays out of the error", async () => {
    const { ask } = await connect(provider, [httpError(401, `Incorrect key ${KEY}.`)]);
    const outcome = await ask();
    expect(outcome.problem).toMatchObject({ code: "agent_not_logged_in", message: expect.stringContaining("[key]") });
    expect(JSON.stringify(outcome)).not.toContain(KEY);
  });
});

describe("particulars", () => {
  test("Claude's cache is marked at the instructions, the last request's end and this one's", async () => {
    const { ask, requests } = await connect("claude", [say("ok")]);
    await ask(answered({ text: "", calls: [{ id: "one", name: "look", input: { at: "a" } }] }));
    const { system, messages } = requests[0].body;
    const marks = [system, ...messages.map(({ content }) => content)].map(
      (blocks) => blocks.at(-1).cache_control?.type,
    );
    expect(marks).toEqual(["ephemeral", "ephemeral", undefined, "ephemeral"]);
  });

  test.each([
    ["gpt", { body: { store: false, prompt_cache_key: "7", tools: [{ strict: false }] } }],
    ["openrouter", { body: { cache_control: { type: "ephemeral" } } }],
    ["opencodezen-go", { headers: { "x-opencode-session": "7" } }],
  ])("%s is sent what it needs in order to cache", async (provider, expected) => {
    const { ask, requests } = await connect(provider, [say("ok")]);
    await ask();
    expect(requests[0]).toMatchObject(expected);
  });

  const retryInfo = {
    error: { code: 429, message: "Quota", status: "RESOURCE_EXHAUSTED", details: [{ retryDelay: "7200s" }] },
  };
  const spent = "You have reached your specified API usage limits. You will regain access on 2099-02-01 at 00:00 UTC.";
  test.each([
    ["gemini", { status: 429, body: retryInfo }, { kind: "limited", resetsAt: expect.any(Number) }],
    ["claude", httpError(400, spent), { kind: "limited", resetsAt: expect.closeTo(Date.UTC(2099, 1, 1), -4) }],
    ["claude", httpError(400, "prompt is too long: 9 tokens > 8 maximum"), { kind: "too_long" }],
    [
      "gpt",
      { status: 429, body: { error: { message: "Quota", code: "insufficient_quota" } } },
      { problem: { code: "agent_billing" } },
    ],
    ["claude", streamError({ type: "billing_error", message: "Pay" }), { problem: { code: "agent_billing" } }],
    [
      "gpt",
      streamError({ type: "insufficient_quota", code: "insufficient_quota", message: "Pay" }),
      { problem: { code: "agent_billing" } },
    ],
    [
      "gpt",
      streamError({ type: "invalid_request_error", code: "context_length_exceeded", message: "No" }),
      { kind: "too_long" },
    ],
    [
      "claude",
      [
        ...Array(3).fill(httpError(529, "Overloaded", atOnce)),
        streamError({ type: "overloaded_error", message: "Overloaded" }),
      ],
      { kind: "limited" },
    ],
    ["ollama", httpError(404, "model not found"), { problem: { next: expect.stringContaining("qwen3-coder") } }],
  ])("%s's error %j is understood", async (provider, reply, outcome) => {
    expect(await (await connect(provider, [reply])).ask()).toMatchObject(outcome);
  });

  test("a gateway's reset time and its status inside a stream are understood", async () => {
    const resetsAt = Date.now() + 3600_000;
    const { ask } = await connect("openrouter", [
      httpError(429, "Slow down", { "x-ratelimit-reset": String(resetsAt) }),
      streamError({ code: 402, message: "Pay first" }),
    ]);
    expect(await ask()).toMatchObject({ kind: "limited", resetsAt: expect.closeTo(resetsAt, -4) });
    expect(await ask()).toMatchObject({ problem: { code: "agent_billing" } });
  });

  test("an error with no message is reported by its body, on a server that needs no key", async () => {
    const { url } = await startProvider("openai-compatible", [{ status: 400, body: { error: { message: "" } } }]);
    const model = await openModel({ provider: url, model: "served", env: {} });
    const position = { conversation: "", task: "", turn: 0 };
    const { signal } = new AbortController();
    expect((await model.reply({ system: "", messages: [task], tools: [], position, signal })).problem.message).toBe(
      `${url} rejected the request (400): {"error":{"message":""}}`,
    );
  });

  test("Claude's address may lack its version, and an empty reply is not sent back to it", async () => {
    const { url, env, requests } = await startProvider("claude", [say("ok")]);
    const model = await openModel({ provider: "claude", env: { ...env, ANTHROPIC_BASE_URL: new URL(url).origin } });
    const messages = [task, { role: "assistant", text: "", calls: [] }, { role: "user", text: "Go on." }];
    const position = { conversation: "", task: "", turn: 0 };
    await model.reply({ system: "", messages, tools: [], position, signal: new AbortController().signal });
    expect(requests[0].body.messages.map(({ role }) => role)).toEqual(["user"]);
  });

  test("a redirect is not followed with the key", async () => {
    const elsewhere = await startProvider("claude");
    const { ask } = await connect("claude", [httpError(307, "Moved", { location: `${elsewhere.url}/messages` })]);
    expect((await ask()).kind).toBe("failed");
    expect(elsewhere.requests).toEqual([]);
  });

  test("a cut stream, and a reply without usage, still cost something", async () => {
    const { ask } = await connect("openai-compatible", [
      { text: "ok", unmetered: true },
      cut(say("o"), "closed"),
      say("ok"),
    ]);
    expect((await ask()).usage.costUsd).toBeGreaterThan(0);
    expect((await ask()).usage.inputTokens).toBeGreaterThan(600);
  });

  test("an abort ends the wait for another try", async () => {
    const { ask, waits } = await connect("ollama", [httpError(429, "Slow down", { "retry-after": "50" })]);
    const abort = new AbortController();
    const asking = ask([task], abort.signal);
    await expect.poll(() => waits, { timeout: 20_000 }).toEqual([50_000]);
    abort.abort();
    await expect(asking).rejects.toMatchObject({ name: "AbortError" });
  });

  test("an address serves as a provider, and is sent no key", async () => {
    const { url, env, requests } = await startProvider("openai-compatible", [say("ok")]);
    const model = await openModel({ provider: url, model: "served", env });
    const position = { conversation: "", task: "", turn: 0 };
    await model.reply({ system: "", messages: [task], tools: [], position, signal: new AbortController().signal });
    expect(requests).toMatchObject([{ key: undefined, body: { model: "served" } }]);
  });

  test.each([
    ["claude", {}, "ANTHROPIC_API_KEY is not set"],
    ["gpt", { OPENAI_API_KEY: "sk-a\nb" }, "OPENAI_API_KEY holds characters"],
    ["openai-compatible", {}, "no usable address"],
    ["ollama", { OLLAMA_BASE_URL: "http://user:secret@127.0.0.1/v1" }, "no usable address"],
  ])("%s with %j is not set up", async (provider, env, message) => {
    await expect(openModel({ provider, env })).rejects.toThrow(message);
  });
});

describe("JSON decisions", () => {
  const decision = '{"type":"tool","tool_name":"look","arguments":{"at":"a"},"call_id":"look-1"}';

  test("take over when the server has no tools for the model", async () => {
    const script = [
      httpError(400, "gemma does not support tools"),
      say(`Sure:\n\`\`\`json\n${decision}\n\`\`\``),
      say('{"type":"final","content":"Done"}'),
    ];
    const { ask, requests, deltas } = await connect("ollama", script);
    const { reply } = await ask();
    expect(reply.calls).toEqual([{ id: "look-1", name: "look", input: { at: "a" } }]);
    expect((await ask(answered(reply))).reply).toEqual({ text: "Done", calls: [] });
    expect(deltas).toEqual(["Done"]);
    expect(requests[2].body.tools).toBeUndefined();
    expect(requests[2].body.messages).toMatchObject([
      { role: "system", content: expect.stringContaining('"name":"look"') },
      { role: "user" },
      { role: "assistant", content: decision },
      { role: "user", content: "Call look-1 gave:\nsaw a" },
    ]);
  });

  test("show the model its own broken decision, the failure, and its earlier answer", async () => {
    const overrides = { models: { "qwen3-coder": { tools: false } } };
    const { ask, requests } = await connect("ollama", [httpError(401, "No such key")], { overrides });
    const broken = { id: "call-1", name: "decision", input: '{"type":"tool"' };
    const outcome = await ask([
      task,
      { role: "assistant", text: "", calls: [broken] },
      { role: "tool", call: broken, output: "Not JSON.", failed: true },
      { role: "assistant", text: "Done", calls: [] },
      task,
    ]);
    expect(requests[0].body.messages.slice(2, 5).map(({ content }) => content)).toEqual([
      broken.input,
      "Call call-1 failed:\nNot JSON.",
      '{"type":"final","content":"Done"}',
    ]);
    expect(outcome).toMatchObject({ kind: "failed", problem: { code: "agent_not_logged_in" } });
  });

  test("take over when the model answers with one unasked, but not when it quotes one", async () => {
    const quoting = `The format is ${decision}`;
    const script = [say(quoting), say(`\`\`\`json\n${decision}\n\`\`\`\n`), say('{"type":"final","content":"Done"}')];
    const { ask, requests } = await connect("gpt", script);
    expect((await ask()).reply).toMatchObject({ text: quoting, calls: [] });
    const { reply } = await ask();
    expect(reply).toEqual({ text: "", calls: [{ id: "look-1", name: "look", input: { at: "a" } }] });
    expect((await ask(answered(reply))).reply).toEqual({ text: "Done", calls: [] });
    expect(requests.map(({ body }) => "tools" in body)).toEqual([true, true, false]);
  });

  test("a broken decision is a broken call, and prose is an answer", async () => {
    const overrides = { models: { "qwen3-coder": { tools: false } } };
    const { ask } = await connect("ollama", [say(decision.slice(0, 40)), say("It is {fine}.")], { overrides });
    expect((await ask()).reply.calls).toMatchObject([{ input: decision.slice(0, 40) }]);
    expect((await ask()).reply).toEqual({ text: "It is {fine}.", calls: [] });
  });
});
