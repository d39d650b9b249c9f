import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { searchMemories } from "../../src/store/memories.js";
import { writeFiles } from "../support/scratch.js";
import { openTestStore } from "../support/store.js";
import { createWorld } from "../support/world.js";

const add = (world, text, options) => world.json(["memory", "add", text], 0, options);
const found = async (world, words, options) =>
  (await world.json(["memory", "search", words], 0, options)).map(({ content }) => content);

test("search ranks by rare words, and knows endings, accents, tags and Chinese", async () => {
  const world = await createWorld();
  const notes = [
    "The tests are slow",
    "The tests need a café database",
    "Deploy on Fridays",
    "数据库迁移要先备份",
    "The tests use tabs",
  ];
  for (const note of notes) await add(world, note);
  await world.json(["memory", "add", notes[2], "--tag", "release"]);

  expect((await found(world, "testing the databases"))[0]).toBe(notes[1]);
  expect(await found(world, "CAFE")).toEqual([notes[1]]);
  expect(await found(world, "release")).toEqual([notes[2]]);
  expect(await found(world, "请运行数据库的测试")).toEqual([notes[3]]);
  expect(await found(world, "what is the")).toEqual([]);
  await world.json("memory delete 3");
  expect(await found(world, "release")).toEqual([]);
});

test("no text is a query in the index's own language", async () => {
  const { store } = await openTestStore();
  const piece = fc.oneof(
    fc.constantFrom('"', "*", " OR ", "NEAR(", "words:", "-", "\0", "×", "・"),
    fc.string({ unit: "binary" }),
  );
  const isHarmless = async (pieces) => {
    expect(await searchMemories(store, "shop", [""], pieces.join(""), 5)).toEqual([]);
  };
  await fc.assert(fc.asyncProperty(fc.array(piece), isHarmless), { seed: 1 });
});

test("memories keep to their repository, overlay or folder, and follow a repository into an overlay", async () => {
  const world = await createWorld({ overlay: false });
  const [web, other] = [await world.addRepo("web"), await world.addRepo("other")];
  writeFiles(world.repo.path, { "sub/file": "" });
  await add(world, "note of app", { cwd: join(world.repo.path, "sub") });
  await add(world, "note of home", { cwd: world.home });
  await world.useOverlay({ name: "shop", repos: [world.repo.config, web.config] });
  await world.useOverlay({ name: "client", repos: [other.config] });
  await world.json(["shop", "memory", "add", "note of shop"], 0, { cwd: world.home });

  const at = async (cwd) => (await found(world, "note", { cwd })).sort();
  expect(await at(world.repo.path)).toEqual(["note of app", "note of shop"]);
  expect([await at(web.path), await at(other.path), await at(world.home)]).toEqual([
    ["note of shop"],
    [],
    ["note of home"],
  ]);
  world.git(world.repo.path, "worktree", "add", "--quiet", "../linked");
  writeFiles(world.dir, { "pretender/.git": `gitdir: ${world.repo.path}/.git/worktrees/linked\n` });
  expect(await at(join(world.dir, "linked"))).toEqual(["note of app", "note of shop"]);
  expect(await at(join(world.dir, "pretender"))).toEqual([]);
  expect(await world.codes("memory show 1", 2, { cwd: other.path })).toEqual(["unknown_memory"]);
});

test("an export comes back as it was, once, and a bad file imports nothing", async () => {
  const [world, other] = [await createWorld(), await createWorld()];
  await world.json(["memory", "add", "Two\nlines \u001b[31m \u202e é", "--tag", "odd"]);
  await add(world, "Plain");
  const { stdout } = await world.run("memory export");
  writeFiles(other.dir, { "good.jsonl": stdout, "bad.jsonl": `${stdout}{"content": ""}` });

  expect((await other.json("memory import ../bad.jsonl", 2)).problems[0].message).toContain("Line 3");
  expect(await other.json("memory import ../good.jsonl")).toEqual({ imported: 2, skipped: 0 });
  expect(await other.json("memory import ../good.jsonl")).toEqual({ imported: 0, skipped: 2 });
  expect(await other.json("memory list")).toEqual(await world.json("memory list"));
  expect(stdout).toMatch(/^[ -~é\n]+$/);
});
