import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chooseLogin, savedLoginIn } from "../../src/adapters/runner/codex/login.js";
import { judgeError } from "../../src/adapters/runner/codex/outcome.js";
import { createRolloutReader } from "../../src/adapters/runner/codex/rollout.js";
import { createScratch, writeFiles } from "../support/scratch.js";

const [CHATGPT, SAVED_KEY, NONE] = ["Logged in using ChatGPT", "API key configured", "Not logged in"];
const key = { OPENAI_API_KEY: "dummy" };
const gateway = { OPENAI_BASE_URL: "http://127.0.0.1/v1" };

test.each([
  ["auto", key, CHATGPT, "your ChatGPT subscription", []],
  ["auto", {}, SAVED_KEY, "the API key that Codex has saved", []],
  ["auto", { ...key, CODEX_API_KEY: "dummy" }, SAVED_KEY, "the API key in CODEX_API_KEY", ["CODEX_API_KEY"]],
  ["auto", { ...key, ...gateway }, CHATGPT, "the API key in OPENAI_API_KEY", ["OPENAI_API_KEY"]],
  ["api_key", key, CHATGPT, "the API key in OPENAI_API_KEY", ["OPENAI_API_KEY"]],
  ["subscription", { ...key, ...gateway }, CHATGPT, "your ChatGPT subscription", []],
])("with the login %s, %j and %j, %s pays, and the run gets only %j", (choice, env, status, name, variables) => {
  const login = chooseLogin(choice, env, savedLoginIn(status));
  expect([login.payer.name, Object.keys(login.env)]).toEqual([name, variables]);
  expect(login.settings.model_providers?.t3.base_url).toBe(env.OPENAI_BASE_URL);
});

test.each([
  ["auto", {}, NONE, "Codex is not logged in."],
  ["auto", gateway, CHATGPT, "Codex has no API key for OPENAI_BASE_URL."],
  ["subscription", key, SAVED_KEY, "Codex has no ChatGPT login."],
  ["api_key", {}, CHATGPT, "Codex has no API key."],
])("with the login %s, %j and %j, no other account is used instead", (choice, env, status, message) => {
  expect(() => chooseLogin(choice, env, savedLoginIn(status))).toThrow(message);
});

test.each([
  ["Quota exceeded. Check your plan", { problem: { code: "agent_billing" } }],
  ["You've hit your usage limit", { kind: "limited", resetsAt: 7 }],
  ["unexpected status 401 Unauthorized", { problem: { code: "agent_not_logged_in" } }],
  ["It broke, url: http://127.0.0.1/dummy-key", { problem: { message: "Codex failed: It broke" } }],
])("the error %j is understood", (error, outcome) => {
  expect(judgeError(error, "your key", 7)).toMatchObject(outcome);
});

test("a resumed run counts only its own replies, each once its line is whole, and sees a limit come and go", () => {
  const { dir } = createScratch();
  const line = (type, payload) => `${JSON.stringify({ type, payload })}\n`;
  const usage = { input_tokens: 1000, cached_input_tokens: 400, output_tokens: 100 };
  const reply = line("token_usage_record", { model: "served", usage });
  const limit = (used_percent) => line("event_msg", { rate_limits: { primary: { used_percent, resets_at: 7 } } });
  const price = (_model, { input }) => input / 1000;
  expect(createRolloutReader(dir, undefined, price).catchUp("one")).toBe(false);

  const name = "sessions/day/rollout-one.jsonl";
  writeFiles(dir, { [name]: reply });
  const { catchUp, seen } = createRolloutReader(dir, "one", price);
  const add = (text) => (appendFileSync(join(dir, name), text), catchUp("one"));
  expect([add(reply.slice(0, 20)), add(reply.slice(20)), add(`not JSON\n${limit(100)}`)]).toEqual([false, true, false]);
  expect(seen).toMatchObject({ resetsAt: 7000, usage: { costUsd: 0.6, inputTokens: 600, cacheReadTokens: 400 } });
  add(limit(40));
  expect(seen.resetsAt).toBeUndefined();
});
