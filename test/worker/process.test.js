import { execFileSync, spawn } from "node:child_process";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { identify } from "../../src/adapters/process/identity.js";
import { processes } from "../../src/adapters/process/processes.js";
import { fix, untilReviewed } from "../support/world.js";
import { createWorkerWorld, held, HOUR, MINUTE, patience, unattended } from "./setup.js";

const untilGone = (identity) => expect.poll(() => processes.isAlive(identity), patience).toBe(false);

describe("a worker that is killed", () => {
  test("has its step resumed once, and not while its agent survives", async () => {
    const world = await createWorkerWorld({ env: unattended });
    const stubborn = { shell: "trap '' TERM", hang: true };
    const looksForIt = { ...fix, shell: 'ps -o stat= -p "$(cat "$here/hanging")" | grep -v Z >"$HOME/survivor"' };
    world.agent.reply({ ...untilReviewed, code: [stubborn, looksForIt] });
    await world.queue();
    const worker = world.spawn("worker");
    await world.agent.hanging();
    expect(await world.codes("worker", 3)).toEqual(["worker_running"]);
    worker.kill("SIGKILL");
    await worker.done;
    expect(await world.json("health", 1)).toMatchObject({ health: "red", problems: [{ code: "worker_died" }] });

    await world.startWorker();
    await world.untilStates("delivered");
    expect(world.readHome("survivor")).toBe("");
    const runs = (await world.rows("runs")).map(({ phase, outcome }) => `${phase} ${outcome}`);
    expect(runs).toEqual(["plan finished", "code interrupted", "code finished", "review finished"]);
    expect(await world.json("health")).toEqual({ health: "green", issues: [] });
  });

  test("is no longer missed once a person says that it may stay stopped", async () => {
    const world = await createWorkerWorld();
    await world.json("config set loop_runner_enabled false");
    const worker = world.spawn("worker");
    await vi.waitUntil(() => worker.output.stdout.includes("will do nothing"), patience);
    worker.kill("SIGKILL");
    await worker.done;
    await world.json("config unset loop_runner_enabled");
    expect(await world.issueCodes()).toEqual(["worker_died"]);
    expect(await world.json("worker stop")).toEqual({ pid: null });
    expect(await world.issueCodes()).toEqual([]);
  });
});

test("what an agent leaves running is ended, and nothing else is", async () => {
  const world = await createWorkerWorld();
  const unrelated = spawn("sleep", ["999"], { env: world.env });
  onTestFinished(() => unrelated.kill());
  world.agent.reply({ plan: { shell: 'sleep 999 & echo $! >"$HOME/left"' } });
  await world.queue({ until: "plan" });
  await world.work();
  await untilGone(identify(Number(world.readHome("left"))));
  expect(processes.isAlive(identify(unrelated.pid))).toBe(true);
});

test("ensure starts one worker however many ask, and stop gives its step back", async () => {
  const world = await createWorkerWorld();
  world.agent.reply({ plan: { hang: true } });
  await world.queue();
  onTestFinished(() => world.json("worker stop"));
  const both = await Promise.all([1, 2].map(() => world.run("worker ensure --json")));
  expect(both.map(({ code }) => code).sort((a, b) => a - b)).toEqual([0, 3]);
  const { pid } = both.find(({ code }) => code === 0).json;
  const agent = identify(await world.agent.hanging());
  expect(await world.json("loop start")).toEqual({ pid, started: false });
  expect(await world.json("worker status")).toMatchObject({ running: true, pid, loop_runner_source: "default" });

  const storeIsDown = { env: { T3_DATABASE_URL: "postgres://127.0.0.1:1/gone" } };
  expect(await world.json("worker stop", 0, storeIsDown)).toEqual({ pid });
  expect(processes.isAlive(agent)).toBe(false);
  expect(await world.taskOf()).toMatchObject({ kind: "plan", state: "pending", attempts: 0, lost_leases: 0 });
  expect(await world.issueCodes()).toEqual(["no_worker"]);
});

describe("the kill switch", () => {
  test.each(["", " --overlay shop"])("set%s lets a step end, and starts no other until it is lifted", async (scope) => {
    const world = await createWorkerWorld({ env: unattended });
    world.agent.reply({ ...untilReviewed, plan: held });
    await world.queue();
    const worker = await world.startWorker();
    await world.untilCalls(1);
    await world.json(`config set loop_runner_enabled false${scope}`);
    world.release();
    const statusline = () => readFileSync(world.storeFile("statusline.txt"), "utf8");
    await expect.poll(statusline, patience).toMatch(scope ? /T1 waits: loop_runner/ : /T1 planned, ready to code/);
    expect(world.agent.phases()).toEqual(["plan"]);

    await world.json(`config unset loop_runner_enabled${scope}`);
    await world.untilStates("delivered");
    worker.kill();
    expect(await worker.done).toMatchObject({ code: 0, stderr: "" });
  });

  test("refuses to start a worker or to tick", async () => {
    const world = await createWorkerWorld({ env: { T3_LOOP_RUNNER_ENABLED: "false" } });
    for (const line of ["worker ensure", "loop start", "loop tick"])
      expect(await world.codes(line, 3)).toEqual(["loops_off"]);
    expect(await world.json("worker status")).toMatchObject({ running: false, loop_runner_source: "environment" });
  });
});

describe("a running worker", () => {
  test("is woken by a new task, an answer and an approval", async () => {
    const world = await createWorkerWorld({ env: { T3_RETRO: "false" } });
    world.agent.reply({ ...untilReviewed, plan: [{ result: { question: "Which sum?" } }, {}] });
    await world.startWorker();
    await world.queue();
    await expect.poll(() => world.rows("questions"), patience).toHaveLength(1);
    await world.json("questions answer 1 Both");
    await expect.poll(() => world.rows("approvals"), patience).toHaveLength(1);
    expect((await world.run("approvals approve 1")).stdout).toContain("The worker goes on from here.");
    await world.untilStates("delivered");
  });

  test("leaves a ticket to t3 deliver, and takes over when that has gone", async () => {
    const world = await createWorkerWorld({ env: { T3_RETRO: "false" } });
    world.agent.reply(untilReviewed);
    const worker = await world.startWorker();
    expect((await world.json("deliver ../ticket.md", 4)).waiting).toMatchObject({ kind: "approval" });
    expect(worker.output.stdout).not.toMatch(/Planned|Committed/);
    await world.json("approvals approve 1");
    await world.untilStates("delivered");
  });

  test("finishes the step that it has, while t3 deliver waits and a tick keeps off", async () => {
    const world = await createWorkerWorld({ env: unattended });
    world.agent.reply({ ...untilReviewed, plan: held });
    await world.queue();
    const worker = await world.startWorker();
    await world.untilCalls(1);
    const delivery = world.json("deliver T1");
    await expect.poll(() => world.rows("attendants"), patience).toHaveLength(1);
    expect((await world.run("loop tick --work")).stdout).toContain("the work is left to it");
    expect(await world.json("recover")).toEqual({ stranded: [] });
    world.release();
    expect(await delivery).toMatchObject({ state: "delivered" });
    expect(worker.output.stdout).not.toContain("Committed");
  });

  test("whose lease has run out records nothing of that run, and starts the step again", async () => {
    const world = await createWorkerWorld();
    world.agent.reply({ plan: [{ ...held, result: { plan: "Too late." } }, { result: { plan: "In time." } }] });
    await world.queue({ until: "plan" });
    await world.startWorker();
    await world.untilCalls(1);
    world.skip(2 * MINUTE);
    world.release();
    await world.untilStates("planned");
    expect(await world.rows("tickets")).toMatchObject([{ plan: "In time." }]);
  });

  test.each([
    ["a week on", 7 * 24 * HOUR],
    ["a day back", -24 * HOUR],
  ])("ticks each loop once when the clock jumps %s", async (_, jump) => {
    const world = await createWorkerWorld();
    const { length } = await world.json("loops list");
    const timers = async () => (await world.rows("tasks")).filter(({ kind }) => kind === "loop");
    // Each claim, park and wake raises a task's token by one.
    const settledAt = (token) =>
      expect.poll(timers, patience).toMatchObject(Array.from({ length }, () => ({ state: "parked", token })));
    await world.startWorker();
    await settledAt(2);
    world.skip(jump);
    await settledAt(5);
    for (const { next_due_at, cadence_seconds } of await world.json("loops list")) {
      expect(Date.parse(next_due_at) - world.now()).toBeGreaterThan((cadence_seconds - 60) * 1000);
      expect(Date.parse(next_due_at) - world.now()).toBeLessThanOrEqual(cadence_seconds * 1000);
    }
  });

  test("follows a loop's switch and cadence at once", async () => {
    const world = await createWorkerWorld({ env: { T3_LOOP_CADENCE: "300" } });
    const loop = async () => (await world.json("loops list")).find(({ name }) => name === "my_prs");
    await world.json("loop disable my-prs");
    await world.startWorker();
    const { length } = await world.json("loops list");
    await expect.poll(async () => (await world.json("worker status")).timers, patience).toBe(length - 1);
    expect(await loop()).toMatchObject({ enabled: false, last_run_at: null, cadence_seconds: 300 });

    await world.json("loop enable my_prs");
    const dueIn = async () => Date.parse((await loop()).next_due_at) - world.now();
    await expect.poll(dueIn, patience).toBeGreaterThan(2 * MINUTE);
    await world.json(["config", "set", "loop_cadences", '{"my_prs": 60}']);
    await expect.poll(dueIn, patience).toBeLessThanOrEqual(MINUTE);
    await world.json("loop disable my_prs");
    await expect.poll(async () => (await world.json("worker status")).timers, patience).toBe(length - 1);
    expect((await world.json("loop enable my_pr", 2)).problems[0].next).toContain("my_prs");
  });
});

describe("worker install", () => {
  const awkward = (world) => ({ env: { T3_HOME: join(world.dir, `a "b" 100% $HOME <&>`) } });

  test("writes a unit that holds no token, and leaves an edited env file alone", async () => {
    const world = await createWorkerWorld({ overlay: false, env: { GH_TOKEN: "dummy-token" } });
    const dry = await world.json("worker install --manager systemd --dry-run", 0, awkward(world));
    expect([existsSync(dry.path), existsSync(dry.env_file)]).toEqual([false, false]);
    const { path, env_file } = await world.json("worker install --manager systemd", 0, awkward(world));
    expect(path).toBe(join(world.home, ".config/systemd/user/teatree-worker.service"));
    expect(readFileSync(path, "utf8")).toContain(String.raw`/a \"b\" 100%% $$HOME <&>/worker.env"`);
    expect(readFileSync(path, "utf8")).toContain(String.raw`/a \"b\" 100%% $HOME <&>"`);
    expect(readFileSync(path, "utf8")).not.toContain("dummy-token");
    expect(statSync(env_file).mode & 0o777).toBe(0o600);

    writeFileSync(env_file, "GH_TOKEN=mine\n");
    await world.json("worker install --manager systemd", 0, awkward(world));
    expect(readFileSync(env_file, "utf8")).toBe("GH_TOKEN=mine\n");
  });

  test("writes a launchd agent whose command runs t3 with the env file", async () => {
    const world = await createWorkerWorld({ overlay: false });
    const { text, env_file } = await world.json("worker install --manager launchd", 0, awkward(world));
    const unescape = (word) => word.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
    const words = /<array>(.*)<\/array>/.exec(text)[1].matchAll(/<string>([^<]*)<\/string>/g);
    const [program, ...args] = [...words].map(([, word]) => unescape(word));
    writeFileSync(env_file, "T3_WIP=full\n");
    const status = execFileSync(program, [...args, "status", "--json"], { env: world.env });
    expect(JSON.parse(status)).toMatchObject({ writing_slots: 4 });
  });
});
