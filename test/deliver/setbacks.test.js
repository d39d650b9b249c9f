import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createUser, read } from "../agent/user.js";
import { createWorld, fix, sampleProject, untilReviewed } from "../support/world.js";
import { createStackWorld } from "../workspace/stack.js";

const unattended = { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false" };
const prompts = (world, phase) => world.agent.calls(phase).map(({ prompt }) => prompt);

test("a change that breaks the install goes back to the agent, and undoing it installs again", async () => {
  const setup = ["rm -rf node_modules; grep good deps.lock && mkdir node_modules"];
  const files = { ...sampleProject, "deps.lock": "good\n", ".gitignore": "node_modules/\n" };
  const world = await createWorld({ files, overlay: { setup, checks: ["test -d node_modules"] } });
  const code = [{ files: { "deps.lock": "bad\n" } }, { files: { "deps.lock": "good\n", "sum.txt": "right\n" } }];
  world.agent.reply({ ...untilReviewed, code });

  expect(await world.json("deliver ../ticket.md --until pr")).toMatchObject({ state: "shipped" });
  expect(prompts(world, "code")[1]).toContain(`In app, ${setup[0]} failed`);
});

test("the agent is told of services that do not start, and its work is not tested until they do", async () => {
  const queue = { run: "grep right sum.txt || { echo No sum; exit 1; }; sleep 600", port: false };
  const ready = { command: "grep right sum.txt" };
  const world = await createStackWorld({ overlay: { services: { queue: { ...queue, ready } } } });
  const findings = [{ path: "sum.txt", message: "Say why." }];
  world.agent.reply({
    plan: {},
    code: [{ files: { "other.txt": "Other\n" } }, fix, { result: { question: "Why?" } }],
    review: { result: { verdict: "changes", findings } },
  });
  await world.json("deliver ../ticket.md", 4);

  const [first, second, third] = prompts(world, "code");
  expect(first).toMatch(/They do not start:[^]*No sum/);
  expect(second).toContain("In app, starting the services failed");
  expect(third).toMatch(/^- queue$[^]*^- sum.txt: Say why\.$/m);
  expect((await world.json("workspace clean-all")).worktrees).toMatchObject([{ kept: "a delivery in progress" }]);
});

test("early feedback reaches the planner, a nested repository is sent back, and so is feedback that changed nothing", async () => {
  const world = await createWorld({ overlay: { pull_request: { body_pattern: "^Corrected" } } });
  const nested = "git init --quiet vendor && git -C vendor commit --quiet --allow-empty --message Start";
  world.agent.reply({ plan: {}, code: [{ ...fix, shell: nested }, { shell: "rm -rf vendor" }], review: {} });
  await world.json("deliver ../ticket.md --until pr --repo app --feedback Briefly");
  expect(prompts(world, "plan")[0]).toContain("Briefly");
  expect(prompts(world, "code")[0]).toContain("`summary` must match /^Corrected/");
  expect(prompts(world, "code")[1]).toContain("A git repository cannot be committed inside app. Remove vendor/.");

  world.agent.reply({ code: [{}, { files: { "sum.txt": "right, because\n" } }], review: {} });
  await world.json("deliver T1 --until pr --feedback Explain");
  expect(prompts(world, "code")[3]).toMatch(/The user has looked at the work[^]*Explain/);
});

test("a review leaves out a huge lockfile, refuses any other huge change, and may not leave ignored files", async () => {
  const world = await createWorld({ files: { ...sampleProject, ".gitignore": "*.local\n" } });
  await world.json("workspace ticket ../ticket.md");
  const path = await world.worktree();
  expect(await world.codes("review T1", 3)).toEqual(["nothing_to_review"]);

  const huge = "one more line\n".repeat(40_000);
  world.commit(path, { "deps.lock": huge, ...fix.files });
  world.agent.reply({ review: [{ files: { "notes.local": "Notes\n" } }, { result: { question: "Which sum?" } }] });
  expect(await world.why("review T1", 3)).toContain("does not count, because it changed notes.local in app.");
  expect(prompts(world, "review")[0]).toMatch(/^(?![^]*one more line)[^]*Lockfiles are left out[^]*\+right/);

  const line = ["review", "T1", "--agent", world.agent.runner];
  expect(await world.codes(line, 3, { env: { CLAUDECODE: "1" } })).toEqual(["not_permitted"]);
  expect(await world.json(line, 4)).toMatchObject({ sha: null, verdict: null, waiting: { kind: "question" } });

  world.commit(path, { "data.txt": huge });
  expect(await world.codes("review T1", 3)).toEqual(["diff_too_large"]);
});

test("after the merge, a retro may ask, a full cap skips it, and a branch that cannot be deleted is reported", async () => {
  const world = await createWorld({ remote: "path", env: unattended });
  world.git(world.repo.bare, "config", "receive.denyDeletes", "true");
  const retro = { result: { question: "Was it worth it?", cost_usd: 2 } };
  world.agent.reply({ ...untilReviewed, retro });
  expect(await world.json("deliver ../ticket.md", 4)).toMatchObject({ state: "merged", waiting: { kind: "question" } });
  expect(await world.why("deliver T1 --feedback More", 3)).toContain("T1 has merged. t3 ticket transition T1 reopen");

  await world.json("questions answer 1 Yes");
  const { code, stderr } = await world.run("deliver T1", { env: { T3_MAX_TICKET_USD: "1" } });
  expect([code, stderr]).toEqual([0, expect.stringMatching(/No retro: T1 [^]*branch is still on app's remote: /)]);
  expect(world.git(world.repo.bare, "branch")).toContain("t3/fix-the-sum");
});

test("by hand, test asks which command checks the work, and a retro needs no lesson", async () => {
  const world = await createWorld({ overlay: { checks: [] } });
  await world.json("workspace ticket ../ticket.md");
  const head = world.commit(await world.worktree(), fix.files);
  await world.json("ticket transition T1 code_direct");
  expect(await world.json("ticket transition T1 test", 4)).toMatchObject({ state: "coded", waiting: { id: 1 } });

  world.git(world.repo.path, "merge", "--quiet", head);
  await world.json("ticket transition T1 reconcile_merged");
  expect(await world.json("ticket transition T1 retrospect")).toMatchObject({ state: "retrospected" });
});

test("a ticket waits for an open pull request that it names, and not for an issue that does not exist", async () => {
  const world = await createWorld({ remote: "github" });
  const { hosted } = world;
  await hosted.state.git("branch", "theirs", "main");
  await world.repo.push("theirs", fix.files);
  await hosted.createPull({ branch: "theirs" });
  await hosted.createIssue({ title: "Done already" });
  await hosted.createIssue({ title: "Fix the sum", body: "Blocked by #1, #99 and other/repo#5." });
  await hosted.blockIssue(3, 2);
  await hosted.closeIssue(2);
  expect((await world.json("deliver 3 --wait 0", 4)).waiting.message).toBe("T1 is blocked by #1");

  world.server.fail(/^GET .*issues\/1$/, { status: 401 });
  expect(await world.json("deliver T1 --wait 0", 1)).toMatchObject({ state: "not_started" });
  await hosted.closePull(1);
  world.agent.reply({ plan: {} });
  expect(await world.json("deliver T1 --until plan")).toMatchObject({ state: "planned" });
});

test("the demo takes a real agent in place of its script, and none of the user's store or settings", async () => {
  const world = await createWorld({ overlay: false, env: { T3_MODE: "never read" } });
  const demo = (phase = "") => ["demo", "--agent", phase + world.agent.runner];
  expect(await world.codes(demo(), 3, { env: { CLAUDECODE: "1" } })).toEqual(["not_permitted"]);

  world.agent.reply({ retro: { result: { question: "Which bill?" } }, plan: { shell: "exit 1" } });
  const { dir, ...rest } = await world.json(demo("retro="), 4);
  expect(rest).toMatchObject({ state: "merged", scripted: true, waiting: { kind: "question" } });
  expect(existsSync(join(dir, "store"))).toBe(true);
  expect(await world.run(demo())).toMatchObject({ code: 1, stderr: expect.stringContaining("store is T3_HOME=") });
  expect(await world.json("ticket list")).toEqual([]);
});

test("a run that uses up its budget waits, and names the cap that is full", async () => {
  const user = await createUser([read("sum.txt"), read("sum.txt")], { env: { T3_AGENT: "builtin:openrouter" } });
  const waitingWith = async (env) => (await user.json("deliver ../ticket.md", 4, { env })).waiting;
  expect(await waitingWith({ T3_MAX_RUN_USD: "0.002" })).toMatchObject({
    kind: "limit",
    next: expect.stringContaining("max_run_usd"),
  });
  expect(await waitingWith({ T3_MAX_TICKET_USD: "0.004" })).toMatchObject({
    kind: "limit",
    next: expect.stringContaining("max_ticket_usd"),
  });
});
