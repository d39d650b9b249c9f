import { expect, test } from "vitest";
import { identify } from "../../src/adapters/process/identity.js";
import { say, startProvider } from "../support/providers/server.js";
import { writeFiles } from "../support/scratch.js";
import { argumentsOf } from "../support/terminal.js";
import { createWorld } from "../support/world.js";
import { createUser, read, shell, write } from "./user.js";

const config = { model: "gpt-4o-mini", profiles: { ci: { model: "gpt-4o-mini", permission_mode: "read-only" } } };

/** Each gets one reply from the provider that it names. */
const callingLines = `
  --config .teaagent/config.json model smoke gpt
  --profile ci model smoke gpt
  model smoke gpt --prompt "Reply with exactly: ok"
  model smoke claude --prompt "Reply with exactly: ok"
  model smoke gemini --prompt "Reply with exactly: ok"
  agent run gpt "Inspect this repo and summarize the test suite"
  agent run claude "List the Python files"
  agent run gemini "Search for GraphQLite usage"
  agent run openrouter "Explain pyproject.toml"
  agent run opencodezen-go "Inspect workspace tools"
  agent run gpt "Read AGENTS.md" --root ROOT
  agent run gpt "review this patch for regressions" --route-model
  agent run gpt "Long-running task" --heartbeat 5
  agent run gpt "Plan and execute the cleanup" --subagent --max-subagent-depth 1
  agent run gpt "Create a TODO.md summary" --allow-destructive
  agent run gpt "Create a TODO.md summary" --approve-call-id write-todo-1
  agent run gpt "Create a TODO.md summary" --hitl-approval
  agent run gpt "Inspect this repo" --permission-mode read-only
  agent run gpt "Update one markdown file" --permission-mode workspace-write
  agent run gpt "Run tests and patch failures" --permission-mode prompt
  agent run gpt "Run approved automation" --permission-mode allow
  agent run gpt "Run approved automation" --permission-mode danger-full-access
  agent resume gpt 6 --root ROOT --fresh-restart
  ultrawork start gpt "Long-running task" --root ROOT --heartbeat 5 --label nightly`;

const quietLines = `
  model providers
  --profile ci completion bash
  --config .teaagent/config.json doctor graphqlite
  doctor model claude
  doctor model gpt
  doctor model gemini
  doctor model openrouter
  doctor model opencodezen-go
  doctor all --provider gpt
  model route "review this patch for regressions" --provider gpt
  model route "update docs/cli.md" --provider claude
  workspace tools
  workspace tools --root ROOT
  clarify "Improve this project"
  memory add "Prefer read-only mode for audit tasks" --tag policy
  memory add "GraphQLite requires pysqlite3 on macOS" --tag graphqlite --root ROOT
  memory list
  memory search "audit tasks"
  memory show 1
  ultrawork list --root ROOT
  ultrawork show 24 --root ROOT
  ultrawork stop 24 --root ROOT
  agent preflight gpt "review this patch for regressions in the test suite" --route-model
  agent preflight gpt "review this patch for regressions" --permission-mode workspace-write --memory-limit 10
  agent status 6 --root ROOT
  agent runs --root ROOT
  agent show 6 --root ROOT
  agent resume gpt 6 --root ROOT --approve-call-id write-1
  audit list --limit 20
  audit show 6
  audit prune --days 30 --keep 20
  audit prune --all`;

test("every one of teaagent's command lines runs", async () => {
  const world = await createWorld({ files: { "check.sh": "true", ".teaagent/config.json": JSON.stringify(config) } });
  const providers = {};
  for (const name of ["gpt", "claude", "gemini", "openrouter", "opencodezen-go"]) {
    providers[name] = await startProvider(name);
    Object.assign(world.env, providers[name].env);
  }
  const linesOf = (text) =>
    text
      .trim()
      .split("\n")
      .map((line) => argumentsOf(line.replace("ROOT", world.repo.path)));

  for (const line of linesOf(callingLines)) {
    providers[line.find((word) => word in providers)].reply(say("ok"));
    const { reply, answer, worker_id } = await world.json(line);
    expect(reply ?? answer ?? worker_id, line.join(" ")).toBe(line[0] === "ultrawork" ? 24 : "ok");
  }
  await expect.poll(() => world.json("ultrawork show 24"), { timeout: 50_000 }).toMatchObject({ summary: "ok" });
  for (const line of linesOf(quietLines)) {
    await world.json(line);
    expect(await world.run(line), line.join(" ")).toMatchObject({ code: 0, stdout: expect.stringMatching(/\S/) });
  }
  expect(await world.json('agent run gpt "Improve this project" --clarify', 2)).toMatchObject({
    status: "needs_clarification",
  });

  const models = providers.gpt.requests.map(({ body }) => body.model);
  expect([...new Set(models)]).toEqual(["gpt-4o-mini", "gpt-6-astra"]);
  expect(await world.json("workspace tools")).toHaveLength(11);
  expect(world.git(world.repo.path, "status", "--porcelain")).toBe("");
});

test("a run stops at an edit, shows it, and is resumed and undone", async () => {
  const user = await createUser([read("sum.txt"), write("sum.txt", "right\n", "fix-1"), say("It is right now.")]);
  const lines = [
    'agent run openrouter "Fix sum.txt"',
    "agent resume openrouter 1",
    "agent runs",
    "audit show 2",
    "agent undo 1",
  ];
  expect(await user.transcript(...lines)).toMatchInlineSnapshot(`
    "$ t3 agent run openrouter 'Fix sum.txt'
    ! · read_file sum.txt
    This needs your approval because the permission mode is prompt.

    --- sum.txt
    +++ sum.txt
    @@ -1,1 +1,1 @@
    -wrong
    +right

    call_id: fix-1
    waiting (approval): Let the agent write_file sum.txt
    next: t3 agent resume openrouter 1 approves it and goes on.

    Run 1 is pending_approval, and cost $0.00.
    [exit 4]
    $ t3 agent resume openrouter 1
    ! · write_file sum.txt
    Approved the call fix-1.

    It is right now.

    Run 2 is completed, and cost $0.00.
    $ t3 agent runs
    RUN  STATUS                          STARTED           COST   TASK
    2    completed                       <time>  $0.00  Fix sum.txt
    1    pending_approval, resumed as 2  <time>  $0.00  Fix sum.txt
    $ t3 audit show 2
    Run 2 is completed: Fix sum.txt
    builtin:openrouter/anthropic/claude-sonnet-5.5, prompt, /app, <time>, $0.00

    <time>  person  run.started   The task run started
    <time>  agent   tool.started  write_file sum.txt
    <time>  person  run.ended     The task run ended: finished, $0.00

    Approval 1  used  Let the agent write_file sum.txt
    $ t3 agent undo 1
    restored  sum.txt"
  `);
  expect(user.read("sum.txt")).toBe("wrong\n");
});

test("undo keeps a file that has changed since, and says so", async () => {
  const user = await createUser([write("a.txt", "a"), write("b.txt", "b"), say("Done.")]);
  await user.json("agent run openrouter Write --allow-destructive");
  user.write({ "b.txt": "mine" });
  expect(await user.codes("agent undo 1", 3)).toEqual(["file_changed"]);
  expect([user.has("a.txt"), user.read("b.txt")]).toEqual([false, "mine"]);
});

test("bad input is refused before any run starts", async () => {
  const user = await createUser();
  writeFiles(user.dir, { "bad.json": "{", "odd.json": '{"permission_mode": "yes"}', "empty.json": "{}" });
  for (const [line, exit, code] of [
    ["agent run gtp Read", 2, "unknown_provider"],
    ["agent run gpt Read", 1, "missing_api_key"],
    ['agent run openrouter " "', 2, "bad_usage"],
    ["agent run openrouter Read --root nowhere", 2, "no_folder"],
    ["agent run openrouter Read --root ~/.local/share/teatree", 3, "hidden_root"],
    ["shop agent run openrouter Read --root ~", 2, "no_repository"],
    ["agent run replay Read", 2, "model_needed"],
    ["--config ../bad.json agent runs", 2, "bad_config"],
    ["--config ../odd.json agent runs", 2, "bad_config"],
    ["--config=../none.json memory list", 2, "file_not_found"],
    ["--config ../empty.json --profile constructor clarify Read", 2, "unknown_profile"],
    ["--profile ci model providers", 2, "unknown_profile"],
    ["--profile ci status", 2, "unknown_profile"],
    ["--config ../empty.json deliver ../ticket.md", 2, "bad_usage"],
    ["agent resume openrouter 9", 2, "unknown_run"],
    ["model route Read", 2, "bad_usage"],
    ["doctor model claude", 1, "missing_api_key"],
    ["audit prune", 2, "bad_usage"],
    ["audit prune --all --keep 1", 2, "bad_usage"],
  ]) {
    expect(await user.codes(line, exit), line).toEqual([code]);
  }
  expect(await user.json("audit list")).toEqual([]);
});

test("runs are exported, imported once, resumed and replayed", async () => {
  const user = await createUser([write("note.txt", "a\u009b\u202eb"), shell("echo ran >> log")]);
  await user.json("agent run openrouter Note --approve-call-id c1_0", 4);
  const { stdout } = await user.run("agent export");
  const other = await createUser([say("Done.")]);
  const loop = stdout.replace('"parent":null', `"parent":"${JSON.parse(stdout.split("\n")[0]).conversation}"`);
  writeFiles(other.dir, { "runs.jsonl": stdout, "cut.jsonl": stdout.slice(0, -20), "loop.jsonl": loop });

  for (const name of ["cut", "loop"])
    expect(await other.codes(`agent import ../${name}.jsonl`, 2)).toEqual(["bad_import"]);
  expect(await other.json("agent import ../runs.jsonl")).toEqual({ imported: [1], skipped: 0 });
  expect(await other.json("agent import ../runs.jsonl")).toEqual({ imported: [], skipped: 1 });
  expect((await other.run("agent export 1")).stdout).toBe(stdout);
  expect(await other.json("agent resume openrouter 1", 4)).toMatchObject({ auto_approved_call_id: null });
  await other.json("agent resume openrouter 2");
  expect([other.read("log"), other.has("note.txt")]).toEqual(["ran\n", false]);

  await other.json("agent run replay Note --model 1 --allow-destructive");
  expect([other.read("log"), other.read("note.txt")]).toEqual(["ran\nran\n", "a\u009b\u202eb"]);
  expect(await other.codes("agent run replay Note --model ../runs.jsonl --allow-destructive", 1)).toEqual([
    "replay_ended",
  ]);
});

test("pruning keeps the cost, the decisions and whatever waits", async () => {
  const user = await createUser([shell("true"), say("Done."), say("Done."), shell("false")], {
    env: { T3_MAX_DAY_USD: "0.008" },
  });
  await user.json("agent run openrouter One --approve-call-id c1_0");
  await user.json("agent run openrouter Two");
  await user.json("agent run openrouter Three", 4);

  expect(await user.json("audit prune --days 1")).toEqual({ pruned: [] });
  expect(await user.json("audit prune --keep 2")).toEqual({ pruned: [1] });
  expect(await user.json("audit prune --all")).toEqual({ pruned: [2] });
  expect((await user.json("agent show 1")).transcript).toEqual([]);
  expect(await user.json("audit show 1")).toMatchObject({
    approvals: [{ state: "used" }],
    cost_usd: expect.closeTo(0.00448),
  });
  expect(await user.codes("agent resume openrouter 1", 3)).toEqual(["run_pruned"]);
  for (const line of ["agent run openrouter Four", "model smoke openrouter"])
    expect((await user.json(line, 4)).waiting.message).toContain("daily cap");
});

test("a background run outlives its starter, beats, and is stopped with all that it started", async () => {
  const user = await createUser([shell("sleep 600 & echo $! > child; wait"), say("Stopped early.")]);
  const flags = "--permission-mode danger-full-access --heartbeat 0.05 --label nightly";
  expect((await user.spawn(`ultrawork start openrouter Wait ${flags}`).done).code).toBe(0);
  await expect.poll(() => user.has("child") && user.read("child"), { timeout: 50_000 }).toBeTruthy();
  await expect.poll(async () => (await user.json("agent status 1")).last_heartbeat.tick).toBeGreaterThan(1);
  expect(await user.json("ultrawork list")).toMatchObject([{ worker_id: 1, alive: true, label: "nightly" }]);
  expect((await user.json("ultrawork logs 1")).join()).toContain("sleep 600");
  expect(await user.codes("ultrawork run 1", 3)).toEqual(["not_permitted"]);

  expect(await user.json("ultrawork stop 1")).toMatchObject({ alive: false, status: "failed:interrupted" });

  const child = user.read("child").trim();
  expect((await user.json("agent resume openrouter 1")).answer).toBe("Stopped early.");
  expect(identify(Number(child))).toBe(`${child}@ended`);
});

test("a config file's model is skipped for a provider that it does not belong to", async () => {
  const world = await createWorld({ files: { ".teaagent/config.json": JSON.stringify({ model: "gpt-4o-mini" }) } });
  const providers = await world.json("model providers");
  const chosen = Object.fromEntries(providers.map(({ name, model }) => [name, model]));
  expect(chosen).toMatchObject({ gpt: "gpt-4o-mini", claude: "claude-sonnet-5-5" });
});
