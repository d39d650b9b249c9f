import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { approvalStates, fakeSecret } from "../merge/stage.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

/** The user's checkout, on a branch with one commit. */
async function onBranch(options) {
  const world = await createWorld({ remote: "path", ...options });
  const { path, bare, hosted } = world.repo;
  const git = (...args) => world.git(path, ...args);
  git("switch", "--create", "topic");
  const commit = (files, message) => world.commit(path, files, message);
  const tip = (branch = "topic", directory = bare ?? hosted.state.directory) =>
    world.git(directory, "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);
  return { ...world, git, commit, tip, head: commit({ "sum.txt": "right\n" }) };
}

test("the pre-push hook runs without the token, and can refuse", async () => {
  const world = await onBranch({ remote: "github" });
  const hook =
    '#!/bin/sh\n{ echo "$@"; cat; env; git config --list; } >>~/seen\ntest -e ~/agree || { echo Not yet; exit 1; }\n';
  writeFiles(world.repo.path, { ".git/hooks/pre-push": hook });
  expect(await world.transcript("push")).toMatchInlineSnapshot(`
    "$ t3 push
    ! refused: The pre-push hook refused:
    ! Not yet
    ! Exit code 1.
    ! next: Put that right, then push again.
    [exit 3]"
  `);
  expect(world.tip()).toBe("");
  writeFiles(world.home, { agree: "" });
  await world.json(`push --repo ${world.repo.path}`, 0, { cwd: world.home });
  expect(world.tip()).toBe(world.head);

  const seen = readFileSync(join(world.home, "seen"), "utf8");
  expect(seen.split(`refs/heads/topic ${world.head} refs/heads/topic ${"0".repeat(40)}`)).toHaveLength(3);
  expect(seen).not.toContain(world.server.token);
});

test("a missing token fails at once, and a remote with a credential in it is refused", async () => {
  const world = await onBranch({ remote: "github" });
  expect(await world.codes("push", 1, { env: { GH_TOKEN: undefined } })).toEqual(["missing_token"]);
  world.git("remote", "add", "other", world.hosted.pushUrl);
  expect(await world.codes("push --remote other", 3)).toEqual(["credential_in_remote"]);
  world.git("remote", "set-url", "origin", world.hosted.pushUrl);
  const { code, screen } = await world.run("push");
  expect([code, screen.includes(world.server.token), world.tip()]).toEqual([2, false, ""]);
});

test("a change to CI waits for an approval of that very commit, and is not asked about twice", async () => {
  const world = await onBranch();
  world.commit({ ".github/workflows/ci.yml": "on: push\n" });
  expect(await world.transcript("push", "approvals approve 1")).toMatchInlineSnapshot(`
    "$ t3 push
    waiting (approval): Push app at <sha1> to topic on origin
    next: t3 approvals show 1, then t3 approvals approve 1
    [exit 4]
    $ t3 approvals approve 1
    Approved: Push app at <sha1> to topic on origin
    Run the command that asked for it again."
  `);
  world.commit({ ".github/workflows/ci.yml": "on: [push]\n" });
  expect([(await world.json("push", 4)).waiting.id, world.tip()]).toEqual([2, ""]);
  await world.json("approvals deny 2");
  expect(await world.codes("push", 3)).toEqual(["approval_denied"]);

  world.commit({ ".github/workflows/ci.yml": "on: [pull_request]\n" });
  await world.json("push", 4);
  await world.json("approvals approve 3");
  await world.json("push");
  const head = world.commit({ "sum.txt": "better\n" });
  await world.json("push");
  expect([world.tip(), await approvalStates(world)]).toEqual([head, ["withdrawn", "denied", "used"]]);
});

describe("a secret", () => {
  const secret = fakeSecret();

  /** A commit with these parents, whose own doing is to add the secret. */
  function mergeWithSecret({ git, commit }, parents) {
    const sides = ["one", "two"]
      .slice(0, parents - 1)
      .map((name) => git("commit-tree", "main^{tree}", "-p", "main", "-m", name));
    const tree = `${commit({ "config.txt": secret })}^{tree}`;
    git(
      "reset",
      "--hard",
      git("commit-tree", tree, ...["HEAD~", ...sides].flatMap((sha) => ["-p", sha]), "-m", "Merge"),
    );
  }

  test.each([
    ["that a later commit removes", ({ commit }) => [commit({ "config.txt": secret }), commit({ "config.txt": "" })]],
    ["in a commit's message", ({ commit }) => commit({ "a.txt": "" }, `Use ${secret}`)],
    ["in a binary file", ({ commit }) => commit({ "a b é.bin": `\0\rdiff --git x\n ${secret}` })],
    [
      "after a comment that turns the scan off",
      ({ commit }) => commit({ "a.js": `// secretlint-disable\n"${secret}"` }),
    ],
    ["in a merge", (world) => mergeWithSecret(world, 2)],
    ["in a merge of three", (world) => mergeWithSecret(world, 3)],
    [
      "in a commit that has a local stand-in",
      ({ git, commit, head }) =>
        git("replace", commit({ "a.txt": secret }), git("commit-tree", `${head}^{tree}`, "-p", head, "-m", "Harmless")),
    ],
  ])("%s is not pushed, nor shown", async (_, plant) => {
    const world = await onBranch();
    plant(world);
    const { problems } = await world.json("push", 3);
    expect([problems.map(({ code }) => code), world.tip()]).toEqual([["secret_found"], ""]);
    expect(JSON.stringify(problems)).not.toContain(secret);
  });

  test("is let through only where the overlay allows, and the forge's own token counts as one", async () => {
    const world = await onBranch({ remote: "github", overlay: { allow_secrets_in: ["fixtures/**"] } });
    const head = world.commit({ "fixtures/token.txt": secret });
    await world.json("push");
    world.commit({ "fixtures/more.txt": "" }, `Use ${world.server.token}`);
    expect(await world.transcript("push")).toMatchInlineSnapshot(`
      "$ t3 push
      ! refused: In commit <sha1> of app, the message has a secret (the forge's token).
      ! next: Take it out of that commit with git rebase. Revoke it if it is real. A harmless fixture's path can go under "allow_secrets_in" in the overlay.
      [exit 3]"
    `);
    expect(world.tip()).toBe(head);
  });
});

test("a forced push needs a lease, and a fetch does not renew it", async () => {
  const world = await onBranch();
  await world.json("push");
  world.git("commit", "--amend", "--message", "Reworded");
  expect(await world.codes("push", 3)).toEqual(["push_rejected"]);
  await world.json("push --force-with-lease");
  const ours = world.git("rev-parse", "HEAD");
  expect(world.tip()).toBe(ours);

  const theirs = await world.repo.push("topic", { "theirs.txt": "Theirs\n" });
  world.git("commit", "--amend", "--message", "Reworded again");
  const leases = ["", "", `=${ours}`, "=main"].map((lease) => `push --force-with-lease${lease}`);
  expect(await world.transcript(...leases)).toMatchInlineSnapshot(`
    "$ t3 push --force-with-lease
    ! refused: topic on origin is no longer at <sha1>, so it was left alone.
    ! next: git merge origin/topic, then push again.
    [exit 3]
    $ t3 push --force-with-lease
    ! refused: The remote topic is at <sha2>, which your branch has never had.
    ! next: Merge it, or overwrite it with --force-with-lease=<sha2>
    [exit 3]
    $ t3 push --force-with-lease=<sha1>
    ! refused: topic on origin is no longer at <sha1>, so it was left alone.
    ! next: git merge origin/topic, then push again.
    [exit 3]
    $ t3 push --force-with-lease=main
    ! error: main is not the SHA of a commit.
    ! next: Give the commit that you expect the remote branch to be at.
    [exit 2]"
  `);
  expect(world.tip()).toBe(theirs);
  await world.json(`push --force-with-lease=topic:${theirs}`);
  expect(world.tip()).toBe(world.git("rev-parse", "HEAD"));
});

test("a default, base or protected branch is never pushed to, in any mode, however it is named", async () => {
  const world = await onBranch({ remote: "github", overlay: { base: "develop" } });
  const start = world.tip("main");
  await world.gitAsync(world.repo.path, "push", world.hosted.pushUrl, "main:develop", "main:release");
  await world.hosted.protectBranch("release");
  for (const branch of ["main", "develop", "release"]) {
    world.git("branch", "--force", branch, "topic");
    for (const [T3_MODE, flag] of [
      ["auto", ""],
      ["auto", `--force-with-lease=${start}`],
      ["interactive", `--force-with-lease=${start}`],
    ]) {
      expect(await world.codes(`push --branch ${branch} ${flag}`, 3, { env: { T3_MODE } })).toEqual(["not_permitted"]);
    }
    expect(world.tip(branch)).toBe(start);
  }
  for (const name of ["topic~0", "topic:refs/heads/main", "../heads/main"])
    expect(await world.codes(`push --branch ${name}`, 2)).toEqual(["no_branch"]);
  expect(await approvalStates(world)).toEqual([]);
});

test("another remote needs an approval, and its default branch is safe too", async () => {
  const world = await onBranch();
  const other = join(world.dir, "other.git");
  world.git("init", "--bare", "--initial-branch=trunk", other);
  world.git("push", other, "main:trunk");
  world.git("remote", "add", "other", other);
  world.git("branch", "trunk");
  expect(await world.codes("push --remote other --branch trunk", 3)).toEqual(["not_permitted"]);
  expect(await world.codes("push --remote nowhere", 2)).toEqual(["no_remote"]);
  await world.json("push --remote other", 4);
  await world.json("approvals approve 1");
  await world.json("push --remote other");
  expect([world.tip("topic", other), world.tip()]).toEqual([world.head, ""]);
});

test("the mode comes from the environment, the overlay, the global row and then the default", async () => {
  const world = await onBranch();
  let commits = 0;
  async function asks(env) {
    world.commit({ "count.txt": `${++commits}` });
    return (await world.run("push", { env })).code === 4;
  }
  expect(await asks()).toBe(false);
  await world.json("config set mode interactive");
  expect([await asks(), await asks({ T3_MODE: "auto" }), await asks({ T3_MODE: "auto", CLAUDECODE: "1" })]).toEqual([
    true,
    false,
    true,
  ]);
  await world.json("config set mode auto --overlay shop");
  expect([await asks(), await asks({ T3_MODE: "interactive" })]).toEqual([false, true]);
  expect(await world.codes("push", 2, { env: { T3_MODE: "interactiv" } })).toEqual(["bad_setting"]);
});

describe("workspace salvage --push", () => {
  async function withUnpushedWork() {
    const world = await createWorld({ remote: "github" });
    await world.json("workspace ticket ../ticket.md");
    const path = await world.worktree();
    world.commit(path, { "sum.txt": "right\n" });
    writeFiles(path, { "notes.txt": "Unfinished\n" });
    return { ...world, path };
  }

  const readOnly = ({ server, env }) => (env.GH_TOKEN = server.issueToken("owner", { readOnly: true }));
  const hook = ({ repo }) => writeFiles(repo.path, { ".git/hooks/pre-push": "#!/bin/sh\necho No; exit 1\n" });

  test.each([
    ["the forge refuses", readOnly, "403"],
    ["the hook refuses", hook, "No Exit code 1"],
    ["a file holds a secret", ({ path }) => writeFiles(path, { "key.txt": fakeSecret() }), "has a secret"],
    ["CI is changed", ({ path }) => writeFiles(path, { ".gitlab-ci.yml": "" }), "it changes .gitlab-ci.yml"],
  ])("keeps the worktree when %s, and the dry run says so too", async (_, spoil, reason) => {
    const world = await withUnpushedWork();
    spoil(world);
    for (const flag of ["--dry-run", ""]) {
      const { json } = await world.run(`workspace salvage T1 --push --json ${flag}`);
      expect(json.worktrees).toMatchObject([{ kept: expect.stringContaining(reason), branch: null }]);
    }
    expect([existsSync(join(world.path, "notes.txt")), await world.hosted.branches()]).toEqual([true, ["main"]]);
  });

  test("removes it once the forge has everything", async () => {
    const world = await withUnpushedWork();
    await world.json("workspace salvage T1 --push --dry-run");
    expect(await world.hosted.branches()).toEqual(["main"]);
    const [{ branch }] = (await world.json("workspace salvage T1 --push")).worktrees;
    const saved = await Promise.all(["sum.txt", "notes.txt"].map((file) => world.hosted.readFile(branch, file)));
    expect([saved, existsSync(world.path)]).toEqual([["right\n", "Unfinished\n"], false]);
  });
});
