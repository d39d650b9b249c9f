import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { createWorld, fix, sampleProject, untilReviewed } from "../support/world.js";
import { approved, BRANCH, noRetro, published, unattended } from "./stage.js";

test("a commit that was amended after its push is not brought back", async () => {
  const world = await published({ remote: "path", env: unattended });
  const cwd = await world.worktree();
  world.git(cwd, "mv", "sum.txt", "total.txt");
  world.git(cwd, "commit", "--amend", "--no-edit");
  world.agent.reply({ review: {} });
  expect(await world.codes("deliver T1", 3)).toEqual(["head_moved"]);
  expect(await world.why("deliver T1", 3)).toMatch(/^branch_rewritten: .* t3 push --force-with-lease/);

  await world.json("push --force-with-lease", 0, { cwd });
  await world.json("deliver T1");
  expect(world.git(world.repo.bare, "ls-tree", "--name-only", "main")).toBe("check.sh\ntotal.txt");
});

test("a branch that was reset, or whose change the base has gained, merges nothing and can go on", async () => {
  const world = await approved({ remote: undefined });
  const tip = world.commit(world.repo.path, fix.files);
  expect(await world.codes("deliver T1", 3)).toEqual(["empty_change"]);
  expect(world.git(world.repo.path, "rev-parse", "main")).toBe(tip);

  world.agent.reply({
    code: [{ files: { "more.txt": "More\n" } }, { files: { "last.txt": "Last\n" } }],
    review: [{}, {}],
  });
  await world.json("deliver T1 --feedback More", 4);
  world.git(await world.worktree(), "reset", "--hard", "main");
  expect(await world.codes("deliver T1", 3)).toEqual(["empty_change"]);
  expect(await world.json("deliver T1 --feedback Again", 4)).toMatchObject({ state: "in_review" });
});

test("a commit made by hand does not bring back what was taken out of the base", async () => {
  const world = await published({ remote: undefined, env: unattended }, ({ commit, repo }) =>
    commit(repo.path, { "oops.txt": "" }),
  );
  world.git(world.repo.path, "reset", "--hard", "HEAD~");
  world.commit(await world.worktree(), { "more.txt": "More\n" });
  world.agent.reply({ review: {} });
  expect(await world.codes("deliver T1", 3)).toEqual(["head_moved"]);
  expect(await world.codes("deliver T1", 3)).toEqual(["base_rewritten"]);
});

test("a ticket follows a base that is renamed, under a new approval", async () => {
  const world = await approved({ remote: "path" });
  world.git(world.repo.bare, "branch", "--move", "main", "trunk");
  expect((await world.json("deliver T1", 4)).waiting).toMatchObject({
    id: 2,
    message: expect.stringMatching(/into trunk$/),
  });
  await world.json("approvals approve 2");
  await world.json("deliver T1");
  expect(await world.repo.onBase("sum.txt", "trunk")).toBe("right\n");
});

test("submodules that the base moves or adds come along, even into a conflict", async () => {
  let library;
  const inRepo = (world, ...args) => world.git(world.repo.path, "-c", "protocol.file.allow=always", ...args);
  const world = await published({ remote: undefined, env: unattended }, (early) => {
    library = early.createRepo("library");
    inRepo(early, "submodule", "add", library, "moved");
    early.commit(early.repo.path, {});
  });
  const newer = world.commit(library, { "new.txt": "New\n" });
  world.git(join(world.repo.path, "moved"), "pull");
  inRepo(world, "submodule", "add", library, "added");
  const check = "test -e moved/new.txt -a -e added/new.txt\n";
  world.commit(world.repo.path, { "sum.txt": "other\n", "check.sh": check });

  world.agent.reply({ code: fix, review: {} });
  await world.json("deliver T1");
  expect(inRepo(world, "rev-parse", "main:moved", "main:added")).toBe(`${newer}\n${newer}`);
});

test("a folder can become a link, and a file can stop being tracked", async () => {
  const files = { ...sampleProject, "old/deep/file": "", "local/mine": "", "local/shared": "" };
  const world = await createWorld({ files, env: noRetro });
  const shell = "mv old new; ln -s new old; git rm -q --cached local/mine; echo edited >local/shared";
  world.agent.reply({ ...untilReviewed, code: { files: { ".gitignore": "local/\n" }, shell } });
  await world.json("deliver ../ticket.md --until pr");
  expect(world.git(world.repo.path, "diff", "--name-status", "--no-renames", "main", BRANCH).split("\n")).toEqual([
    "A\t.gitignore",
    "D\tlocal/mine",
    "M\tlocal/shared",
    "A\tnew/deep/file",
    "A\told",
    "D\told/deep/file",
  ]);
});

test("markers from a person's own unfinished conflict are not committed", async () => {
  const world = await createWorld({ env: unattended });
  world.agent.reply({ plan: {} });
  await world.json("deliver ../ticket.md --until plan");
  const cwd = await world.worktree();
  writeFiles(cwd, { "sum.txt": "stashed\n" });
  world.git(cwd, "stash");
  world.commit(cwd, { "sum.txt": "committed\n" });
  expect(() => world.git(cwd, "stash", "pop")).toThrow("git stash pop");

  world.agent.reply({ code: [{ files: { "more.txt": "More\n" } }, fix], review: {} });
  await world.json("deliver T1");
  expect(world.agent.calls("code")[1].prompt).toContain("Conflict markers remain in app: sum.txt.");
  expect(await world.repo.onBase("sum.txt")).toBe("right\n");
});
