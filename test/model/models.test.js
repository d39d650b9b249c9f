import { expect, test } from "vitest";
import { clarify } from "../../src/core/clarify.js";
import { modelFacts, priceOf } from "../../src/core/models/prices.js";
import { defaultModel, findProvider, listProviders } from "../../src/core/models/providers.js";
import { routeTask } from "../../src/core/models/routing.js";
import { modelOverridesSchema } from "../../src/core/models/schema.js";

const million = { input: 1_000_000, output: 0 };

test("every default model has a known price and is of the size that it stands for", () => {
  for (const [name, { models }] of listProviders())
    for (const [size, model] of Object.entries(models))
      expect({ model, ...modelFacts(`${name}/${model}`) }).toMatchObject({ model, size, priced: true });
});

test.each([
  ["claude-sonnet-4-5", million, 3],
  ["claude/claude-sonnet-4-5-20250929", million, 3],
  ["openrouter/anthropic/claude-sonnet-4.5", million, 3],
  ["claude-sonnet-4-5", { input: 1000, output: 1000, cacheRead: 10_000, cacheWrite: 1000 }, 0.02475],
  ["claude-haiku-5-5", { input: 100_000, output: 0 }, 0.01],
  ["claude-haiku-5-5", { input: 200_000, output: 0 }, 0.1],
  ["ollama/glm-5.3", million, 0],
])("the price of %s for %j is %d", (model, tokens, price) => {
  expect(priceOf(model, tokens)).toBeCloseTo(price, 9);
});

test.each(["gpt/next-year", "constructor", "openai-compatible/llama", ""])("the unknown %j is not free", (model) => {
  expect(priceOf(model, million)).toBe(10);
  expect(modelFacts(model).priced).toBe(false);
});

test("overrides correct a row, add a model and add a provider", () => {
  const overrides = modelOverridesSchema.parse({
    providers: { gpt: { models: { medium: "mine" } }, lab: { url: "http://127.0.0.1:8000/v1", local: true } },
    models: { "gpt-6-astra": { input: 1 }, mine: { input: 7, output: 7 }, "openrouter/mine": { input: 8 } },
  });
  const prices = ["gpt-6-astra", "gpt/mine", "openrouter/mine", "lab/any"].map((m) => priceOf(m, million, overrides));
  expect(prices).toEqual([1, 7, 8, 0]);
  expect([defaultModel("gpt", overrides), defaultModel("gpt", overrides, "small")]).toEqual(["mine", "gpt-6-luna"]);
  expect(findProvider("lab", overrides).wire).toBe("compatible");
});

test("a mistyped provider and a missing model are explained", () => {
  expect(() => findProvider("claud")).toThrow("claud is not a provider.");
  expect(() => findProvider("openai")).toThrow(
    expect.objectContaining({ problems: [expect.objectContaining({ next: expect.stringContaining("mean gpt?") })] }),
  );
  expect(() => defaultModel("http://127.0.0.1:8000/v1")).toThrow("has no default model");
});

test.each([
  ["review this patch for regressions in the test suite", "review", "claude-opus-5-5"],
  ["Run tests and patch failures", "test", "claude-sonnet-5-5"],
  ["fix the parser for .md files", "code", "claude-sonnet-5-5"],
  ["add a list endpoint", "code", "claude-sonnet-5-5"],
  ["update docs/cli.md", "docs", "claude-haiku-5-5"],
  ["Search for GraphQLite usage", "search", "claude-haiku-5-5"],
  ["what is the latest preview?", "general", "claude-sonnet-5-5"],
])("%j is routed as %s", (task, category, model) => {
  expect(routeTask(task, "claude")).toEqual({ category, provider: "claude", model });
  expect(routeTask(task, "claude", {}, "named").model).toBe("named");
});

test.each(["fix it in the repo", "Improve this project", "Improve the CLI", "make it better", "", "优化一下这个项目"])(
  "%j needs clarification",
  (task) => expect(clarify(task).question).toMatch(/\?$/),
);

test.each([
  "Rename getUser to fetchUser everywhere",
  "把登录页面的超时时间从三十秒改成六十秒",
  "Исправь падение при пустом списке заказов",
  "Update docs/cli.md to document clarify and verify tests pass",
  "Summarize this repo",
  "Fix the tests",
  "Improve the error for a missing token",
])("%j is concrete enough", (task) => expect(clarify(task).question).toBeNull());

test("clarity has a score, what is missing and a specification", () => {
  expect(clarify("fix it")).toMatchObject({ ambiguity: 1, missing: ["target", "outcome", "verification"] });
  expect(clarify("Rename getUser in src/a.ts").specification).toContain("start from getUser, src/a.ts");
});
