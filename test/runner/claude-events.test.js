import { expect, test } from "vitest";
import { createEventReader } from "../../src/adapters/runner/claude/events.js";
import { judge } from "../../src/adapters/runner/claude/outcome.js";

function read(lines, earlierCostUsd = 0) {
  const events = [];
  const reader = createEventReader("/work", earlierCostUsd, (event) => events.push(event));
  for (const line of lines) reader.read(typeof line === "string" ? line : JSON.stringify(line));
  return { events, usage: events.at(-1)?.usage, outcome: judge(reader.ending, "your subscription") };
}

const assistant = (content, error) => ({ type: "assistant", message: { content }, error });
const apiError = (kind) => assistant([{ type: "text", text: "API Error" }], kind);
const result = (more) => ({ type: "result", subtype: "success", is_error: false, total_cost_usd: 0, ...more });
const errorResult = (more) => result({ is_error: true, result: "It broke.", ...more });
const limit = (status) => ({ type: "rate_limit_event", rate_limit_info: { status, resetsAt: 2000 } });
const reply = (model, input, output) =>
  [
    { type: "message_start", message: { model, usage: { ...input, output_tokens: 1 } } },
    { type: "message_delta", usage: { input_tokens: null, output_tokens: output } },
  ].map((event) => ({ type: "stream_event", event }));

test.each([
  ["Edit", { file_path: "/work/src/a.js" }, "Edit src/a.js"],
  ["Read", { file_path: "/workshop/a.js" }, "Read /workshop/a.js"],
  ["Bash", { command: "npm test\n\u001b[2J  && ls" }, "Bash npm test && ls"],
  ["Bash", { command: "x".repeat(500) }, `Bash ${"x".repeat(114)}…`],
  ["Grep", { pattern: "TODO" }, "Grep TODO"],
  ["Edit", { file_path: 7 }, "Edit"],
])("a call of %s is one short line", (name, input, text) => {
  expect(read([assistant([{ type: "tool_use", name, input }])]).events).toEqual([{ kind: "tool", text }]);
});

test("thinking, the result's own tool, error notices and unknown lines are passed over", () => {
  const quiet = assistant([{ type: "thinking" }, { type: "tool_use", name: "StructuredOutput", input: {} }]);
  const lines = ["", "warning", "null", "{", { type: "new" }, { type: "result" }, quiet, apiError("unknown")];
  expect(read(lines)).toEqual({ events: [] });
});

test("until the result, cost is estimated from the tokens of every reply", () => {
  const { usage } = read([
    ...reply("claude-sonnet-5", { input_tokens: 1e6, cache_read_input_tokens: 1e6 }, 1e5),
    ...reply("unheard-of", { cache_creation_input_tokens: 1e6 }, 0),
  ]);
  const costUsd = expect.closeTo(2 + 0.2 + 1 + 12.5);
  expect(usage).toEqual({ costUsd, inputTokens: 2e6, cacheReadTokens: 1e6, outputTokens: 1e5, model: "unheard-of" });
});

const totals = { costUSD: 0.5, inputTokens: 1, cacheCreationInputTokens: 2, cacheReadInputTokens: 3, outputTokens: 4 };

test.each([
  ["the run's own totals", { total_cost_usd: 9, model_usage_since_last_result: { a: totals, b: totals } }, 1],
  ["else the rise in the conversation's total", { total_cost_usd: 9 }, 2],
  ["else the estimate", { total_cost_usd: 0 }, 3],
])("the final cost is %s", (_, fields, costUsd) => {
  expect(read([...reply("claude-sonnet-4-5", { input_tokens: 1e6 }, 0), result(fields)], 7).usage.costUsd).toBe(
    costUsd,
  );
});

const problem = (code, words = "") => ({
  kind: "failed",
  problem: { code, message: expect.stringContaining(words), next: expect.any(String) },
});

test.each([
  ["a result", [result({ structured_output: { a: 1 } }), { type: "system" }], { kind: "finished", result: { a: 1 } }],
  ["a limit that passed", [limit("rejected"), apiError("rate_limit"), result()], { kind: "finished" }],
  ["the budget", [errorResult({ subtype: "error_max_budget_usd" })], { kind: "over_budget" }],
  ["a usage limit", [limit("rejected"), apiError("rate_limit"), errorResult()], { kind: "limited", resetsAt: 2e6 }],
  ["a rate limit", [limit("allowed"), errorResult({ api_error_status: 429 })], { kind: "limited" }],
  ["no credit", [apiError("billing_error"), errorResult({ api_error_status: 429 })], problem("agent_billing")],
  ["a refused login", [errorResult({ api_error_status: 401 })], problem("agent_not_logged_in", "your subscription")],
  ["an overload in mid-reply", [apiError("overloaded"), errorResult()], { kind: "limited" }],
  ...["oauth_org_not_allowed", "account_on_hold", "verification_required", "cloud_credential_error"].map((kind) => [
    kind,
    [apiError(kind), errorResult({ api_error_status: 403 })],
    problem("agent_not_logged_in", "It broke."),
  ]),
  ["a failed start", [errorResult({ result: undefined, errors: ["No disk."] })], problem("agent_failed", "No disk.")],
  ["no result at all", [apiError("server_error")], undefined],
])("judges %s", (_, lines, outcome) => {
  expect(read(lines).outcome).toEqual(outcome);
});
