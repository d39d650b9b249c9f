import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readLogFrom, readLogTail } from "../../src/workflows/services/logs.js";
import { createScratch, writeFiles } from "../support/scratch.js";
import { ask, createStackWorld, read, server, serverProject } from "./stack.js";

test("with several repositories, a command runs in the one that is named, and cleaning takes all or none", async () => {
  const world = await createStackWorld({ overlay: false });
  await world.useRepos({ app: { checks: [] }, web: { checks: [] }, docs: {} });
  const { worktrees } = await world.open("Fix the sum", "--repo", "app", "--repo", "web");
  const [app, web] = worktrees.map(({ path }) => path);

  expect(await world.why("run --ticket T1 pwd", 2)).toContain("T1 has several repositories. Choose one with --repo");
  expect(await world.why("run --ticket T1 --repo docs pwd", 2)).toContain("docs is not part of T1.");
  expect((await world.run("run --ticket T1 --repo web pwd")).stdout).toBe(`${web}\n`);
  expect((await world.run("run pwd", { cwd: app, env: { CLAUDECODE: "1" } })).stdout).toBe(`${app}\n`);
  expect(await world.codes("run --ticket T1 tests", 2)).toEqual(["no_checks"]);
  expect(await world.codes("e2e run T1", 2)).toEqual(["no_e2e"]);

  const lookalike = join(world.dir, "T1-fix-the-sum");
  mkdirSync(lookalike);
  expect(await world.codes("run pwd", 2, { cwd: lookalike })).toEqual(["no_ticket"]);

  writeFiles(web, { "mine.local": "Mine\n" });
  expect((await world.json("workspace clean-all")).worktrees).toMatchObject([
    { repo: "app", kept: "web's work beside it" },
    { repo: "web", kept: expect.stringContaining("mine.local") },
  ]);

  const rehearsal = (await world.json("workspace salvage T1 --dry-run")).worktrees;
  expect([rehearsal[1].branch, existsSync(rehearsal[1].folder), existsSync(web)]).toEqual([null, false, true]);
  const saved = (await world.json("workspace salvage T1")).worktrees;
  expect(saved).toMatchObject([{ branch: null, folder: null }, { branch: null }]);
  expect(read(saved[1].folder, "mine.local")).toBe("Mine\n");
  expect(await world.transcript("workspace clean T1", "worktree status T1")).toMatch(
    /Nothing of T1 to remove\.[^]*It has no workspace\./,
  );
});

test("commits outlive a worktree that was deleted by hand, and once salvaged they hold up no cleaning", async () => {
  const world = await createStackWorld();
  const { path } = await world.open();
  const head = world.commit(path, { "sum.txt": "right\n" });
  expect(await world.why("workspace salvage T1 --push", 3)).toContain("the rescue push fails: there is no remote");

  rmSync(path, { recursive: true });
  await world.json("worktree verify T1");
  const [{ branch }] = (await world.json("workspace salvage T1")).worktrees;
  expect(world.git(world.repo.path, "rev-parse", branch)).toBe(head);

  await world.json("worktree provision T1");
  expect(await world.json("workspace emit T1")).toMatchObject([{ tip: "salvaged", advice: "clean" }]);
  expect(read(path, "sum.txt")).toBe("right\n");
});

test("a move is refused while the worktree is off its branch or in a merge, though its services still start", async () => {
  const world = await createStackWorld({ overlay: { services: { web: server } } });
  const { path, url } = await world.open();
  const git = (...args) => world.git(path, ...args);
  const { pid } = await ask(url);

  git("switch", "--quiet", "--create", "experiment");
  world.commit(path, { "extra.txt": "Extra\n" });
  expect(await world.why("ticket transition T1 code_direct", 3)).toContain("is on experiment, not the ticket's");
  expect(await world.json("followup sync")).toMatchObject({ changes: [] });
  git("switch", "--quiet", "--detach");
  expect(await world.why("ticket transition T1 code_direct", 3)).toMatch(/on no branch.* switch t3\/fix-the-sum/);
  await world.json("worktree start T1");
  expect((await ask(url)).pid).not.toBe(pid);

  git("switch", "--quiet", "t3/fix-the-sum");
  git("merge", "--quiet", "--no-commit", "--no-ff", "--strategy=ours", "experiment");
  expect(await world.why("ticket transition T1 code_direct", 3)).toContain("uncommitted work: an unfinished merge.");
  await world.json("workspace salvage T1");
  expect(world.branches()).toContainEqual(expect.stringMatching(/^t3-salvage\/T1/));
});

test("verify takes ready away from a service that runs but no longer answers, and 0 idle minutes is for ever", async () => {
  const world = await createStackWorld({ overlay: false, env: { T3_IDLE_STOP_MINUTES: "0" } });
  const queue = { run: "sleep 600", port: false, ready: { command: "! test -e ~/jammed" } };
  await world.useRepos({ app: { services: { queue } }, docs: {} });
  await world.open();
  await world.json("worktree start T1");
  const aYearOn = { now: () => Date.now() + 365 * 24 * 3600_000 };
  expect(await world.json("workspace stop-idle T1", 0, aYearOn)).toEqual({ stopped: [] });
  expect(await world.json("worktree logs T1 --lines 0")).toMatchObject([{ service: "queue", lines: [] }]);

  writeFiles(world.home, { jammed: "" });
  expect(await world.why("worktree verify T1", 1)).toContain("queue is not ready: ! test -e ~/jammed exits with 1.");
  expect(await world.json("worktree status T1")).toMatchObject({
    worktrees: [{ state: "services_up" }, { state: "provisioned" }],
    services: [{ running: true }],
  });
  await world.json("worktree stop T1");
});

test("a log that is missing is empty, and a last line with no end is still read", () => {
  const file = join(createScratch().dir, "web.log");
  expect(readLogTail(file, 5)).toEqual({ lines: [], next: 0 });
  writeFiles("/", { [file]: "Ready\nLoading" });
  expect([readLogFrom(file, 0), readLogFrom(file, 6)]).toEqual([
    { text: "Ready\n", next: 6 },
    { text: "Loading", next: 13 },
  ]);
});

describe("setting up", () => {
  test("says which key of the overlay is at fault, and goes on once it is mended", async () => {
    const world = await createStackWorld({ overlay: false, env: { T3_COMMAND_TIMEOUT_SECONDS: "1" } });
    const database = { kind: "sqlite", template: "missing.db" };
    const using = (keys) =>
      world.useRepos({ app: { env_file: "config/local.env", ...keys } }, { branch: "${ticket.issue}" });
    const open = "workspace ticket ../ticket.md";

    await using({ database });
    expect(await world.why(open, 1)).toContain("There is no database at /app/missing.db.");
    await using({});
    expect(await world.why(open, 1)).toContain("the overlay no longer says how to reach it");
    await using({ database: { kind: "sqlite" }, setup: ["sleep 600"] });
    expect(await world.why(open, 1)).toContain("Stopped after 1 seconds (command_timeout_seconds).");

    await using({ database: { kind: "sqlite" } });
    const [{ path, branch }] = (await world.json(open)).worktrees;
    expect([branch, read(path, "config/local.env")]).toEqual(["ticket-1", expect.stringMatching(/^DATABASE_URL=/)]);

    rmSync(join(path, "config"), { recursive: true });
    symlinkSync(world.bin, join(path, "config"));
    expect(await world.codes("worktree provision T1", 3)).toEqual(["outside_workspace"]);
    expect(existsSync(join(world.bin, "local.env"))).toBe(false);
  });

  /** Its npm logs each call, and installs a package and a link at the top and in a package of the monorepo. */
  async function monorepo(overlay) {
    const files = { ...serverProject, "package-lock.json": "{}", "packages/a/src/deep/er/index.js": "" };
    const world = await createStackWorld({
      files: { ...files, "package.json": '{"scripts":{"prepare":"x"}}' },
      overlay,
    });
    rmSync(join(world.bin, "npm"));
    writeFiles(world.bin, {
      npm: `#!/bin/sh
        echo "$*" >>~/npm.log; test -e ~/"fail-$1" && exit 1
        [ "$1" = run ] || { mkdir -p node_modules/.bin packages/a/node_modules/b; ln -sf b node_modules/.bin/b; }`,
    });
    return { ...world, calls: () => read(world.home, "npm.log").trim().split("\n") };
  }

  test("copies every package's dependencies from an install that worked, and installs if the copy is no good", async () => {
    const world = await monorepo({ setup: ["npm ci"] });
    writeFiles(world.home, { "fail-ci": "" });
    await world.json(["workspace", "ticket", world.ticket("One")], 1);
    rmSync(join(world.home, "fail-ci"));
    await world.open("One");
    const { path } = await world.open("Two");
    expect(readdirSync(join(path, "packages/a/node_modules"))).toEqual(["b"]);
    expect(world.calls()).toEqual(["ci", "ci", "run prepare"]);
    await world.json("workspace clean T2");

    writeFiles(world.home, { "fail-run": "" });
    await world.open("Three");
    expect(world.calls().slice(3)).toEqual(["run prepare", "ci"]);
  });

  test.each([
    [{ setup: ["npm ci --ignore-scripts"] }, ["ci --ignore-scripts"]],
    [{ setup: ["npm ci"], seed: false }, ["ci", "ci"]],
  ])("has two tickets with %j call npm with %j", async (overlay, calls) => {
    const world = await monorepo(overlay);
    for (const title of ["One", "Two"]) await world.open(title);
    expect(world.calls()).toEqual(calls);
  });
});

test("an external end-to-end suite needs its folder and its service, and a partial run is no evidence", async () => {
  const world = await createStackWorld({ overlay: false });
  const e2e = { runner: "external", path: "suite", command: "echo $BASE_URL" };
  await world.useRepos({ app: {} }, { e2e });
  await world.open();
  expect(await world.why("e2e run T1", 2)).toContain("There is no end-to-end suite at /suite.");
  mkdirSync(join(world.dir, "suite"));
  expect(await world.why("e2e run T1", 2)).toContain("T1 has no service with a port to test.");

  await world.useRepos({ app: { services: { api: server, web: server } } }, { e2e: { ...e2e, service: "api" } });
  const { stdout } = await world.run("e2e run T1 --update-snapshots");
  const api = (await world.json("worktree status T1")).services.find(({ name }) => name === "api");
  expect(stdout).toContain(`${api.url} --update-snapshots\n`);
  expect(world.rowsOf("evidence")).toEqual([]);
});
