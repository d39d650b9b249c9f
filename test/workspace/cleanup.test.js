import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { fix } from "../support/world.js";
import { aMomentLater, ask, createStackWorld, read, server } from "./stack.js";

const BRANCH = "t3/fix-the-sum";

/** The copy of a file that cleanup put by in t3's own folder. */
function shelved(world, file) {
  const shelf = join(world.t3Home, "salvage/T1");
  return read(shelf, readdirSync(shelf)[0], file);
}

describe("a branch that was squash-merged and deleted upstream", () => {
  async function squashed() {
    const world = await createStackWorld({ remote: "path" });
    const { path } = await world.open();
    world.commit(path, fix.files);
    world.commit(path, { "more.txt": "more\n" });
    await world.repo.push("main", { ...fix.files, "more.txt": "more\n" });
    return { world, path };
  }

  test("is cleaned", async () => {
    const { world, path } = await squashed();
    await world.json("workspace clean T1");
    expect([existsSync(path), world.branches()]).toEqual([false, ["main"]]);
  });

  test("is cleaned on the forge's word, when the base has since rewritten the same lines", async () => {
    const world = await createStackWorld({ remote: "github" });
    const { hosted, server: forge } = world;
    const { path } = await world.open();
    const sha = world.commit(path, fix.files);
    await world.gitAsync(path, "push", "--quiet", hosted.pushUrl, BRANCH);
    const { number } = await hosted.createPull({ branch: BRANCH, author: "owner" });
    await fetch(`${forge.url}/api/v3/repos/${hosted.repo}/pulls/${number}/merge`, {
      method: "PUT",
      headers: {
        authorization: `Bearer ${forge.token}`,
        "content-type": "application/json",
        "x-github-api-version": "2022-11-28",
      },
      body: JSON.stringify({ sha, merge_method: "squash" }),
    });
    await world.gitAsync(path, "push", "--quiet", hosted.pushUrl, `:${BRANCH}`);
    await world.repo.push("main", { "sum.txt": "rewritten\n" });

    await world.json("workspace clean T1");
    expect([existsSync(path), world.branches()]).toEqual([false, ["main"]]);
  });

  test("is kept if it has later commits", async () => {
    const { world, path } = await squashed();
    world.commit(path, { "later.txt": "later\n" });
    expect((await world.problem("workspace clean T1", 3)).message).toContain("commits that have not merged");
    expect(read(path, "later.txt")).toBe("later\n");
  });
});

test("commits that were pushed come back with the worktree", async () => {
  const world = await createStackWorld({ remote: "path" });
  const { path } = await world.open();
  const sha = world.commit(path, fix.files);
  world.git(path, "push", "--quiet", "origin", BRANCH);
  await world.json("workspace clean T1");
  expect(existsSync(path)).toBe(false);
  await world.json("workspace ticket T1");
  expect(world.git(path, "rev-parse", "HEAD")).toBe(sha);
});

test("unpushed commits are kept when the remote cannot be reached, and the dry run says the same", async () => {
  const world = await createStackWorld({ remote: "path" });
  world.commit((await world.open()).path, fix.files);
  rmSync(world.repo.bare, { recursive: true });
  const { worktrees } = await world.json("workspace clean T1 --dry-run", 3);
  expect((await world.json("workspace clean T1", 3)).worktrees).toEqual(worktrees);
  expect(world.branches()).toContain(BRANCH);
});

test("clean-all removes only workspaces that hold nothing, and leaves the others running", async () => {
  const world = await createStackWorld({ overlay: { services: { web: server } } });
  const [, busy] = [await world.open("Empty"), await world.open("Busy")];
  world.git(world.repo.path, "config", "status.showUntrackedFiles", "no");
  writeFiles(busy.path, { "notes.md": "mine", "keys.local": "mine", "sum.txt": "stashed" });
  world.git(busy.path, "stash", "--quiet");

  expect(await world.json("workspace emit")).toMatchObject([
    { advice: "clean", unique: [], saved: [] },
    { advice: "salvage", saved: [expect.stringMatching(/^stash@\{0\} WIP on t3\/busy/)] },
  ]);
  expect(await world.transcript("workspace clean-all --dry-run", "workspace clean-all")).toMatchInlineSnapshot(`
    "$ t3 workspace clean-all --dry-run
    Would remove /home/workspace/shop/T1-empty/app
    Would keep /home/workspace/shop/T2-busy/app, which has files that git does not have (notes.md, keys.local).
    $ t3 workspace clean-all
    Removed /home/workspace/shop/T1-empty/app
    Kept /home/workspace/shop/T2-busy/app, which has files that git does not have (notes.md, keys.local)."
  `);
  expect((await ask(busy.url)).T3_TICKET).toBe("T2");
  expect(await world.transcript("workspace clean T2")).toMatchInlineSnapshot(`
    "$ t3 workspace clean T2
    ! refused: Kept /home/workspace/shop/T2-busy/app, which has files that git does not have (notes.md, keys.local).
    ! next: t3 workspace salvage T2 saves that elsewhere, and then removes it.
    [exit 3]"
  `);
});

test("what setup made, or added to a copied file, is no reason to keep a worktree, but an edit is", async () => {
  const setup = ["mkdir node_modules; echo x >node_modules/dep; echo KEY=made >>.env; echo x >made.txt"];
  const world = await createStackWorld({ overlay: { setup, copy: [".env"], env: { A: 1 } } });
  writeFiles(world.repo.path, { ".env": "B=2\n" });
  await world.open("Untouched");
  await world.json("workspace clean T1");
  expect(shelved(world, ".env")).toBe("B=2\nA=1\nKEY=made\n");

  const { path } = await world.open("Edited");
  writeFiles(path, { ".env": "B=mine\n", "node_modules/dep": "patched" });
  await aMomentLater();
  await world.json("worktree provision T2");
  expect(read(path, ".env")).toBe("B=mine\nA=1\n");
  expect((await world.json("workspace emit T2"))[0].unique).toEqual([
    { code: "outside_git", items: [".env", "node_modules/dep"] },
  ]);
});

test("a file saved among build output while a service ran is put by", async () => {
  const world = await createStackWorld({ overlay: { services: { web: server } } });
  writeFiles((await world.open()).path, { "build/notes.md": "mine" });
  await world.json("workspace clean T1");
  expect(shelved(world, "build/notes.md")).toBe("mine");
});

test("paths that the overlay calls disposable are no reason to keep a worktree", async () => {
  const world = await createStackWorld({ overlay: { disposable: ["uploads/"] } });
  const { path } = await world.open();
  writeFiles(path, { "uploads/a.png": "", "uploads.md": "" });
  expect((await world.json("workspace emit"))[0].unique).toEqual([{ code: "outside_git", items: ["uploads.md"] }]);
});

test("salvage saves a rebase that stopped at a conflict, with the edits that git had put aside", async () => {
  const world = await createStackWorld();
  const { path } = await world.open();
  world.commit(path, fix.files);
  world.commit(world.repo.path, { "sum.txt": "theirs\n" });
  writeFiles(path, { "check.sh": "put aside\n" });
  expect(() => world.git(path, "rebase", "--autostash", "main")).toThrow();

  const [{ branch }] = (await world.json("workspace salvage T1")).worktrees;
  const history = world.git(world.repo.path, "log", "--patch", "--diff-merges=first-parent", branch);
  for (const line of ["+put aside", "+right", "+<<<<<<<"]) expect(history).toContain(line);
  expect(existsSync(path)).toBe(false);
});

describe("recover", () => {
  test("only reports, until it is told to apply", async () => {
    const world = await createStackWorld();
    const [gone, cancelled, held] = [await world.open("Gone"), await world.open("Cancelled"), await world.open("Held")];
    const sha = world.commit(gone.path, fix.files);
    rmSync(gone.path, { recursive: true });
    for (const { path, ticket } of [cancelled, held]) {
      writeFiles(path, { "notes.md": "mine" });
      await world.json(`ticket cancel ${ticket}`);
    }
    rmSync(join(cancelled.path, "notes.md"));

    expect((await world.json("recover")).stranded).toMatchObject([
      { kind: "missing_worktree", outcome: "fixable" },
      { kind: "leftover_workspace", outcome: "fixable" },
      { kind: "leftover_workspace", outcome: "needs_you", remedy: "t3 workspace salvage T3" },
    ]);
    expect([existsSync(gone.path), existsSync(cancelled.path)]).toEqual([false, true]);
    const { stranded } = await world.json("recover --apply");
    expect(stranded.map(({ outcome }) => outcome)).toEqual(["fixed", "fixed", "needs_you"]);
    expect(world.git(gone.path, "rev-parse", "HEAD")).toBe(sha);
    expect([existsSync(cancelled.path), read(held.path, "notes.md")]).toEqual([false, "mine"]);
  });

  test("continues a delivery whose process was killed, and leaves a live one alone", async () => {
    const world = await createStackWorld();
    world.agent.reply({ plan: [{ hang: true }, {}] });
    const delivery = world.spawn("deliver ../ticket.md --until plan");
    await world.agent.hanging();
    expect(await world.json("recover")).toEqual({ stranded: [] });
    expect(await world.codes("workspace clean T1", 3)).toEqual(["ticket_busy"]);
    delivery.kill();
    await delivery.done;

    expect((await world.json("recover --apply")).stranded).toMatchObject([{ kind: "interrupted", outcome: "fixed" }]);
    await expect.poll(async () => (await world.json("ticket show T1")).state, { timeout: 30_000 }).toBe("planned");
  });
});
