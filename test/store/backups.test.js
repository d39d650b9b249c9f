import { closeSync, openSync, readdirSync, readFileSync, rmSync, statSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { withFile } from "../../src/store/backup.js";
import { migrations } from "../../src/store/migrations.js";
import { onPostgres } from "../support/database.js";
import { writeFiles } from "../support/scratch.js";
import { wholeDelivery } from "../support/world.js";
import { createWorkerWorld, held, unattended } from "../worker/setup.js";

const contents = async (world) => (await world.json("memory list")).map(({ content }) => content);

function scribbleOn(file, at) {
  const descriptor = openSync(file, "r+");
  writeSync(descriptor, Buffer.alloc(8192, 7), 0, 8192, at);
  closeSync(descriptor);
}

test("a backup taken in the middle of a delivery is restored, and the delivery goes on from it", async () => {
  const world = await createWorkerWorld({ env: unattended });
  const { code, review } = wholeDelivery;
  world.agent.reply({ plan: [{ ...held }, {}], code, review });
  await world.json(["memory", "add", "Sums are in cents"]);
  await world.queue();
  const worker = await world.startWorker();
  await world.untilCalls(1);

  const { file, rows } = await world.json("store backup");
  expect([statSync(file).mode & 0o777, await world.json(["store", "check", file])]).toEqual([
    0o600,
    { rows, version: 1 },
  ]);
  expect(await world.codes(["store", "restore", file], 3)).toEqual(["store_in_use"]);
  worker.kill();
  await worker.done;

  await world.json(["memory", "add", "Added afterwards"]);
  const { kept } = await world.json(["store", "restore", file]);
  expect(await contents(world)).toEqual(["Sums are in cents"]);
  expect(await world.json("memory search cent")).toHaveLength(1);
  expect(readFileSync(kept, "latin1")).toContain("Added afterwards");
  await world.json("store check");
  world.skip(61_000);
  await world.work();
  expect(await world.states()).toEqual(["delivered"]);
});

test("a file that is no sound backup restores nothing, and a backup overwrites nothing", async () => {
  const world = await createWorkerWorld();
  await world.json(["memory", "add", "Keep me"]);
  for (const name of ["torn", "newer", "unindexed"]) await world.json(`store backup ../${name}.db`);
  writeFiles(world.dir, {
    "notes.db": "Not a database, though it is long enough to be taken for one.",
    "empty.db": "",
  });
  scribbleOn(join(world.dir, "torn.db"), 4096);
  await withFile(join(world.dir, "newer.db"), (db) => db.updateTable("schema_version").set({ version: 99 }).execute());
  await withFile(join(world.dir, "unindexed.db"), (db) => db.deleteFrom("memory_words").execute());

  const codes = {
    notes: "bad_backup",
    empty: "bad_backup",
    torn: "bad_backup",
    newer: "store_too_new",
    unindexed: "store_damaged",
  };
  for (const [name, code] of Object.entries(codes))
    for (const verb of ["check", "restore"])
      expect(await world.codes(`store ${verb} ../${name}.db`, 1), name).toEqual([code]);
  expect(await world.codes("store restore ../missing.db", 2)).toEqual(["file_not_found"]);
  expect(await world.codes("store backup ../notes.db", 2)).toEqual(["file_exists"]);
  for (const line of ["backup", "restore ../newer.db", "migrate --to env:URL"])
    expect(await world.codes(`store ${line}`, 3, { env: { T3_ACTOR: "agent" } })).toEqual(["not_permitted"]);
  expect(await contents(world)).toEqual(["Keep me"]);
});

test("a damaged store is found out, and a backup takes its place", async () => {
  const world = await createWorkerWorld();
  await world.queue();
  const { file } = await world.json("store backup");
  if (onPostgres) await world.context.store.db.deleteFrom("teatree_queue.job").execute();
  else {
    await world.context.store.close();
    rmSync(world.storeFile("teatree.db-wal"), { force: true });
    scribbleOn(world.storeFile("teatree.db"), 0);
  }
  expect(await world.codes("store check", 1)).toEqual(["store_damaged"]);
  const { kept } = await world.json(["store", "restore", file]);
  expect(statSync(kept).size).toBeGreaterThan(0);
  await world.json("store check");
  expect(await world.json("tasks list")).toMatchObject([{ kind: "scope", state: "pending" }]);
});

test("a store is backed up before its schema changes, and that backup restores into the new one", async () => {
  const world = await createWorkerWorld();
  await world.json(["memory", "add", "From the old release"]);
  onTestFinished(() => void (migrations.length = 1));
  migrations.push(() => Promise.reject(new Error("Half way")));
  await world.json("memory list", 1);
  migrations[1] = (db) => db.schema.alterTable("markers").addColumn("note", "text").execute();
  expect(await world.json("store check")).toMatchObject({ version: 2 });

  const backups = readdirSync(world.storeFile("backups"));
  expect(backups).toEqual([expect.stringMatching(/^version-1-/), expect.stringMatching(/^version-1-/)]);
  await world.json("memory delete 1");
  await world.json(["store", "restore", world.storeFile(`backups/${backups[1]}`)]);
  expect(await contents(world)).toEqual(["From the old release"]);

  migrations.pop();
  expect(await world.codes("memory list", 1)).toEqual(["store_too_new"]);
});
