import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

const dropped = "try { a() } catch {}\n";

test("a gate reads the tracked files or those named, honours waivers, and needs no store", async () => {
  const files = {
    "src/a.ts": `${dropped}// t3-allow broad-except: it may have gone\n${dropped}// t3-allow broad-except:\n${dropped}`,
    "src/b.py": "try: a()\nexcept Exception: pass  # noqa: BLE001\n",
    "src/made.js": `// @generated\n${dropped}`,
    "scripts/c.js": dropped,
    "test/a.test.js": dropped,
  };
  const world = await createWorld({ files, overlay: false, env: { T3_HOME: "../state" } });
  const lines = ["list", "run broad-except", "run broad-except src/b.py scripts --exclude scripts"];
  const mistakes = ["run broad-excpet", "run test-shape gone.js", "run module-health --base gone"];
  expect(await world.transcript(...[...lines, ...mistakes].map((line) => `hook ${line}`))).toMatchInlineSnapshot(`
    "$ t3 hook list
    module-health             A module has few enough lines of code and public definitions
    no-silent-skip            No test is turned off unconditionally
    broad-except              No handler catches every error and drops it
    test-shape                Tests check something, have names of their own, and are not copies of one another
    test-path-mirror          A test's path mirrors that of the module that it is named after
    refuse-main-clone-commit  Commits are made in a linked worktree, never in the main clone
    $ t3 hook run broad-except
    scripts/c.js:1: catches every error and drops it
    src/a.ts:1: catches every error and drops it
    src/a.ts:5: catches every error and drops it
    ! refused: broad-except has 3 findings.
    ! next: Catch only what you expect, or report the error, or pass it on. To keep one, put the comment "t3-allow broad-except: REASON" on its line or above it.
    [exit 3]
    $ t3 hook run broad-except src/b.py scripts --exclude scripts
    broad-except passes in 1 file.
    $ t3 hook run broad-excpet
    ! error: There is no gate broad-excpet.
    ! next: Did you mean broad-except? t3 hook list names them.
    [exit 2]
    $ t3 hook run test-shape gone.js
    ! error: There is nothing at /app/gone.js.
    ! next: Check the path.
    [exit 2]
    $ t3 hook run module-health --base gone
    ! error: --base: there is no commit gone.
    ! next: Fetch it first.
    [exit 2]"
  `);
  writeFiles(world.repo.path, { "new/d.js": dropped });
  expect(await world.why("hook run broad-except new", 2)).toContain("Git tracks no file");
  const { findings } = await world.json("hook run broad-except c.js", 3, { cwd: join(world.repo.path, "scripts") });
  expect([findings.map(({ path }) => path), existsSync(join(world.dir, "state"))]).toEqual([["scripts/c.js"], false]);
});

test("with a base, a module that is too large may stay so and not grow", async () => {
  const world = await createWorld({ files: { "a.py": "a = 1\n".repeat(3) }, overlay: false });
  await world.json("hook run module-health --max-lines 2", 3);
  await world.json("hook run module-health --max-lines 2 --base HEAD");
  writeFiles(world.repo.path, { "a.py": "a = 1\n".repeat(4) });
  expect(await world.codes("hook run module-health --max-lines 2 --base HEAD", 3)).toEqual(["gate_refused"]);
});

test("only a linked worktree, or a repository with no commits, takes a commit", async () => {
  const world = await createWorld({ overlay: false });
  world.git(world.repo.path, "worktree", "add", "../linked");
  world.git(world.dir, "init", "empty");
  const exitIn = async (folder) =>
    (await world.run("hook run refuse-main-clone-commit", { cwd: join(world.dir, folder) })).code;
  expect(await Promise.all(["app", "linked", "empty", "home"].map(exitIn))).toEqual([3, 0, 0, 2]);
});
