import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { startPostgres } from "../support/postgres.js";
import { writeFiles } from "../support/scratch.js";
import { createStackWorld, read } from "../workspace/stack.js";

const SHARED = "shop-dev";
let postgres;

beforeAll(async () => {
  postgres = await startPostgres();
  await postgres.query("postgres", `create database "${SHARED}"`);
  await postgres.query(SHARED, "create table teas (name text); insert into teas values ('Thé vert')");
});
afterAll(() => postgres?.stop());

const teasIn = async (database) => (await postgres.query(database, "select name from teas")).map(({ name }) => name);

/** Every test ends with the shared database as it was, and no other. */
async function expectOnlyShared() {
  const left = { databases: await postgres.databases(), shared: await teasIn(SHARED) };
  if (left.databases.length > 1) await postgres.query("postgres", `drop database "${left.databases.at(-1)}" (force)`);
  expect(left).toEqual({ databases: [SHARED], shared: ["Thé vert"] });
}

afterEach(expectOnlyShared);

async function worldWith(source, more) {
  const database = { kind: "postgres", url: postgres.url, ...source };
  const world = await createStackWorld({ overlay: { database, ...more } });
  for (const name of ["psql", "pg_dump", "pg_restore"]) symlinkSync(join(postgres.bin, name), join(world.bin, name));
  const dump = (...flags) =>
    execFileSync(join(world.bin, "pg_dump"), [...flags, "--file", "the dump", postgres.urlOf(SHARED)], {
      cwd: world.repo.path,
      env: world.env,
    });
  return { ...world, dump };
}

test("each ticket's copy of .env names its own clone of the template", async () => {
  const world = await worldWith({ template: SHARED }, { copy: [".env"] });
  const env = (name) => `DATABASE_URL=${postgres.urlOf(name)}\nPGDATABASE=${name}\n`;
  writeFiles(world.repo.path, { ".env": env(SHARED) });
  for (const { path, databases } of [await world.open("One"), await world.open("Two")]) {
    expect(read(path, ".env")).toBe(env(databases[0].name));
    expect(await teasIn(databases[0].name)).toEqual(["Thé vert"]);
  }
  await world.json("workspace clean-all");
});

test("a template that is in use is copied, and its connection is left alone", async () => {
  const user = await postgres.connect(SHARED);
  onTestFinished(() => user.end());
  // Prisma's URLs have such a parameter, and the Postgres programs reject it.
  const url = `${postgres.url}?schema=public&sslmode=disable`;
  const world = await worldWith({ template: SHARED, url });
  expect(await teasIn((await world.open()).databases[0].name)).toEqual(["Thé vert"]);
  await world.json("workspace clean T1");
  expect((await user.query("select name from teas")).rowCount).toBe(1);
});

test.each(["--format=plain", "--compress=gzip", "--format=custom", "--format=tar", "--format=directory"])(
  "a dump taken with %s is restored, and the steps after it run",
  async (format) => {
    const world = await worldWith({
      dump: "the dump",
      after_restore: [`psql "$DATABASE_URL" -c "insert into teas values ('Sencha')"`],
    });
    world.dump(format);
    expect(await teasIn((await world.open()).databases[0].name)).toEqual(["Thé vert", "Sencha"]);
    await world.json("workspace clean T1");
  },
);

test.each([
  ["--format=plain", 1],
  ["--compress=gzip", 1],
  ["--format=custom", 0],
])("a dump that would recreate its source never touches it: %s", async (format, code) => {
  const world = await worldWith({ dump: "the dump" });
  world.dump(format, "--create", "--clean");
  const identity = () => postgres.query("postgres", `select oid from pg_database where datname = '${SHARED}'`);
  const before = await identity();
  const { problems = [] } = await world.json("workspace ticket ../ticket.md", code);
  expect(problems.filter(({ message }) => message.includes("without --create"))).toHaveLength(code);
  expect(await identity()).toEqual(before);
  await world.json("workspace clean T1");
});

test("db refresh discards what the ticket wrote, and provision remakes a database that has gone", async () => {
  const world = await worldWith({ template: SHARED });
  const [{ name }] = (await world.open()).databases;
  const user = (await postgres.connect(name)).on("error", () => {});
  await user.query("delete from teas");
  await world.json("worktree provision T1");
  expect(await teasIn(name)).toEqual([]);

  await world.json("db refresh T1");
  expect(await teasIn(name)).toEqual(["Thé vert"]);
  await postgres.query("postgres", `drop database ${name}`);
  await world.json("worktree provision T1");
  expect(await teasIn(name)).toEqual(["Thé vert"]);
  await world.json("workspace clean T1");
});

test("a database whose steps failed is made anew by the next run", async () => {
  const steps = [`psql "$DATABASE_URL" -c "insert into teas values ('Sencha')"`, 'test -e "$HOME/fixed"'];
  const world = await worldWith({ template: SHARED, after_restore: steps });
  expect(await world.codes("workspace ticket ../ticket.md", 1)).toEqual(["setup_failed"]);
  writeFiles(world.home, { fixed: "" });
  expect(await teasIn((await world.json("workspace ticket T1")).databases[0].name)).toEqual(["Thé vert", "Sencha"]);
  await world.json("workspace clean T1");
});

test("another store's T1, and the database that an edited .env names, are never dropped", async () => {
  const [mine, theirs] = [await worldWith({ template: SHARED }), await worldWith({ template: SHARED })];
  const [{ name }] = (await theirs.open()).databases;
  writeFiles((await mine.open()).path, { ".env": `DATABASE_URL=${postgres.urlOf(SHARED)}\n` });
  await mine.json("db refresh T1");
  await mine.json("workspace salvage T1");
  expect(await postgres.databases()).toEqual([SHARED, name]);
  await theirs.json("workspace clean T1");
});

test("a missing template or a wrong password is explained, without the password", async () => {
  const missing = await worldWith({ template: "nowhere" });
  expect((await missing.problem("workspace ticket ../ticket.md", 1)).message).toContain('"nowhere" does not exist');
  const refused = await worldWith({ url: postgres.url.replace("dummy", "mistyped") });
  const { screen } = await refused.run("workspace ticket ../ticket.md");
  expect(screen).toContain("password authentication failed");
  expect(screen).not.toContain("mistyped");
});

test("doctor tries the server, and the template if there is one", async () => {
  expect((await (await worldWith({})).run("doctor")).stdout).toMatch(/app database +Postgres answers/);
  expect(await (await worldWith({ template: "missing" })).why("doctor", 1)).toContain("has no database missing.");
});
