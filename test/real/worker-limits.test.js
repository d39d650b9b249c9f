import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { useClaude } from "../support/claude.js";
import { bash, callTool, finish, httpError, startModel, using } from "../support/scripted-model.js";
import { createWorkerWorld, HOUR, unattended } from "../worker/setup.js";

/** The real Claude Code, on a subscription. */
async function setUp(script, env) {
  const world = await createWorkerWorld({ env: { ...unattended, ...env } });
  const model = await startModel(script);
  const login = { T3_AGENT: "claude:claude-opus-5", ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "dummy" };
  Object.assign(world.env, await useClaude(world, model), login);
  return { world, model };
}

test("a usage limit holds the account until its reset, and then the same conversation goes on", async () => {
  const reset = Math.floor((Date.now() + 2 * HOUR) / 1000);
  const { world, model } = await setUp([
    finish({ plan: "Correct the sum." }),
    bash("echo right > sum.txt; echo before-the-limit"),
    httpError(429, "rate_limit_error", "Limit reached", {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-reset": reset,
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
    }),
  ]);
  await world.queue();
  await world.work();
  const held = { attempts: 0, parked_for: { kind: "limit" }, wake_at: new Date(reset * 1000).toISOString() };
  expect(await world.taskOf()).toMatchObject(held);
  expect(await world.issueCodes()).toEqual(["usage_limit"]);

  // Neither another ticket nor a message gets past the hold, and the message does not cancel the resume.
  await world.queue();
  await world.json("deliver T1 --feedback 'Mind the rounding.'", 4);
  await world.work();
  expect([await world.taskOf("T1"), await world.taskOf("T2")]).toMatchObject([held, held]);
  await world.json("ticket cancel T2");

  model.reply(finish({ summary: "Corrected the sum." }), finish({ verdict: "approve", findings: [] }));
  world.skip(2 * HOUR);
  await world.work();
  expect(await world.states()).toEqual(["delivered", "ignored"]);
  const resumed = model.requests[3];
  expect([resumed.toolResults[0].text, resumed.text]).toEqual(
    ["before-the-limit", "Mind the rounding."].map((words) => expect.stringContaining(words)),
  );

  // Four replies were paid for, each of 1,000 tokens in and 100 out, although the resumed run reports two of them.
  const { totals } = await world.json("cost --since 1d");
  expect(totals).toMatchObject([{ lane: "subscription", runs: 4, effective_tokens: 4 * 1400 }]);
  expect(totals[0].cost_usd).toBeCloseTo(4 * (0.005 + 0.0025), 6);
});

test("runs in parallel stop when together they reach t3's share of the window, and go on in the next", async () => {
  const both = [];
  /** Each run is answered once both have started. Alone, neither reply would fill the share. */
  async function dear() {
    both.push(true);
    while (both.length < 2) await sleep(20);
    return using({ input_tokens: 40_000 }, callTool("Glob", { pattern: "*.txt" }));
  }
  const never = () => new Promise(() => {});
  const { world, model } = await setUp([dear, dear, never, never], { T3_SUBSCRIPTION_WINDOW_TOKENS: "100000" });
  for (const _ of [1, 2]) await world.queue({ until: "plan" });
  await world.work();
  const parked = { attempts: 0, parked_for: { message: expect.stringContaining("leaves the rest to you") } };
  expect(await world.json("tasks list")).toMatchObject([parked, parked]);

  model.reply([1, 2].map(() => finish({ plan: "Correct the sum." })));
  world.skip(5 * HOUR);
  await world.work();
  expect(await world.states()).toEqual(["planned", "planned"]);
});
