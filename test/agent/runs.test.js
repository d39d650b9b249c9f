import { expect, test } from "vitest";
import { call, httpError, say, together } from "../support/providers/server.js";
import { createUser, read, shell } from "./user.js";

const run = "agent run openrouter Work";
const done = say("Done.");
const delegate = (task) => call("subagent", { task });

test("a run that is killed is found, says so, and resumes without repeating a call", async () => {
  const script = [together(read("sum.txt"), shell("echo one >> log")), shell("echo two >> log; sleep 600"), done];
  const user = await createUser(script, { env: { T3_MAX_DAY_USD: "1" } });
  const running = user.spawn(`${run} --allow-destructive`);
  await expect.poll(() => user.has("log") && user.read("log"), { timeout: 50_000 }).toBe("one\ntwo\n");
  expect((await user.json("agent status 1")).status).toBe("running");
  expect(await user.codes("agent undo 1", 3)).toEqual(["run_is_live"]);
  expect(await user.codes("agent resume openrouter 1", 3, { env: { T3_MAX_DAY_USD: "50" } })).toEqual(["run_is_live"]);

  running.kill("SIGKILL");
  await running.done;

  expect(await user.json("agent runs")).toMatchObject([{ status: "failed:killed", cost_usd: expect.closeTo(0.00448) }]);
  expect(await user.json("agent resume openrouter 1")).toMatchObject({ run_id: 2, status: "completed" });
  expect(user.read("log")).toBe("one\ntwo\n");
  expect(user.told()).toEqual(["wrong", "[Exit code 0.]", expect.stringContaining("interrupted during this call")]);
});

test("an edit keeps a file's byte order mark and line endings, at five megabytes too", async () => {
  const text = (word) => `\ufefffirst\r\n${"filler\r\n".repeat(650_000)}${word}\r\n`;
  const user = await createUser([call("workspace_apply_patch", { path: "big", old: "before", new: "after" }), done]);
  user.write({ big: text("before") });
  await user.json(`${run} --permission-mode workspace-write`);
  expect(user.read("big") === text("after")).toBe(true);
});

test("a tool's failure is told to the model, and a run's failure to the person", async () => {
  const user = await createUser([
    together(read("missing"), call("read_file")),
    httpError(400, "the gears jammed"),
    done,
  ]);
  const { problems, run_id } = await user.json(run, 1);
  expect(user.told()).toEqual([
    expect.stringContaining("no file at missing"),
    expect.stringContaining("no tool read_file"),
  ]);
  expect(problems).toMatchObject([
    { message: expect.stringContaining("the gears jammed"), next: expect.stringContaining("resume openrouter 1") },
  ]);
  expect(await user.json(`agent status ${run_id}`)).toMatchObject({
    status: "failed:agent_failed",
    summary: problems[0].message,
  });
  await user.json("agent resume openrouter 1");
});

test("a provider's limit holds the account until it resets", async () => {
  const user = await createUser([httpError(429, "Quota", { "retry-after": "3600" }), done]);
  expect(await user.json(run, 4)).toMatchObject({ status: "failed:limited", waiting: { kind: "limit" } });
  expect(await user.json(run, 4)).toMatchObject({ status: "not_started", run_id: null });
  await user.json("agent resume openrouter 1", 0, { now: () => Date.now() + 3700_000 });
});

test("--clarify blocks only a task that says nothing", async () => {
  const user = await createUser([done, done]);
  const vague = ["openrouter", "fix it in the repo"];
  expect(await user.codes(["agent", "run", ...vague, "--clarify"], 2)).toEqual(["needs_clarification"]);
  expect(await user.json(["agent", "preflight", ...vague], 2)).toMatchObject({ ready: false, tool_count: 11 });
  for (const task of ["Rename getUser to fetchUser everywhere", "把登录页面的按钮颜色改成蓝色"]) {
    await user.json(["agent", "run", "openrouter", task, "--clarify"]);
    expect(user.model.requests.at(-1).body.messages[1].content).toContain(`${task}\n\nTask specification`);
    expect((await user.json("agent runs"))[0].task).toBe(task);
  }
});

test("a subagent and a memory come under the one cap, which a resume does not reset", async () => {
  const user = await createUser([delegate("Look."), read("sum.txt")], { env: { T3_MAX_RUN_USD: "0.004" } });
  await user.json(["memory", "add", "Prefer read-only mode for audit tasks"]);
  const stopped = await user.json(["agent", "run", "openrouter", "Run the audit tasks in this repo", "--subagent"], 4);
  expect(stopped).toMatchObject({ status: "failed:over_budget", cost_usd: expect.closeTo(0.00448, 5) });
  expect(user.model.requests[0].body.messages[1].content).toContain("- Prefer read-only mode for audit tasks");
  expect((await user.json("agent resume openrouter 2", 4)).waiting.next).toContain("max_run_usd");

  user.model.reply(say("It is wrong."), done);
  await user.json("agent resume openrouter 1", 0, { env: { T3_MAX_RUN_USD: "1" } });
  expect(user.told()).toEqual(["It is wrong."]);
  const runs = await user.json("agent runs");
  expect(runs.filter(({ subagent }) => subagent).map(({ status }) => status)).toEqual([
    "completed",
    "failed:over_budget",
  ]);
  expect((await user.json("cost")).totals[0].cost_usd).toBeCloseTo(4 * 0.00224, 5);
});

test("a model with no known price is not free, and a free one still has a cap on tokens", async () => {
  const user = await createUser([done, read("sum.txt")]);
  expect((await user.json(`${run} --model unheard-of`)).cost_usd).toBeGreaterThan(0.00224);
  await user.json(["config", "set", "models", '{"models": {"gift": {"input": 0, "output": 0}}}']);
  const { cost_usd, waiting } = await user.json(`${run} --model gift`, 4, { env: { T3_MAX_RUN_TOKENS: "10" } });
  expect([cost_usd, waiting.next]).toEqual([0, expect.stringContaining("max_run_tokens")]);
});
