import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { fix, wholeDelivery } from "../support/world.js";
import { ask, createStackWorld, isRunning, read, server, serverProject } from "./stack.js";

const patiently = { timeout: 30_000, interval: 50 };
const withServices = (services, more) => createStackWorld({ overlay: { services, ...more } });
const stateOf = async (world) => (await world.json("worktree status T1")).worktrees[0].state;

test("services outlive the command, start after those that they need, and get no token", async () => {
  const world = await createStackWorld({ env: { GH_TOKEN: "dummy-token" } });
  const needsApi = `node -e 'fetch(process.env.API_URL).then(() => require("./server.cjs"))'`;
  await world.useRepos({
    app: { env: { API_URL: "${services.api.url}" }, services: { web: { run: needsApi, after: ["api"] } } },
    backend: { services: { api: { ...server, run: "sleep 0.3; node server.cjs", env: { ROLE: "${ticket.name}" } } } },
  });
  const { stdout } = await world.spawn("workspace ticket ../ticket.md --json").done;
  const [api, web] = JSON.parse(stdout).services;

  expect(await ask(api.url)).toMatchObject({ ROLE: "T1" });
  const seen = await ask(web.url);
  expect(seen.API_URL).toBe(api.url);
  expect(Object.values(seen)).not.toContain("dummy-token");
  await world.json("worktree stop T1");
  expect([isRunning(seen.pid), world.rowsOf("services")]).toEqual([false, []]);
});

test("a port that was taken is replaced, and the new one kept across restarts", async () => {
  const world = await withServices({ web: server });
  const { url, path } = await world.open("Fix the sum", "--no-start");
  const squatter = createServer().listen(new URL(url).port, "127.0.0.1");
  onTestFinished(() => squatter.close());
  await once(squatter, "listening");

  const moved = (await world.json("worktree start T1")).services[0].url;
  expect(moved).not.toBe(url);
  expect(read(path, ".env")).toBe(`PORT=${new URL(moved).port}\n`);
  squatter.close();
  await world.json("worktree stop T1");
  expect((await world.json("worktree start T1")).services[0].url).toBe(moved);
  await world.json("workspace clean T1");
});

describe("the state never claims that services are up", () => {
  test("when none is declared", async () => {
    const world = await createStackWorld();
    await world.open();
    for (const verb of ["start", "verify"]) await world.json(`worktree ${verb} T1`);
    expect(world.rowsOf("worktrees")).toMatchObject([{ state: "provisioned" }]);
  });

  test.each([
    [{ ...server, ready: "/broken", timeout_seconds: 1 }, /after 1 seconds/],
    [{ run: "echo No module named app; exit 3" }, /it has exited.\nNo module named app\n.* exit code 3$/],
    [{ run: "sleep 600", port: false, ready: { command: "false" }, timeout_seconds: 0.1 }, /false exits with 1/],
    [{ run: "exit 1", port: false }, /it has exited/],
  ])("when one never gets ready: %j", async (worker, reason) => {
    const world = await withServices({ web: server, worker });
    const { message } = await world.problem("workspace ticket ../ticket.md", 1);
    expect(message).toMatch(/^The service worker is not ready/);
    expect(message).toMatch(reason);
    expect([world.rowsOf("worktrees")[0].state, world.rowsOf("services")]).toEqual(["provisioned", []]);
  });

  test("when one has died, which verify and recover both notice", async () => {
    const world = await withServices({ web: server });
    await world.open();
    expect(await stateOf(world)).toBe("ready");
    process.kill(-Number.parseInt(world.rowsOf("services")[0].process), "SIGKILL");
    await vi.waitFor(async () => expect(await stateOf(world)).toBe("provisioned"), patiently);

    expect((await world.json("recover")).stranded).toMatchObject([{ kind: "dead_services", outcome: "fixable" }]);
    expect(await world.codes("worktree verify T1", 1)).toEqual(["service_not_ready"]);
    await world.json("worktree start T1");
    expect(await world.json("worktree verify T1")).toMatchObject({ worktrees: [{ state: "ready" }] });
  });
});

test("a service that crashes after running for a while comes back", async () => {
  const world = await withServices({ web: server });
  const { url } = await world.open();
  const { pid } = await ask(url);
  await sleep(5000);
  await expect(ask(`${url}/crash`)).rejects.toThrow();
  expect((await vi.waitFor(() => ask(url), patiently)).pid).not.toBe(pid);
});

test("teardown ends a grandchild that left the group and keeps writing, before it removes anything", async () => {
  const writer = `const fs = require("fs"), build = process.cwd() + "/build";
    fs.writeFileSync(process.env.HOME + "/writer", String(process.pid));
    process.on("SIGTERM", () => setTimeout(() => process.exit(), 500));
    setInterval(() => { fs.mkdirSync(build, { recursive: true }); fs.writeFileSync(build + "/out", "x"); }, 5);`;
  const starter = `require("child_process").spawn("node", ["writer.cjs"], { detached: true }); require("./server.cjs")`;
  const world = await createStackWorld({
    files: { ...serverProject, "writer.cjs": writer, "start.cjs": starter },
    overlay: { services: { web: { run: "node start.cjs" } } },
  });
  const { dir, path } = await world.open();
  await vi.waitUntil(() => existsSync(join(path, "build/out")), patiently);
  const pid = Number(read(world.home, "writer"));

  const teardown = world.json("worktree teardown T1");
  const isForgotten = () => !world.rowsOf("services").some(({ name }) => name === "web");
  await vi.waitUntil(isForgotten, { ...patiently, interval: 5 });
  expect(isRunning(pid)).toBe(false);
  await teardown;
  expect([existsSync(dir), world.rowsOf("ports")]).toEqual([false, []]);
});

test("a commit restarts the services, and what each run left does not hold up the cleanup", async () => {
  const world = await withServices({ web: { ...server, run: "echo >run-$$.log; node server.cjs" } });
  const { url, path } = await world.open();
  const { pid } = await ask(url);
  world.commit(path, fix.files);
  await world.json("worktree start T1");
  expect((await ask(url)).pid).not.toBe(pid);
  world.git(world.repo.path, "merge", "--quiet", "t3/fix-the-sum");
  expect((await world.json("workspace clean T1")).worktrees).toMatchObject([{ kept: null }]);
});

test("logs show the last lines, and follow new ones until Ctrl-C", async () => {
  const world = await withServices({ web: server });
  const { url, path } = await world.open();
  await ask(`${url}/first`);
  expect((await world.run("worktree logs --lines 1", { cwd: path })).stdout).toBe("web  asked for /first\n");
  expect((await world.problem("worktree logs T1 --service wbe", 2)).next).toContain("web");

  const following = world.start("worktree logs T1 --follow --lines 1");
  await vi.waitUntil(() => following.output.stdout, patiently);
  await ask(`${url}/second`);
  await vi.waitUntil(() => following.output.stdout.includes("second"), patiently);
  following.kill();
  expect(await following.done).toMatchObject({ code: 0, stdout: "web  asked for /first\nweb  asked for /second\n" });
});

describe("an idle stack", () => {
  test("stops by itself, with no t3 running", async () => {
    const world = await withServices({ web: server });
    await world.json("config set idle_stop_minutes 0.015");
    await world.open();
    await vi.waitUntil(() => world.rowsOf("services").length === 0, patiently);
    const hasSaidSo = () => world.rowsOf("events").some(({ message }) => message.includes("idle minutes"));
    await vi.waitUntil(hasSaidSo, patiently);
    expect(await stateOf(world)).toBe("provisioned");
  });

  test("is one that no command has used for idle_stop_minutes", async () => {
    const world = await withServices({ web: server });
    await world.open();
    const after = (hours) => ({ now: () => Date.now() + hours * 3_600_000 });
    await world.json("run true --ticket T1", 0, after(3));
    expect(await world.json("workspace stop-idle", 0, after(6))).toEqual({ stopped: [] });
    expect(await world.json("workspace stop-idle", 0, after(8))).toEqual({ stopped: ["T1"] });
  });
});

describe("t3 run", () => {
  test("runs the tests or any command in the ticket's environment, on any commit", async () => {
    const world = await withServices({}, { env: { WHO: "${ticket.branch}" }, checks: ["sh check.sh", "echo checked"] });
    const { path } = await world.open();
    writeFiles(path, { "deep/.keep": "" });
    world.git(path, "switch", "--quiet", "--detach");
    const output = async (...words) => (await world.run(["run", ...words], { cwd: join(path, "deep") })).stdout;

    expect(await output('echo "$WHO in ${PWD##*/}"')).toBe("t3/fix-the-sum in deep\n");
    expect(await output("--", "printf", "%s\\n", "$WHO; --json")).toBe("$WHO; --json\n");
    expect(await output("tests")).toBe("checked\n");
    writeFiles(path, { "sum.txt": "broken\n" });
    expect(await world.codes("run tests --ticket T1", 1)).toEqual(["command_failed"]);
    expect(await world.codes("run tests", 2)).toEqual(["no_ticket"]);
  });

  test("runs a service in the foreground, in place of its background copy", async () => {
    const world = await withServices({ web: server });
    const { url } = await world.open();
    const background = (await ask(url)).pid;
    const running = world.start("run web --ticket T1");
    await vi.waitUntil(() => !isRunning(background), patiently);
    const { pid } = await vi.waitFor(() => ask(`${url}/mine`), patiently);
    running.kill();
    expect((await running.done).stdout).toContain("asked for /mine");
    expect(isRunning(pid)).toBe(false);
  });
});

test("deliver gives the agent and the checks the ticket's stack, and leaves nothing of it", async () => {
  const check = `test -f "$DATABASE_URL" && node -e 'fetch(process.env.T3_URL_WEB + "/from-check")'`;
  const world = await withServices({ web: server }, { database: { kind: "sqlite" }, checks: [check] });
  await world.json("config set require_human_approval_to_merge false");
  world.agent.reply(wholeDelivery);
  expect(await world.json("deliver ../ticket.md")).toMatchObject({ state: "delivered" });

  const [{ env, prompt }] = world.agent.calls("code");
  expect(prompt).toContain(`web: ${env.T3_URL_WEB}`);
  expect(read(world.t3Home, "logs/T1/web.log")).toContain("asked for /from-check");
  expect(["services", "ports", "databases"].flatMap(world.rowsOf)).toEqual([]);
  expect(existsSync(env.T3_TICKET_DIR)).toBe(false);
  await expect(ask(env.T3_URL_WEB)).rejects.toThrow();
});
