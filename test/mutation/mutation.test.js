import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { createWorld, sampleProject } from "../support/world.js";

/** An overlay's tool. Each line of a module is the status of one mutant. */
const TOOL = `
const fs = require("node:fs");
const mutantsOf = (path) => fs.readFileSync(path, "utf8").trim().split("\\n").map((status, index) =>
  ({ status, mutatorName: "Block", replacement: "{}", location: { start: { line: index + 1 } } }));
const files = Object.fromEntries(process.argv.slice(2).map((path) => [path, { mutants: mutantsOf(path) }]));
fs.writeFileSync("report.json", JSON.stringify({ files, token: process.env.GH_TOKEN }));`;

const killed = "Killed\n";
const files = { ...sampleProject, "tool.cjs": TOOL, "safe/gate": killed, "safe/old": killed, "safe/rule": killed };
const usual = { modules: ["safe/**"], command: 'node tool.cjs "$@"', report: "report.json" };

const worldWith = (mutation) =>
  createWorld({ files, overlay: { mutation: { ...usual, ...mutation } }, env: { GH_TOKEN: "dummy" } });

const mutated = async (world, line, options) => (await world.json(line, 0, options)).modules.map(({ path }) => path);

test("it mutates the safety modules that a branch touches, committed or not, and no token reaches the tool", async () => {
  const world = await worldWith();
  const { path } = world.repo;
  expect((await world.run("mutation run")).stdout).toBe("The diff touches no safety module.\n");
  expect(await mutated(world, "mutation run --all")).toEqual(["safe/gate", "safe/old", "safe/rule"]);
  expect(JSON.parse(readFileSync(join(path, "report.json"), "utf8"))).not.toHaveProperty("token");

  world.git(path, "switch", "--quiet", "--create", "work");
  world.commit(path, { "safe/gate": killed + killed, "sum.txt": "right\n" }, "Change the gate");
  writeFiles(path, { "safe/it's $new": killed });
  rmSync(join(path, "safe/old"));
  expect(await mutated(world, "mutation run")).toEqual(["safe/gate", "safe/it's $new"]);
  expect(await mutated(world, "mutation run --base HEAD")).toEqual(["safe/it's $new"]);
  expect(await mutated(world, "mutation run rule", { cwd: join(path, "safe") })).toEqual(["safe/rule"]);
  expect(await world.codes("mutation run --base nowhere", 2)).toEqual(["unknown_base"]);
  expect(await world.codes("mutation run ../ticket.md", 2)).toEqual(["no_file"]);
  expect(await world.codes("mutation run safe/gate --all", 2)).toEqual(["bad_usage"]);
});

test("each module must reach the score by itself", async () => {
  const world = await worldWith();
  writeFiles(world.repo.path, {
    "safe/gate": `Survived\nTimeout\nCompileError\n${killed.repeat(8)}`,
    "safe/rule": `NoCoverage\n${killed.repeat(8)}`,
  });
  expect(await world.transcript("mutation run")).toMatchInlineSnapshot(`
    "$ t3 mutation run
    ! · Mutating 2 modules: safe/gate, safe/rule
    No test noticed
    safe/gate:1  {}
    safe/rule:1  {}

    MODULE     KILLED   SCORE
    safe/gate  9 of 10  90%
    safe/rule  8 of 9   88.8%
    ! error: The tests kill 88.8% of the mutants in safe/rule, and must kill 90%.
    ! next: Add a test that fails on each change that survived.
    [exit 1]"
  `);
});

test.each([
  [{ command: "exit 3" }, 1, "mutation_failed"],
  [{ command: "exit 3", report: false }, 1, "mutation_failed"],
  [{ command: "true" }, 1, "no_report"],
  [{ command: "echo [] > report.json" }, 1, "bad_report"],
  [{ command: "node tool.cjs" }, 1, "no_mutants"],
  [{ modules: [] }, 2, "no_modules"],
  [{ modules: ["misspelled/**"] }, 2, "no_modules"],
])("%j does not pass on the strength of an earlier report", async (mutation, exit, code) => {
  const world = await worldWith(mutation);
  const mutants = [{ status: "Killed", mutatorName: "Block", location: { start: { line: 1 } } }];
  writeFiles(world.repo.path, { "report.json": JSON.stringify({ files: { "safe/gate": { mutants } } }) });
  expect(await world.codes("mutation run --all", exit)).toEqual([code]);
});

test("with no report the tool's exit code decides", async () => {
  const world = await worldWith({ command: 'test "$*" = safe/gate', report: false });
  expect((await world.json("mutation run safe/gate")).modules).toMatchObject([{ path: "safe/gate", score: null }]);
});

test("in a ticket's worktree it takes the ticket's changes, and its report is not taken for anybody's work", async () => {
  const world = await worldWith();
  const { worktrees } = await world.json(["workspace", "ticket", join(world.dir, "ticket.md")]);
  const cwd = worktrees[0].path;
  writeFiles(cwd, { "safe/rule": killed + killed });
  expect(await mutated(world, "mutation run", { cwd })).toEqual(["safe/rule"]);
  writeFiles(cwd, { "safe/rule": killed });
  await world.json("workspace clean T1");
  expect(await world.json("workspace list")).toEqual([]);
});

test("a project without Stryker is told so, and no registry is asked", async () => {
  const world = await createWorld();
  expect((await world.json("mutation run sum.txt", 1)).problems).toMatchObject([
    { code: "mutation_failed", message: expect.stringMatching(/stryker: (command )?not found/) },
  ]);
});
