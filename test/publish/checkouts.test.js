import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { onBranch } from "../leaks/stage.js";
import { writeFiles } from "../support/scratch.js";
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

test("a branch with a history of its own is pushed, under the hooks that core.hooksPath names and any lease", async () => {
  const world = await onBranch({ files: { "hooks/pre-push": "#!/bin/sh\n! test -e ~/refuse\n" } });
  world.git("config", "core.hooksPath", "hooks");
  world.git("reset", "--quiet", "--hard", world.git("commit-tree", "HEAD^{tree}", "-m", "Afresh"));
  writeFiles(world.home, { refuse: "" });
  expect(await world.codes("push", 3)).toEqual(["hook_refused"]);

  rmSync(join(world.home, "refuse"));
  expect(await world.why(`push --force-with-lease=${"a".repeat(40)}`, 3)).toContain("is no longer at");
  expect(world.tip()).toBe("");
  const { sha } = await world.json("push");
  expect(world.tip()).toBe(sha);

  await world.set("banned_terms", ["topic"]);
  expect(await world.messages({ branch: "topic" })).toEqual([]);
  expect(await world.messages({ branch: "topic-2" })).toEqual([`The branch's name has the banned term "topic".`]);
});

test("another overlay's commit address may not be published", async () => {
  const world = await onBranch();
  const identity = { name: "Developer", email: "dev@falconry.example" };
  await world.useOverlay({ name: "news", identity, repos: [{ name: "news", path: world.createRepo("news") }] });
  world.commit({ "authors.txt": `${identity.email}\n` });
  expect(await world.messages()).toEqual([
    expect.stringContaining(`"${identity.email}", which belongs to the overlay news`),
  ]);
});
