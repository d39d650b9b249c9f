import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, cut, httpError, say, together } from "../support/providers/server.js";
import { writeFiles } from "../support/scratch.js";
import { createUser, read, write } from "./user.js";

const run = "agent run openrouter Work";
const done = say("Done.");
const atOnce = { "retry-after": "0" };
const jsonLines = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");

test("a run's transcript has each call, result, error and reminder, and a retry is said as it happens", async () => {
  const calls = together(call("workspace_read_file", { path: "sum.txt" }, "one"), call("subagent", {}, "two"));
  const user = await createUser([httpError(500, "Oops", atOnce), calls, say(""), done]);
  expect((await user.run(`${run} --subagent`)).stderr).toContain("Trying again: Oops");
  expect((await user.json("agent show 1")).transcript.map(({ kind, text }) => `${kind}: ${text}`)).toEqual([
    "task: Work",
    'call: one workspace_read_file {"path":"sum.txt"}',
    "call: two subagent {}",
    "result: wrong",
    "error: Error: Give the subagent a task, and nothing else.",
    "reminder: Your reply was empty. Go on, or give your answer.",
    "text: Done.",
  ]);

  const other = await user.addRepo("other");
  expect((await user.json("agent show 1", 0, { cwd: other.path })).status).toBe("completed");
  expect((await user.json(`agent show 1 --root ${other.path}`, 2)).problems).toMatchObject([
    { code: "unknown_run", message: `Run 1 belongs to ${user.repo.path}.` },
  ]);
});

test("subagents travel and are pruned with their parent, and a damaged file imports nothing", async () => {
  const delegate = (task) => call("subagent", { task });
  const script = [delegate("Look"), httpError(400, "the gears jammed"), write("sum.txt", "right\n", "edit")];
  const user = await createUser(script);
  await user.json(`${run} --subagent`, 4);
  expect(user.told()).toEqual([expect.stringContaining("the gears jammed")]);
  await user.json("approvals deny 1");
  const lines = await user.json("agent export");
  const [parent, child] = lines.filter(({ kind }) => kind === "run");
  expect([parent.finished, child.parent]).toEqual([false, parent.conversation]);

  async function importing(content, code) {
    writeFiles(user.dir, { "runs.jsonl": content });
    return user.json("agent import ../runs.jsonl", code);
  }
  const renamed = (...runs) =>
    runs.reduce((text, { conversation }) => text.replaceAll(conversation, randomUUID()), jsonLines(lines));
  for (const [content, message] of [
    [jsonLines(lines.slice(1)), "does not start with a run's heading"],
    [jsonLines(lines.slice(0, lines.indexOf(child))), "lacks one of its subagents"],
    [renamed(parent), "belongs to another run in this store"],
  ])
    expect((await importing(content, 2)).problems[0].message).toContain(message);
  expect(await importing(jsonLines(lines))).toEqual({ imported: [], skipped: 2 });
  expect(await user.json("agent runs")).toHaveLength(2);

  const { imported } = await importing(renamed(parent, child));
  expect(imported).toHaveLength(2);
  expect(await user.json(`agent status ${imported[0]}`)).toMatchObject({ status: "failed:interrupted", cost_usd: 0 });

  await user.json("audit prune --keep 1");
  const lengths = [];
  for (const id of [1, 2, ...imported]) lengths.push((await user.json(`agent show ${id}`)).transcript.length);
  expect(lengths.map(Boolean)).toEqual([false, false, true, true]);
  expect(await user.codes("agent undo 1", 3)).toEqual(["run_pruned"]);
  expect(await user.codes("agent run replay Work --model 1", 2)).toEqual(["bad_replay"]);
});

test("a smoke test says how the provider failed, and a limit with no reset still holds the account", async () => {
  const user = await createUser([
    httpError(401, "No such key"),
    httpError(400, "The prompt is too long"),
    httpError(429, "You have reached your usage limit"),
  ]);
  const smoke = "model smoke openrouter";
  expect(await user.codes(smoke, 1)).toEqual(["agent_not_logged_in"]);
  expect(await user.json("audit list")).toMatchObject([{ status: "failed:agent_not_logged_in" }]);
  expect(await user.codes(smoke, 2)).toEqual(["context_too_long"]);
  for (const _ of [1, 2]) expect(await user.json(smoke, 4)).toMatchObject({ reply: null, waiting: { kind: "limit" } });
  expect(await user.json("ultrawork start openrouter Work", 4)).toMatchObject({ waiting: { kind: "limit" } });
  expect(await user.json("ultrawork list")).toEqual([]);
  expect((await user.run("doctor model openrouter --model next-year")).stdout).toContain(
    "its price is unknown, and counts as $10 in and $50 out",
  );
});

test("outside any repository a run stops at the day's cap, names it, and does not resume past it", async () => {
  const user = await createUser([read("notes.txt")], { env: { T3_MAX_DAY_USD: "0.002" } });
  const here = { cwd: join(user.dir, "folder") };
  writeFiles(here.cwd, { "notes.txt": "", ".teaagent/config.json": '{ "colour": "blue" }' });
  const { json, stderr } = await user.run(`${run} --json`, here);
  expect(stderr).toContain("t3 does not know colour.");
  expect(json).toMatchObject({
    status: "failed:over_budget",
    waiting: { next: expect.stringContaining("Raise max_day_usd") },
  });
  expect(await user.json("agent resume openrouter 1", 4, here)).toMatchObject({ status: "not_started" });
});

test("Ctrl-C leaves a run that resumes, and undo keeps a folder that took a file's place", async () => {
  const user = await createUser([write("new.txt", "new\n"), cut(say("Thinking"), "stalled")]);
  const running = user.start(`${run} --allow-destructive`);
  await expect.poll(() => user.model.requests.length).toBe(2);
  running.kill();
  expect((await running.done).stderr).toContain("next: t3 agent resume openrouter 1 goes on from here.");
  expect((await user.json("agent status 1")).status).toBe("failed:interrupted");

  rmSync(join(user.repo.path, "new.txt"));
  mkdirSync(join(user.repo.path, "new.txt"));
  expect((await user.run("agent undo 1")).stdout).toMatch(/kept.*new\.txt/);
  expect(user.has("new.txt")).toBe(true);
});

test("a reply that is paid for and refused counts towards the run's cost", async () => {
  const user = await createUser([{ text: "", ending: "refusal" }]);
  expect(await user.json(run, 1)).toMatchObject({
    status: "failed:model_refused",
    problems: [{ message: expect.stringMatching(/refused the request\.$/) }],
  });
  expect((await user.json("agent status 1")).cost_usd).toBeCloseTo(0.00224, 5);
});

test("a replay's file needs no task, and its finished run is still finished when imported", async () => {
  const user = await createUser([], { overlay: false });
  const replies = [{ tool: "workspace_run_shell", input: { command: "touch made" } }, { say: "Done." }];
  writeFiles(user.dir, { "replies.jsonl": jsonLines(replies) });
  const line = "agent run replay Work --model ../replies.jsonl";
  const env = { CLAUDECODE: "1" };
  await user.json("config set permission_mode allow");
  expect(await user.json(line, 4, { env })).toMatchObject({ status: "pending_approval" });
  expect(user.has("made")).toBe(false);
  await user.json(line);
  expect(user.has("made")).toBe(true);

  const lines = await user.json("agent export 2");
  writeFiles(user.dir, { "run.jsonl": jsonLines(lines).replaceAll(lines[0].conversation, randomUUID()) });
  await user.json("agent import ../run.jsonl");
  expect(await user.json("agent status 3")).toMatchObject({ status: "completed", summary: "Done." });
});
