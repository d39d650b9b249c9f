import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { renameDatabase, setVariables } from "../../src/core/env-file.js";
import { openSqlite } from "../../src/store/sqlite.js";
import { writeFiles } from "../support/scratch.js";
import { ask, createStackWorld, read, server } from "./stack.js";

function openFile(file) {
  const database = openSqlite(file, 5000);
  onTestFinished(() => database.close());
  return {
    ...database,
    teas: () =>
      database
        .prepare("select name from teas")
        .all([])
        .map(({ name }) => name),
  };
}

test("a SQLite template is copied whole while it is in use, and db refresh starts over from it", async () => {
  const database = {
    kind: "sqlite",
    template: "dev.db",
    path: "db/app.db",
    after_restore: ['echo >>"$HOME/restores"'],
  };
  const world = await createStackWorld({ overlay: { database, services: { web: server } } });
  const template = openFile(join(world.repo.path, "dev.db"));
  template.exec("pragma journal_mode = wal; create table teas (name); insert into teas values ('Assam')");
  const { path, url } = await world.open();
  const before = await ask(url);
  expect(before.DATABASE_URL).toBe(join(path, "db/app.db"));

  openFile(before.DATABASE_URL).exec("insert into teas values ('Sencha')");
  await world.json("worktree provision T1");
  expect([openFile(before.DATABASE_URL).teas(), template.teas()]).toEqual([["Assam", "Sencha"], ["Assam"]]);

  await world.json("db refresh T1");
  expect([openFile(before.DATABASE_URL).teas(), read(world.home, "restores")]).toEqual([["Assam"], "\n\n"]);
  expect((await ask(url)).pid).not.toBe(before.pid);
  await world.json("workspace clean T1");
  expect([existsSync(path), template.teas()]).toEqual([false, ["Assam"]]);
});

test("a file that somebody made is never replaced by a database that the overlay declares later", async () => {
  const world = await createStackWorld();
  const { path } = await world.open();
  writeFiles(path, { "app.db": "mine" });
  await world.useRepos({ app: { database: { kind: "sqlite", path: "app.db" } } });
  expect(await world.codes("worktree provision T1", 1)).toEqual(["database_exists"]);
  expect(await world.codes("workspace clean T1", 3)).toEqual(["unique_work"]);
  expect(read(path, "app.db")).toBe("mine");
});

const folderEngine = {
  kind: "command",
  create: 'mkdir "$HOME/engine/${database.name}"',
  drop: 'rmdir "$HOME/engine/$T3_DATABASE_NAME"',
  url: "folder:///${database.name}",
  env: "STORE",
};

test("an overlay's own commands make and drop any other kind of database", async () => {
  const world = await createStackWorld({ overlay: { database: folderEngine } });
  writeFiles(world.home, { "engine/shared": "" });
  const { path, databases } = await world.open();
  expect(readdirSync(join(world.home, "engine"))).toEqual(["shared", databases[0].name]);
  expect(read(path, ".env")).toBe(`STORE=folder:///${databases[0].name}\n`);
  await world.json("workspace clean T1");
  expect(readdirSync(join(world.home, "engine"))).toEqual(["shared"]);
});

test("a database that could not be made does not block the cleanup, but one that cannot be dropped does", async () => {
  const world = await createStackWorld({ overlay: { database: folderEngine } });
  expect(await world.codes("workspace ticket ../ticket.md", 1)).toEqual(["overlay_failed"]);
  await world.json("workspace clean T1");

  writeFiles(world.home, { "engine/shared": "" });
  const [{ name }] = (await world.json("workspace ticket T1")).databases;
  writeFiles(world.home, { [`engine/${name}/in-use`]: "" });
  expect(await world.codes("workspace clean T1", 1)).toEqual(["overlay_failed"]);
  expect(world.rowsOf("databases")).toMatchObject([{ name }]);
});

test.each([
  ["", "A=new\n"],
  ["B=1", "B=1\nA=new\n"],
  ["\ufeffA=old\r\nB=1\r\n", "\ufeffA=new\r\nB=1\r\n"],
  ["export A = 'old' # why\nA=again\n", "export A=new # why\nA=new\n"],
  ["# A=old\nAA=1\n", "# A=old\nAA=1\nA=new\n"],
  ['KEY="one\nA=two"\n', 'KEY="one\nA=two"\nA=new\n'],
])("setting a variable in %j changes nothing else", (before, after) => {
  expect(setVariables(before, { A: "new" })).toBe(after);
});

test.each([
  ["URL=postgres://shop:shop@db:5432/shop?ssl=1", "URL=postgres://shop:shop@db:5432/own?ssl=1"],
  ["URL=jdbc:postgresql://db/shop", "URL=jdbc:postgresql://db/own"],
  ["URL=postgresql+asyncpg:///shop", "URL=postgresql+asyncpg:///own"],
  ['DB_NAME="shop"\nPGDATABASE=shop\nDB_USER=shop', 'DB_NAME="own"\nPGDATABASE=own\nDB_USER=shop'],
  ["  database: shop\n  database: shop_test", "  database: own\n  database: shop_test"],
  ["SITE=https://example.invalid/shop", "SITE=https://example.invalid/shop"],
])("the shared database is renamed in %j", (before, after) => {
  expect(renameDatabase(before, "shop", "own")).toBe(after);
});
