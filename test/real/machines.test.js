import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { addMachine } from "../support/machines.js";
import { startPostgres } from "../support/postgres.js";
import { createWorld, fix, untilReviewed } from "../support/world.js";

const patience = { timeout: 120_000, interval: 100 };
/** Long enough for a machine with no worker to count as lost. */
const later = (times = 1) => ({ now: () => Date.now() + times * 301_000 });

let postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres?.stop());

async function createPair(env) {
  const T3_DATABASE_URL = await postgres.createDatabase();
  const world = await createWorld({
    remote: "github",
    overlay: false,
    env: { T3_DATABASE_URL, T3_RETRO: "false", ...env },
  });
  const [east, west] = [await addMachine(world, "east", [world.repo]), await addMachine(world, "west", [world.repo])];
  await east.register();
  await world.hosted.createIssue({ title: "Fix the sum", body: "It is wrong." });
  const worktree = async () => (await east.json("ticket show T1")).worktrees[0].path;
  return { world, east, west, worktree, database: new URL(T3_DATABASE_URL).pathname.slice(1) };
}

test("a ticket stays with its workspace, and a person decides from any machine", async () => {
  const { world, east, west, worktree } = await createPair();
  world.agent.reply({ ...untilReviewed, code: [fix, { files: { "why.txt": "Because.\n" } }], review: [{}, {}] });
  await east.json("deliver 1", 4);
  for (const line of ["workspace clean T1", "worktree provision T1"])
    expect(await west.codes(line, 3)).toEqual(["workspace_elsewhere"]);
  const workers = [await east.startWorker(), await west.startWorker()];
  const path = await worktree();
  expect(path).toContain(east.home);
  expect((await west.json("worker status")).machines).toMatchObject([
    { name: "west", here: true, state: "running", workspaces: 0 },
    { name: "east", here: false, state: "running", workspaces: 1 },
  ]);
  expect([await west.json("workspace list"), existsSync(path)]).toEqual([[], true]);

  await west.json(["approvals", "deny", "1", "--feedback", "Say why"]);
  await expect.poll(() => west.json("approvals list"), patience).toMatchObject([{ id: 2 }]);
  const clone = join(east.home, "app");
  world.git(clone, "config", "core.repositoryformatversion", "99");
  expect((await west.json("approvals show 2")).commits[0].diff).toContain("+Because.");
  world.git(world.dir, "config", "--file", join(clone, ".git/config"), "core.repositoryformatversion", "0");
  await west.json("approvals approve 2");
  await expect.poll(async () => (await west.json("ticket show T1")).state, patience).toBe("delivered");
  expect(world.agent.calls().map(({ env }) => env.HOME)).toEqual(Array(5).fill(east.home));
  expect(workers[1].output.screen).not.toContain("Z T1 ");
});

test("what was pushed is not done again by the machine that takes over", async () => {
  const { world, east, west, worktree } = await createPair();
  world.agent.reply(untilReviewed);
  await east.json("deliver 1", 4);
  const left = await worktree();
  await west.json("approvals approve 1");
  expect((await west.json("deliver T1", 4)).waiting.message).toBe(
    "east has the workspace, so its worker does the merge step",
  );

  expect(await west.json("deliver T1", 0, later())).toMatchObject({ state: "delivered" });
  expect([await world.repo.onBase("sum.txt"), readFileSync(join(left, "sum.txt"), "utf8")]).toEqual([
    "right\n",
    "right\n",
  ]);
  expect(await world.hosted.pulls()).toMatchObject([{ state: "merged" }]);
  expect((await west.json("health")).issues).toMatchObject([{ code: "left_behind" }]);

  rmSync(join(left, ".."), { recursive: true });
  await east.startWorker();
  await expect.poll(async () => (await west.json("health")).issues, patience).toEqual([]);
});

test("unpushed work is redone from the plan and reported, even when the ticket comes back to where it was left", async () => {
  const { world, east, west, worktree } = await createPair({ T3_MODE: "interactive" });
  const attempt = (text) => ({ files: { "sum.txt": text } });
  world.agent.reply({ plan: {}, code: ["first\n", "second\n", "third\n"].map(attempt), review: [{}, {}, {}] });
  await east.json("deliver 1", 4);
  const first = await worktree();
  const commit = world.git(first, "rev-parse", "HEAD");
  await west.json("approvals approve 1");
  await west.json("deliver T1", 4, later());
  const second = await worktree();
  await east.json("approvals approve 2", 0, later());
  await east.json("deliver T1", 4, later(2));

  const texts = [first, second, await worktree()].map((path) => readFileSync(join(path, "sum.txt"), "utf8"));
  expect(texts).toEqual(["first\n", "second\n", "third\n"]);
  expect(world.git(first, "rev-parse", "HEAD")).toBe(commit);
  expect((await west.run("worker status")).stdout).toContain(
    `on east, with app's unpushed commit ${commit.slice(0, 10)}`,
  );
  await east.json("worker forget west");
  expect((await east.json("worker status")).machines.map(({ name }) => name)).toEqual(["east"]);
  expect(await east.codes("worker forget west", 2)).toEqual(["unknown_machine"]);
});

test("a round that was lost after a push is redone on top of that push", async () => {
  const { world, east, west, worktree } = await createPair();
  const why = { files: { "why.txt": "Because.\n" } };
  world.agent.reply({ plan: {}, code: [fix, why, why], review: [{}, {}, {}] });
  await east.json("deliver 1", 4);
  const [{ head: pushed }] = await world.hosted.pulls();
  const { waiting } = await east.json(["deliver", "T1", "--feedback", "Say why"], 4, {
    env: { T3_MODE: "interactive" },
  });
  await west.json(`approvals approve ${waiting.id}`);

  await west.json("deliver T1", 4, later());
  expect(world.agent.calls("code")[2].prompt).toMatch(
    /Say why[^]*was lost before it was pushed|was lost before it was pushed[^]*Say why/,
  );
  expect(world.git(await worktree(), "rev-parse", "HEAD^")).toBe(pushed);
  expect(await world.hosted.pulls()).toHaveLength(1);
});

test("a step that waited for a slot stays with a worker that has only just stopped", async () => {
  const { world, east, west, database } = await createPair();
  world.agent.reply(untilReviewed);
  await east.json("deliver 1", 4);
  await west.json("config set loop_runner_enabled false");
  const worker = await east.startWorker();
  await west.json("approvals approve 1");
  const age = () => postgres.query(database, "update teatree.tasks set moved_at = 1");
  await age();
  await east.json("worker stop");
  await worker.done;
  expect((await west.json("deliver T1", 4)).waiting.message).toContain("east has the workspace");

  await age();
  await west.json(["store", "restore", (await west.json("store backup")).file]);
  expect((await west.json("deliver T1", 4)).waiting.message).toContain("east has the workspace");
});

test("a machine that was set up again under its old name says what it lacks, and how to go on", async () => {
  const { world, east, worktree } = await createPair({ T3_MODE: "interactive" });
  world.agent.reply({ plan: {}, code: [fix, fix], review: [{}, {}] });
  await east.json("deliver 1", 4);
  for (const folder of [join(await worktree(), ".."), join(east.home, "app")]) rmSync(folder, { recursive: true });
  await world.gitAsync(east.home, "clone", "--quiet", "--no-local", world.repo.path, "app");
  world.git(join(east.home, "app"), "remote", "set-url", "origin", world.repo.hosted.cloneUrl);
  await east.json("approvals approve 1");
  expect(await east.codes("deliver T1", 1)).toEqual(["work_lost"]);

  writeFileSync(join(east.home, ".local/share/teatree/machine"), "north");
  await east.json("deliver T1", 4);
  await east.json("deliver T1", 4, later());
  expect(world.agent.phases()).toEqual(["plan", "code", "review", "code", "review"]);
});

test("the first worker's time zone becomes every machine's", async () => {
  const { world, west } = await createPair();
  for (const TZ of ["Asia/Tokyo", "America/Lima"]) {
    const worker = world.spawn("worker", { env: { TZ } });
    await expect.poll(() => worker.output.screen, patience).toContain("has started");
    await world.json("worker stop");
    await worker.done;
  }
  expect(await west.json("config get time_zone")).toMatchObject({ value: "Asia/Tokyo" });
});

test("a memory of a repository is recalled on a machine that has its clone under another home", async () => {
  const { world, east, west } = await createPair();
  world.agent.reply({ plan: {} });
  await east.json(["memory", "add", "The sum is in cents"]);
  await west.startWorker();
  await west.json("deliver 1 --until plan");
  expect(world.agent.calls()[0].prompt).toContain("The sum is in cents");
});

test("a machine that lacks a clone does not join the others", async () => {
  const { east, west } = await createPair();
  await east.startWorker();
  rmSync(join(west.home, "app/.git"), { recursive: true });
  expect((await west.json("worker", 3)).problems[0].message).toMatch(
    /^This machine cannot join the others until it has app/,
  );
  expect(await west.codes("worker forget east", 3)).toEqual(["worker_running"]);
});

test("a worker takes a lost machine's tickets, and one that cannot move holds no other back", async () => {
  const { world, east, west } = await createPair();
  const asks = { result: { question: "Which sum?" } };
  world.agent.reply({ plan: [asks, asks, {}] });
  await east.json("deliver ../ticket.md --until plan", 4, { cwd: world.createRepo("lonely") });
  await east.json("deliver 1 --until plan", 4);
  for (const id of [1, 2]) await west.json(`questions answer ${id} Both`);

  const onWest = { cwd: west.home, env: { HOME: west.home, T3_MACHINE_LOST_SECONDS: "5" }, ...later() };
  const worker = world.start("worker", onWest);
  const states = async () => (await west.json("ticket list")).map(({ state }) => state);
  await expect.poll(states, patience).toEqual(["planned", "started"]);
  expect(world.agent.calls("plan")[2].env.HOME).toBe(west.home);
  await expect
    .poll(async () => (await world.run("health", onWest)).screen, patience)
    .toContain("T1 cannot leave east: its repository has no overlay or no remote.");
  worker.kill();
  await worker.done;
});

test("sweeping, syncing and cancelling leave another machine's workspace alone", async () => {
  const { world, east, west, worktree } = await createPair();
  world.agent.reply(untilReviewed);
  await east.json("deliver 1 --until pr");
  const path = await worktree();
  expect((await west.json("pr sweep")).tickets).toMatchObject([{ detail: "its workspace is on east" }]);
  expect((await west.run("followup sync")).stdout).toContain("It is left to east, which has its workspace");
  expect((await west.run("ticket cancel T1")).screen).toContain("which is on east");
  expect([existsSync(path), await world.hosted.pulls()]).toMatchObject([true, [{ state: "closed" }]]);
});
