import { execFileSync } from "node:child_process";
import { closeSync, existsSync, openSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { processes } from "../../src/adapters/process/processes.js";
import { updateLoops } from "../../src/store/loops.js";
import { holdAccount } from "../../src/store/spending.js";
import { updateAll } from "../../src/workflows/update.js";
import { projectRoot, writeFiles } from "../support/scratch.js";
import { untilReviewed } from "../support/world.js";
import { createWorkerWorld, DAY, HOUR, planCosting, unattended } from "./setup.js";

describe("the statusline", () => {
  /** Its PATH has date, and nothing else. */
  function print(world) {
    const bin = join(world.dir, "only-date");
    writeFiles(bin, { ".keep": "" });
    if (!existsSync(join(bin, "date"))) symlinkSync(processes.find("date", world.env), join(bin, "date"));
    const env = { HOME: world.home, PATH: bin };
    return execFileSync(join(projectRoot, "bin/t3-statusline"), { env, encoding: "utf8" });
  }

  test("has three zones, in which what a stranger wrote is only text", async () => {
    const world = await createWorkerWorld({ env: { T3_MAX_ATTEMPTS: "1", T3_WIP: "slow" } });
    world.agent.reply({ ...untilReviewed, plan: [planCosting(1.5), { shell: "exit 1" }] });
    expect(print(world)).toBe("t3 · no status yet: t3 worker ensure\n");
    for (const _ of [1, 2]) await world.queue();
    await world.work();
    const title = "\u001b]0;x\u0007\u001b[31m%s\r\n$(id) \\033[2J \u202e*";
    await world.context.store.write((tx) => updateLoops(tx, ["review_requests"], () => ({ notices: [title] })));
    const { statusline } = await world.json("loop status");
    expect(print(world)).toBe(statusline);
    expect(statusline.replace(/\d\d:\d\d/, "<time>")).toMatchInlineSnapshot(`
      "t3 · yellow · worker off · wip slow · $1.50 today · <time>
      needs you: approval 1 (merge T1) · T2 stopped at plan: The agent command exited with code 1. · %s $(id) \\033[2J *
      in flight: T1 in_review, waiting for approval 1
      "
    `);
  });

  test("is replaced whole, and says when it has gone stale", async () => {
    const world = await createWorkerWorld();
    world.skip(-HOUR);
    const { statusline, file } = await world.json("loop status");
    expect(print(world)).toBe(`STALE (t3 worker ensure) ${statusline}`);

    const reader = openSync(file);
    world.skip(HOUR);
    await world.json("wip full");
    await world.json("loop status");
    expect([readFileSync(reader, "utf8"), print(world)]).toEqual([
      statusline,
      expect.stringMatching(/^t3 .* wip full/),
    ]);
    closeSync(reader);
    const left = readdirSync(world.context.home).filter((name) => name.startsWith("statusline"));
    expect(left).toEqual(["statusline.txt", "statusline.until"]);
  });
});

test("health stops reporting a usage limit at its reset", async () => {
  const world = await createWorkerWorld();
  await world.context.store.write((tx) => holdAccount(tx, "your subscription", tx.now + HOUR));
  expect(await world.json("health")).toMatchObject({ health: "yellow", issues: [{ code: "usage_limit" }] });
  world.skip(HOUR);
  expect(await world.json("health")).toEqual({ health: "green", issues: [] });
});

test("cost adds up this cycle by lane, ticket, phase and model", async () => {
  const world = await createWorkerWorld();
  world.agent.reply({ plan: [planCosting(7), {}] });
  for (const _ of [1, 2]) await world.queue({ until: "plan" });
  await world.work();
  const [run] = await world.rows("runs");
  const tokens = { input_tokens: 1000, cache_read_tokens: 10_000, output_tokens: 500 };
  const spend = (ticket_id, phase, lane, model, cost_usd) =>
    world.context.store.write(({ db, now: started_at }) => {
      const changes = { id: undefined, ticket_id, phase, lane, model, cost_usd, started_at };
      return db
        .insertInto("runs")
        .values({ ...run, ...tokens, ...changes })
        .execute();
    });
  world.skip(40 * DAY);
  expect(await world.json("cost")).toMatchObject({ totals: [] });
  await spend(1, "code", "subscription", "claude-opus-5", 3);
  await spend(1, "code", "subscription", "claude-opus-5", 2);
  await spend(2, "review", "metered", "claude-sonnet-5", 0.5);

  expect(world.normalise((await world.run("cost", { now: world.now })).stdout)).toMatchInlineSnapshot(`
    "Since <time>

    ALL    LANE          RUNS  COST   EFFECTIVE TOKENS
    total  subscription  2     $5.00  8,000
    total  metered       1     $0.50  800

    TICKET  LANE          RUNS  COST   EFFECTIVE TOKENS
    T1      subscription  2     $5.00  8,000
    T2      metered       1     $0.50  800

    PHASE   LANE          RUNS  COST   EFFECTIVE TOKENS
    code    subscription  2     $5.00  8,000
    review  metered       1     $0.50  800

    MODEL            LANE          RUNS  COST   EFFECTIVE TOKENS
    claude-opus-5    subscription  2     $5.00  8,000
    claude-sonnet-5  metered       1     $0.50  800
    "
  `);
  expect((await world.json("cost --since 6w")).totals[0]).toMatchObject({ lane: "metered", cost_usd: 7.5 });
  expect(await world.codes("cost --since yesterday", 2)).toEqual(["bad_usage"]);
  await world.useOverlay({ name: "other", repos: [(await world.addRepo("other")).config] });
  expect(await world.json("other cost")).toMatchObject({ totals: [] });
});

test("checking tells what happened since a person last asked, and what still needs them", async () => {
  const world = await createWorkerWorld({ env: { ...unattended, T3_WIP: "slow" } });
  world.agent.reply({ ...untilReviewed, plan: [planCosting(2), { result: { question: "Which sum?" } }] });
  for (const _ of [1, 2]) await world.queue();
  await world.work();
  await world.json("checking", 0, { env: { T3_ACTOR: "agent" } });
  expect(await world.transcript("checking", "checking")).toMatchInlineSnapshot(`
    "$ t3 checking
    Since <time>: 1 ticket merged, and agents cost $2.00.

    Needs you
    Which sum?  t3 questions answer 1

    Merged
    T1  Fix sum 1

    Moved
    T2  started  Fix sum 2
    $ t3 checking
    Since <time>: 0 tickets merged, and agents cost $0.00.

    Needs you
    Which sum?  t3 questions answer 1"
  `);
  expect(await world.json("checking --since 1h")).toMatchObject({ merged: [{ ticket: "T1" }], cost_usd: 2 });
});

describe("update", () => {
  /** An overlay and a stand-in for t3's own folder, each a clone whose origin has moved on. */
  async function setUp() {
    const world = await createWorkerWorld({ remote: "path", overlay: false });
    const overlay = JSON.stringify({ name: "shop", repos: [world.repo.config] });
    const [config, self] = [await world.addRepo("config", { "shop.jsonc": overlay }), await world.addRepo("t3")];
    await world.json(["overlay", "add", join(config.path, "shop.jsonc")]);
    for (const repo of [config, self]) await repo.push("main", { "new.txt": "new\n" });
    async function update({ from, dryRun = false } = {}) {
      const { updates, problems } = await updateAll({ ...world.context, packageRoot: self.path }, from, dryRun);
      return [...updates.map(({ name, outcome }) => `${name} ${outcome}`), ...problems.map(({ code }) => code)];
    }
    return { world, config, self, update };
  }

  test("fast-forwards only when asked, and installs what a new lockfile needs", async () => {
    const { world, config, self, update } = await setUp();
    const manifest = { name: "t3", scripts: { postinstall: "touch installed" } };
    const lock = { name: "t3", lockfileVersion: 3, packages: { "": { name: "t3" } } };
    const npmrc = "offline=true\n";
    await self.push("main", {
      "package.json": JSON.stringify(manifest),
      "package-lock.json": JSON.stringify(lock),
      ".npmrc": npmrc,
    });
    await world.work();
    expect(await update({ dryRun: true })).toEqual(["t3 available", "shop available"]);
    expect(existsSync(join(config.path, "new.txt"))).toBe(false);
    expect(await update()).toEqual(["t3 updated", "shop updated"]);
    expect([join(config.path, "new.txt"), join(self.path, "installed")].map(existsSync)).toEqual([true, true]);
    expect(await update()).toEqual(["t3 current", "shop current"]);
  });

  test("has npm install what it is given", async () => {
    const { world, update } = await setUp();
    const prefix = join(world.dir, "global");
    Object.assign(world.env, { npm_config_prefix: prefix, npm_config_offline: "true" });
    writeFiles(world.dir, { "release/package.json": '{"name": "teatree", "version": "9.0.0"}' });
    expect(await update({ from: join(world.dir, "release") })).toEqual(["t3 updated", "shop updated"]);
    expect(readFileSync(join(prefix, "lib/node_modules/teatree/package.json"), "utf8")).toContain("9.0.0");
  });

  test("never touches an edit, a commit of the user's or another branch", async () => {
    const { world, config, self, update } = await setUp();
    writeFiles(config.path, { "new.txt": "mine\n" });
    world.git(self.path, "switch", "--quiet", "--create", "experiment");
    expect(await update()).toEqual(["t3 skipped", "shop failed", "git_failed"]);
    expect(readFileSync(join(config.path, "new.txt"), "utf8")).toBe("mine\n");
    world.commit(config.path, {});
    rmSync(join(self.path, ".git"), { recursive: true });
    expect(await update()).toEqual(["t3 skipped", "shop skipped"]);
  });
});
