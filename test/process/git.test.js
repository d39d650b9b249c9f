import { existsSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createGit } from "../../src/adapters/git/git.js";
import { processes } from "../../src/adapters/process/processes.js";
import { createScratch, writeFiles } from "../support/scratch.js";

function openRepo() {
  const scratch = createScratch();
  const path = scratch.createRepo("app");
  const adapter = createGit(processes, scratch.env, new AbortController().signal);
  const head = scratch.git(path, "rev-parse", "HEAD");
  return { ...scratch, path, head, adapter, repository: adapter.repository(path), tree: join(scratch.dir, "tree") };
}

test("making a worktree again keeps what was edited in it, and a locked one is never removed", async () => {
  const { repository, tree, head, path, git, adapter } = openRepo();
  const { gitDirectory } = await repository.addWorktree(tree, head, "work");
  await repository.populate(tree);
  writeFiles(tree, { "README.md": "Edited\n" });

  expect(await repository.addWorktree(tree, head, "work")).toEqual({ gitDirectory, isFresh: false });
  await repository.populate(tree);
  await repository.deleteBranch("work", head);
  git(path, "worktree", "lock", tree);
  await expect(repository.removeWorktree(tree)).rejects.toThrow(/git worktree failed.*locked/);
  expect([readFileSync(join(tree, "README.md"), "utf8"), await repository.resolve("work")]).toEqual(["Edited\n", head]);
  expect((await adapter.repository(tree).config()).defaultHooks).toBe(join(path, ".git/hooks"));
});

test("a folder that is in a worktree's way is named, and left as it is", async () => {
  const { repository, tree, head, createRepo, dir } = openRepo();
  writeFiles(tree, { "mine.txt": "Mine\n" });
  await expect(repository.addWorktree(tree, head)).rejects.toThrow("already exists");
  expect(existsSync(join(tree, "mine.txt"))).toBe(true);

  writeFiles(dir, { "odd/.git": "Not a pointer\n" });
  for (const folder of [join(dir, "odd"), createRepo("clone")])
    await expect(repository.addWorktree(folder, head, "work")).rejects.toThrow(`${folder} is not a git worktree.`);
});

test("a merge that cannot even start is a failure and no conflict", async () => {
  const { repository, adapter, path, head, git, commit } = openRepo();
  const theirs = commit(path, { "new.txt": "Theirs\n" });
  git(path, "reset", "--quiet", "--hard", head);
  writeFiles(path, { "new.txt": "Mine\n" });
  await expect(adapter.worktree(path, join(path, ".git")).merge(theirs, "Merge")).rejects.toThrow("new.txt");
  expect(readFileSync(join(path, "new.txt"), "utf8")).toBe("Mine\n");

  const unrelated = git(path, "commit-tree", "HEAD^{tree}", "-m", "Unrelated");
  await expect(repository.mergeTree(head, unrelated)).rejects.toThrow("unrelated histories");
});

test("a merge whose commit cannot be signed is undone, and is no conflict either", async () => {
  const { adapter, path, head, git, commit } = openRepo();
  const theirs = commit(path, { "theirs.txt": "Theirs\n" });
  git(path, "reset", "--quiet", "--hard", head);
  const ours = commit(path, { "ours.txt": "Ours\n" });
  git(path, "config", "commit.gpgSign", "true");
  git(path, "config", "gpg.program", "false");
  const worktree = adapter.worktree(path, join(path, ".git"));
  await expect(worktree.merge(theirs, "Merge")).rejects.toThrow("failed to sign");
  expect(await worktree.status()).toMatchObject({ head: ours, merging: false, changed: [] });
});

test("an underlined heading from either side of a merge is no conflict marker", async () => {
  const { adapter, path, head, git, commit } = openRepo();
  const theirs = commit(path, { "README.md": "Theirs\n", "theirs.md": "License\n=======\n" });
  git(path, "reset", "--quiet", "--hard", head);
  commit(path, { "README.md": "Ours\n", "ours.md": "Install\n=======\n" });
  const worktree = adapter.worktree(path, join(path, ".git"));
  expect(await worktree.merge(theirs, "Merge")).toBe(false);
  await worktree.stage(["README.md"]);
  expect(await worktree.conflictMarkers()).toEqual(["README.md"]);
});

test("a branch is not moved while it is being rebased, which would undo the move", async () => {
  const { repository, path, git, commit } = openRepo();
  const head = commit(path, { "new.txt": "New\n" });
  const tip = git(path, "commit-tree", "HEAD^{tree}", "-p", head, "-m", "Merged");
  git(path, "-c", "sequence.editor=echo break >", "rebase", "--interactive", "HEAD~");
  await expect(repository.advanceBranch("main", head, tip)).rejects.toThrow(`main is being rebased in ${path}.`);
  git(path, "rebase", "--abort");
  git(path, "config", "branch.main.mergeOptions", "--squash");
  await repository.advanceBranch("main", head, tip);
  expect(git(path, "rev-parse", "main")).toBe(tip);
});

test("a file that a fast-forward had no room for does not stop the next, but one that the user cut short does", async () => {
  const { repository, head, path, git, commit, bin } = openRepo();
  const large = "Line\n".repeat(100_000);
  const tip = commit(path, { "README.md": large, "added.txt": "Added\n", "large é.txt": large });
  git(path, "reset", "--quiet", "--hard", head);
  const advance = () => repository.advanceBranch("main", head, tip);

  writeFiles(path, { "README.md": "Line\n" });
  await expect(advance()).rejects.toThrow(/local changes.*README\.md/s);
  expect(readFileSync(join(path, "README.md"), "utf8")).toBe("Line\n");
  git(path, "restore", "README.md");

  const real = realpathSync(join(bin, "git"));
  rmSync(join(bin, "git"));
  writeFiles(bin, { git: `#!/bin/sh\ntrap '' XFSZ; ulimit -f 64; exec ${real} "$@"\n` });
  await expect(advance()).rejects.toThrow("unable to write file README.md");
  writeFiles(bin, { git: `#!/bin/sh\nexec ${real} "$@"\n` });
  await advance();
  expect([git(path, "rev-parse", "HEAD"), git(path, "status", "--porcelain")]).toEqual([tip, ""]);
});

test("a remote branch is deleted only at the commit named, and a remote that has gone is a failure", async () => {
  const { repository, path, head, git, commit, dir } = openRepo();
  const bare = join(dir, "origin.git");
  git(path, "init", "--quiet", "--bare", bare);
  git(path, "remote", "add", "origin", bare);
  const newer = commit(path, { "new.txt": "New\n" });
  git(path, "push", "--quiet", "origin", "main:work");

  await repository.deleteBranch("work", head, { name: "origin" });
  expect(git(bare, "rev-parse", "work")).toBe(newer);
  rmSync(bare, { recursive: true });
  await expect(repository.deleteBranch("work", newer, { name: "origin" })).rejects.toThrow("git push failed");
});

test("a fast-forward that was cut short after writing its files is finished, and the user's edits still stop one", async () => {
  const { repository, head, path, git, commit } = openRepo();
  const files = { "README.md": "New\n", "added.txt": "Added\n" };
  const tip = commit(path, files);
  git(path, "reset", "--quiet", "--hard", head);
  const advance = () => repository.advanceBranch("main", head, tip);

  writeFiles(path, { ...files, "added.txt": "Mine\n" });
  await expect(advance()).rejects.toThrow(/added\.txt/);
  expect(readFileSync(join(path, "added.txt"), "utf8")).toBe("Mine\n");

  git(path, "add", "added.txt");
  writeFiles(path, files);
  await expect(advance()).rejects.toThrow(/added\.txt/);
  expect(git(path, "show", ":added.txt")).toBe("Mine");

  git(path, "reset", "--quiet");
  await advance();
  expect([git(path, "rev-parse", "HEAD"), git(path, "status", "--porcelain")]).toEqual([tip, ""]);
});
