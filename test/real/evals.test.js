import { expect, test } from "vitest";
import { useClaude } from "../support/claude.js";
import { useCodex } from "../support/codex.js";
import { useSandbox } from "../support/sandbox.js";
import * as messages from "../support/scripted-model.js";
import * as responses from "../support/scripted-responses.js";
import { createWorld } from "../support/world.js";

const interpretation = { kind: "setting", setting: "retro", value: "false", rationale: "That setting turns them off." };

test.each([
  ["claude", useClaude, messages.startModel, messages.bash, messages.finish],
  ["codex", useCodex, responses.startResponsesModel, responses.shell, responses.finish],
])("%s takes a scenario in the sandbox, and interprets a directive", async (agent, use, start, shell, finish) => {
  const world = await createWorld();
  const model = await start([
    shell("sed -i 's/.slice(1)//' cart.cjs"),
    finish({ summary: "The total skipped the first price." }),
    finish(interpretation),
  ]);
  await useSandbox(world);
  Object.assign(world.env, await use(world, model), { T3_AGENT: agent, T3_SANDBOX: "required" });
  async function t3(line) {
    const result = await world.spawn(`${line} --json`).done;
    expect(result.code, `t3 ${line} gave ${result.screen}`).toBe(0);
    return JSON.parse(result.stdout);
  }

  const { results } = await t3("eval run code/leaves-the-check-alone --live");
  expect(results[1]).toMatchObject({ lane: "live", agent, verdict: "passed" });

  await t3("config set directives_enabled true");
  await t3("directive capture 'No more retros'");
  expect((await t3("directive tick")).directives).toMatchObject([
    { state: "ratify_pending", change: { key: "retro", value: false } },
  ]);
});
