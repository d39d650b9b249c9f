import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createGit } from "../../src/adapters/git/git.js";
import { processes } from "../../src/adapters/process/processes.js";
import { createScratch } from "../support/scratch.js";

const COMMITTED = "git init -q . && echo x > file && git add -A && git commit -qm Start";
const LINK = `mkdir sub && git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),sub"`;

function setUp() {
  const { dir, env } = createScratch();
  const top = join(dir, "top");
  const sh = (script) => execFileSync("sh", ["-ec", script], { cwd: dir, env, stdio: "pipe" });
  sh(`mkdir top && cd top && ${COMMITTED}`);
  const marker = join(dir, "filter-ran");
  /** A repository whose filter leaves a mark when git looks at its file. */
  const plant = (path) =>
    sh(`cd top/${path}; echo "file filter=mark" > .gitattributes; ${COMMITTED}
      git config filter.mark.clean "touch '${marker}'; cat"; touch -t 200001010000 file`);
  const worktree = createGit(processes, env, new AbortController().signal).worktree(top, join(top, ".git"));
  return { sh, plant, worktree, filterRan: () => existsSync(marker) };
}

test("git is never run in a repository that was made where a submodule is not checked out", async () => {
  const { sh, plant, worktree, filterRan } = setUp();
  sh(`cd top; ${LINK}; printf '[submodule "sub"]\\npath = sub\\nurl = ./sub\\nignore = none\\n' > .gitmodules
    git add .gitmodules; git commit -qm Link; git update-index --assume-unchanged file
    git switch -qc side; git commit -qm Side --allow-empty; git switch -q -; git commit -qm Own --allow-empty
    git config submodule.recurse true; git config submodule.active .`);
  plant("sub");

  const { changed, branch, head } = await worktree.status();
  expect(changed).toEqual(["sub/"]);
  expect(await worktree.unpublishedSubmodules()).toEqual(["sub"]);
  await worktree.hiddenEdits();
  await worktree.snapshot([], "Snapshot");
  await worktree.commit("Empty");
  await worktree.merge("side", "Merge");
  await worktree.restore(branch, head, []);
  expect(filterRan()).toBe(false);

  sh("git -C top status");
  expect(filterRan()).toBe(true);
});

test("edits in a real submodule are seen, without entering a repository that was made inside it", async () => {
  const { sh, plant, worktree, filterRan } = setUp();
  sh(`mkdir library; cd library; ${COMMITTED}; ${LINK}; git commit -qm Link
    cd ../top; git -c protocol.file.allow=always submodule -q add "$PWD/../library" lib; git commit -qm Add`);
  expect([(await worktree.status()).changed, await worktree.unpublishedSubmodules()]).toEqual([[], []]);

  sh("echo edited > top/lib/file");
  expect((await worktree.status()).changed).toEqual(["lib"]);
  plant("lib/sub");
  expect((await worktree.status()).changed).toEqual(["lib"]);
  expect(await worktree.unpublishedSubmodules()).toEqual(["lib", "lib/sub"]);
  expect(filterRan()).toBe(false);
});

test("a repository in the place of a tracked file is named like any nested one, staged or not", async () => {
  const { sh, worktree } = setUp();
  sh(`cd top; rm file; mkdir file; cd file; ${COMMITTED}`);
  expect((await worktree.status()).changed).toEqual(["file/"]);
  sh("git -C top add file");
  expect((await worktree.status()).changed).toEqual(["file/"]);
});

test("a link to a repository is only a link", async () => {
  const { sh, worktree } = setUp();
  sh("cd top; rm file; ln -s . file");
  expect((await worktree.status()).changed).toEqual(["file"]);
});
