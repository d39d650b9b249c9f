import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { LOCK_LEASE_MS, withGlobalLock } from "../../src/store/locks.js";
import { openSqlite } from "../../src/store/sqlite.js";
import { LEASE_MS } from "../../src/store/tasks.js";
import { createStage } from "../plugin/stage.js";
import { startPostgres } from "../support/postgres.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld, untilReviewed, wholeDelivery } from "../support/world.js";
import { createWorkerWorld, held, unattended } from "../worker/setup.js";

const patience = { timeout: 60_000, interval: 50 };
const SECRET = /dummy(%20| )p/;

let postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres?.stop());

const newStore = async () => ({ T3_DATABASE_URL: await postgres.createDatabase() });

/** A context on the world's store, from a home of its own. */
function openMachine(world, name, changes) {
  const context = world.context.open({ env: { ...world.env, T3_HOME: join(world.dir, name) }, ...changes });
  onTestFinished(() => context.store.close());
  return context;
}

test("a used SQLite store moves to Postgres with every row equal, and its work goes on there", async () => {
  const world = await createWorkerWorld({ remote: "github" });
  world.agent.reply(wholeDelivery);
  await world.json("deliver ../ticket.md", 4);
  await world.json("approvals approve 1");
  await world.json("deliver T1");
  world.agent.reply({ ...untilReviewed, code: { files: { "more.txt": "more\n" } }, retro: {} });
  await world.queue();
  await world.work();
  await world.json("approvals approve 2");
  await world.json(["memory", "add", "Größen: 数据库 'quoted' \\ 🌳"]);
  await world.json("config set max_day_usd 12.345");
  await world.context.store.write(async (tx) => {
    for (let n = 0; n < 1200; n++) await tx.log({ kind: "remark", message: `A nul \0 and ${n}`, data: { n } });
  });

  const { T3_DATABASE_URL: url } = await newStore();
  const { rows } = await world.json("store migrate --to env:TARGET", 0, { env: { TARGET: url } });
  const file = openSqlite(world.storeFile("teatree.db"), 0);
  onTestFinished(() => file.close());
  const tables = file
    .prepare("select name from sqlite_master where type = 'table' and name not like 'memory_words%'")
    .all([]);
  const sorted = (found) => found.map((row) => JSON.stringify(row).replaceAll("\ufdd0", "\\u0000")).sort();
  let compared = 0;
  for (const { name } of tables) {
    const before = file.prepare(`select * from ${name}`).all([]);
    const after = await postgres.query(
      new URL(url).pathname.slice(1),
      `select to_json(t) as row from teatree.${name} t`,
    );
    expect(sorted(after.map(({ row }) => row)), name).toEqual(sorted(before));
    compared += before.length;
  }
  expect(compared - 1).toBe(rows);
  expect(rows).toBeGreaterThan(1300);
  expect(await world.codes(["store", "migrate", "--to", url], 3)).toEqual(["target_not_empty"]);

  world.env.T3_DATABASE_URL = url;
  await world.json("store check");
  expect(await world.json("memory search 数据库")).toHaveLength(1);
  await world.work();
  expect((await world.json("status")).counts).toMatchObject({ delivered: 2 });
  expect(await world.states()).toEqual(["delivered", "in_review"]);
});

test("machines that start at once make one store, and their writes take turns", async () => {
  const world = await createWorkerWorld({ overlay: false, env: await newStore() });
  const machines = ["a", "b", "c", "d"].map((name) => openMachine(world, name));
  const count = ({ store }) =>
    store.write(async (tx) => {
      const seen = await tx.db.selectFrom("events").select("id").execute();
      await tx.log({ kind: "remark", message: String(seen.length) });
    });
  await Promise.all(machines.flatMap((machine) => Array.from({ length: 25 }, () => count(machine))));
  expect(new Set((await world.rows("events")).map(({ message }) => message)).size).toBe(100);
  expect(new Set(machines.map(({ machine }) => machine)).size).toBe(4);
});

test("a machine that stops inside a transaction does not stall the others, and nothing of it is kept", async () => {
  const world = await createWorkerWorld({ env: await newStore() });
  const frozen = openMachine(world, "frozen").store.write(async (tx) => {
    await tx.log({ kind: "remark", message: "frozen" });
    await world.context.store.write((next) => next.log({ kind: "remark", message: "awake" }));
  });
  await expect(frozen).rejects.toMatchObject({ problems: [{ code: "store_unavailable" }] });
  expect((await world.rows("events")).filter(({ kind }) => kind === "remark")).toMatchObject([{ message: "awake" }]);
});

test("a global lock keeps another machine out until it is given back, or its lease runs out", async () => {
  const world = await createWorkerWorld({ env: await newStore() });
  const [a, b] = ["a", "b"].map((name) => openMachine(world, name));
  const steps = [];
  const hold = (context) =>
    withGlobalLock(context, "name", async () => {
      steps.push("in");
      await sleep(300);
      steps.push("out");
    });
  await Promise.all([hold(a), hold(b)]);
  expect(steps).toEqual(["in", "out", "in", "out"]);
  await withGlobalLock(a, "name", async () => {
    world.skip(LOCK_LEASE_MS + 1);
    await hold(b);
  });
});

test("a global lock outlasts the lease of a task that wrote just before its next renewal", async () => {
  const world = await createWorkerWorld({ env: await newStore() });
  const { store } = world.context;
  await withGlobalLock(world.context, "name", async () => {
    const { lease_until } = await store.db.selectFrom("locks").selectAll().executeTakeFirstOrThrow();
    expect(lease_until).toBeGreaterThan(store.now() + LEASE_MS);
  });
});

test("a machine whose own clock is wrong keeps the database's time", async () => {
  const world = await createWorkerWorld({ env: await newStore() });
  const before = Date.now();
  vi.useFakeTimers({ toFake: ["Date"], now: before + 24 * 3600_000, shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  const context = openMachine(world, "ahead");
  for (const time of [await context.store.write(async (tx) => tx.now), context.now()])
    expect(Math.abs(time - before)).toBeLessThan(3600_000);
});

test("a running agent outlasts a crash of Postgres", async () => {
  const world = await createWorkerWorld({ env: { ...(await newStore()), ...unattended } });
  world.agent.reply({ ...untilReviewed, plan: held });
  await world.queue();
  await world.startWorker();
  await expect.poll(() => world.agent.phases(), patience).toEqual(["plan"]);
  await postgres.crash();
  await postgres.start();
  world.release();
  await expect.poll(world.states, patience).toEqual(["delivered"]);
});

test("a store that another machine has upgraded is refused, even on a connection that was open", async () => {
  const world = await createWorkerWorld({ env: await newStore() });
  await world.context.store.write(({ db }) => db.updateTable("schema_version").set({ version: 99 }).execute());
  await expect(world.context.store.write(async () => {})).rejects.toThrow("written by a newer t3");
  expect(await world.codes("status", 1)).toEqual(["store_too_new"]);
});

test("the URL reaches no agent, service file, log or error", async () => {
  const env = { ...(await newStore()), T3_DEBUG: "1" };
  const world = await createWorld({ env });
  world.agent.reply(untilReviewed);
  await world.json("deliver ../ticket.md", 4);
  writeFiles(world.bin, { claude: '#!/bin/sh\n{ env; echo "$@"; } >"$HOME/claude.txt"\n' });
  await world.run("agent --phase coding", { tty: true, env: { TARGET: env.T3_DATABASE_URL } });
  const given = readFileSync(join(world.home, "claude.txt"), "utf8");
  const { path } = await world.json("worker install");
  const seen = [
    JSON.stringify(world.agent.calls()),
    given,
    readFileSync(path, "utf8"),
    (await world.run("doctor")).screen,
  ];

  const byFile = { T3_DATABASE_URL: "", T3_DATABASE_URL_FILE: /^T3_DATABASE_URL_FILE=(.*)$/m.exec(given)[1] };
  expect(await world.json("ticket list", 0, { env: byFile })).toHaveLength(1);
  const url = env.T3_DATABASE_URL;
  const wrong = [
    `${url}_missing`,
    url.replace("owner", "stranger"),
    url.replace("postgres:", "mysql:"),
    url.replace(/:\d+\//, ":port/"),
    `${url}?sslrootcert=/missing`,
  ];
  for (const T3_DATABASE_URL of wrong) {
    for (const result of [
      await world.run("status", { env: { T3_DATABASE_URL } }),
      await world.run(["store", "migrate", "--to", T3_DATABASE_URL]),
    ]) {
      expect(result.code).not.toBe(0);
      seen.push(result.screen);
    }
  }
  const home = join(world.home, ".local/share/teatree");
  for (const name of readdirSync(home, { withFileTypes: true }).filter(
    (entry) => entry.isFile() && entry.name !== "database.url",
  ))
    seen.push(readFileSync(join(home, name.name), "utf8"));
  expect(url).toMatch(SECRET);
  expect(seen.filter((text) => SECRET.test(text))).toEqual([]);
});

test("the hook goes on guarding when the database does not answer, and waits for it only once", async () => {
  const stage = await createStage({ env: await newStore() });
  await stage.engaged().start();
  await stage.json("config set wip slow");
  const sockets = [];
  const silent = createServer((socket) => sockets.push(socket.on("error", () => {}))).listen(0, "127.0.0.1");
  await once(silent, "listening");
  onTestFinished(() => {
    silent.close();
    for (const socket of sockets) socket.destroy();
  });

  const claude = stage.engaged("two", {
    env: { T3_DATABASE_URL: `postgres://owner@127.0.0.1:${silent.address().port}/t3` },
  });
  expect(await claude.bash("ls")).toMatchObject({ code: 0, denied: undefined });
  expect((await claude.write(join(stage.repo.path, "sum.txt"))).denied).toBeDefined();
  expect((await claude.bash("git push --force origin main")).denied).toBeDefined();
  stage.commit(stage.topic, { "new.txt": "new\n" });
  expect((await claude.bash("git push origin topic")).denied).toContain("could not be reached");
  expect((await claude.start()).systemMessage).toContain("could not be reached");
  expect(sockets).toHaveLength(1);
});

test("the hook goes on guarding when the database connects and then never replies", async () => {
  const env = await newStore();
  const stage = await createStage({ env });
  await stage.engaged().start();
  await stage.json("config set wip slow");
  const blocker = await postgres.connect(new URL(env.T3_DATABASE_URL).pathname.slice(1));
  onTestFinished(() => blocker.end());
  await blocker.query("begin; lock table teatree.schema_version");

  const claude = stage.engaged("two");
  expect((await claude.bash("git push --force origin main")).denied).toBeDefined();
  expect((await claude.start()).systemMessage).toContain("could not be reached just now");
}, 110_000);

test("a setting that changes on one machine reaches the hook on another", async () => {
  const stage = await createStage({ env: await newStore() });
  const worker = stage.start("worker");
  await expect.poll(async () => (await stage.json("worker status")).timers, patience).toBeGreaterThan(0);
  const edit = async () => (await stage.converse().write(join(stage.repo.path, "sum.txt"))).denied;
  expect(await edit()).toBeUndefined();
  await stage.json("config set autoload true", 0, { env: { T3_HOME: join(stage.dir, "other") } });
  await expect.poll(edit, patience).toBeDefined();
  worker.kill();
});
