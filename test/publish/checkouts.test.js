import { expect, test } from "vitest";
import { createWorld } from "../support/world.js";

test("push and fast-push say what is wrong with the checkout, and publish nothing", async () => {
  const world = await createWorld({ remote: "path" });
  const { path, bare } = world.repo;
  const git = (...args) => world.git(path, ...args);
  const lonely = world.createRepo("lonely");
  expect(await world.why("push", 2, { cwd: world.home })).toContain("/home is not in a git repository.");
  expect(await world.why("shop push", 2, { cwd: lonely })).toContain("/lonely is not in a repository of shop.");
  for (const line of ["push", "fast-push"])
    expect(await world.why(line, 2, { cwd: lonely })).toContain("no_remote: lonely has no remote.");

  git("switch", "--quiet", "--detach");
  expect(await world.why("push", 2)).toContain("This checkout is on no branch.");
  expect(await world.codes("fast-push", 3)).toEqual(["not_on_branch"]);
  git("switch", "--quiet", "--create", "work");
  world.createRepo("app/vendor");
  expect(await world.why("fast-push", 3)).toContain("A git repository cannot be committed: vendor/.");
  expect(await world.why("push --force-with-lease=abcdef1", 2)).toContain("abcdef1 is not the SHA of a commit.");
  expect(world.git(bare, "branch", "--format=%(refname:short)")).toBe("main");
});

test("a change to a manifest waits for approval only if it changes how the project is checked", async () => {
  const world = await createWorld({ remote: "path" });
  const { path } = world.repo;
  const manifest = (keys) => world.commit(path, { "package.json": JSON.stringify(keys) });
  world.git(path, "switch", "--quiet", "--create", "work");
  const published = manifest({ version: "1.0.0" });
  await world.json("push");
  manifest({ version: "1.0.0", scripts: { test: "true" } });
  expect((await world.json("push", 4)).waiting.kind).toBe("approval");
  expect(world.git(world.repo.bare, "rev-parse", "work")).toBe(published);
});
