import { describe, expect, test } from "vitest";
import { openModel } from "../../src/adapters/model/models.js";
import { processes } from "../../src/adapters/process/processes.js";
import { runInPrivateFolder } from "../../src/adapters/runner/run.js";
import { createBuiltinRunner } from "../../src/agent/runner.js";
import { call, httpError, say, startProvider } from "../support/providers/server.js";
import { createWorkplace, runnerContract } from "../support/runner-contract.js";
import { fileJournals } from "./file-journals.js";
import { allow, ampleLimits } from "./setup.js";

const shellCall = (command) => call("workspace_run_shell", { command });
const done = call("finish", { summary: "Done." });
const waiting = { kind: "approval", id: 1, message: "", next: "" };

async function startRunner(scratch, script, { decide = allow, limits } = {}) {
  const { env, requests } = await startProvider("openrouter", script);
  const builtin = createBuiltinRunner({
    model: () => openModel({ provider: "openrouter", env }),
    inPrivateFolder: runInPrivateFolder,
  });
  const equip = async () => ({
    journals: fileJournals(scratch.dir),
    limits: { ...ampleLimits, ...limits },
    execute: (launch) => processes.supervise(launch),
    refer: async () => waiting,
    decide,
  });
  return { runner: { ...builtin, run: (request) => builtin.run({ ...request, equip }) }, requests };
}

async function setUp(script, options) {
  const place = createWorkplace();
  const { runner, requests } = await startRunner(place.scratch, script, options);
  return { ...place, requests, run: (overrides) => place.run(runner, overrides) };
}

describe("the runner contract", () => {
  async function createAgent(scratch, { shell, result, crash, stops }) {
    const script = [
      shell && shellCall(shell),
      result && call("finish", result),
      crash && httpError(400, crash),
      stops && [say("That is all."), say("That is all.")],
    ];
    const { runner, requests } = await startRunner(scratch, script.filter(Boolean));
    return { runner, promptSeen: () => requests[0].body.messages[1].content };
  }
  runnerContract(createAgent, { patienceMs: 4000 });
});

test("a run that may only read is offered, and can use, no other tool", async () => {
  const { run, requests, listing } = await setUp([shellCall("touch x"), done]);
  await run({ access: "read" });
  expect(requests[0].body.tools.map((tool) => tool.function.name).join()).not.toMatch(/write|patch|edit|mutate/);
  expect(listing()).toEqual([".git", "README.md"]);
});

test("a resumed run remembers, and reports only its own cost", async () => {
  const { run, requests, eventsOf } = await setUp([shellCall("true"), done, done]);
  await run({ prompt: "The first round." });
  await run({ prompt: "The second round.", resume: { conversation: eventsOf("conversation")[0].id, costUsd: 1 } });
  expect(requests[2].raw).toMatch(/The first round.*The second round/);
  expect(eventsOf("tool")).toMatchObject([{ text: "run_shell true" }]);
  expect(eventsOf("usage").map(({ usage }) => usage.outputTokens)).toEqual([100, 200, 100]);
});

test("a run that waited comes back to the same call", async () => {
  const verdicts = [{ answer: "ask", reason: "no sandbox" }, allow()];
  const { run, read, eventsOf } = await setUp([shellCall("echo x >> log"), done], { decide: () => verdicts.shift() });
  expect(await run()).toEqual({ kind: "waiting", waiting });
  expect((await run({ resume: { conversation: eventsOf("conversation")[0].id, costUsd: 0 } })).kind).toBe("finished");
  expect(read("log")).toBe("x\n");
});

test("caps and limits become the outcomes that deliver knows", async () => {
  const script = [shellCall("true"), shellCall("true"), httpError(429, "Quota", { "retry-after": "3600" })];
  const { run } = await setUp(script, { limits: { iterations: 1 } });
  expect(await run({ budgetUsd: 0.001 })).toEqual({ kind: "over_budget" });
  expect(await run()).toMatchObject({ problem: { code: "agent_at_cap" } });
  expect(await run()).toEqual({ kind: "limited", resetsAt: expect.any(Number) });
});
