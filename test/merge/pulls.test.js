import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createWorld, rejection } from "../support/world.js";
import {
  approvalStates,
  approved,
  BRANCH,
  fakeSecret,
  mergeCalls,
  noRetro,
  published,
  unattended,
  writes,
} from "./stage.js";

/** Pushes a branch that this clone then knows nothing of, and opens a pull request from it. */
async function theirPull(world, { branch = "theirs", files = { "sum.txt": "right\n" }, ...fields } = {}) {
  const clone = join(world.dir, `clone-${branch}`);
  await world.gitAsync(world.dir, "clone", "--quiet", world.hosted.pushUrl, clone);
  const head = world.commit(clone, files);
  await world.gitAsync(clone, "push", "origin", `HEAD:refs/heads/${branch}`);
  return { head, ...(await world.hosted.createPull({ branch, ...fields })) };
}

describe("review", () => {
  test("of a colleague's pull request runs once, and is posted once, after its words are approved", async () => {
    const world = await createWorld({ remote: "github", env: unattended, overlay: { setup: ["touch ~/ran"] } });
    const { url, head } = await theirPull(world);
    const findings = [{ path: "sum.txt", line: 1, message: "Ask @everyone; this fixes #7." }];
    world.agent.reply({ review: { result: { verdict: "changes", findings } } });
    const before = writes(world).length;
    expect(await world.transcript(`review ${url}`, "review 1 --post")).toMatchInlineSnapshot(`
      "$ t3 review http://forge/owner/app/pull/1
      ! · Runs of the command are paid by whatever account the command uses.
      ! ▸ T1: Their change
      ! ✗ The review rejected app at <sha1>
      !   - sum.txt:1: Ask @everyone; this fixes #7.
      ! ✓ Reviewed http://forge/owner/app/pull/1 at <sha1>
      <sha1> is rejected.
      - sum.txt:1: Ask @everyone; this fixes #7.
      $ t3 review 1 --post
      ! · Runs of the command are paid by whatever account the command uses.
      <sha1> is rejected.
      - sum.txt:1: Ask @everyone; this fixes #7.
      waiting (approval): Post a review (changes) of http://forge/owner/app/pull/1 at <sha1>: "Review of <sha1>: changes…"
      next: t3 approvals show 1, then t3 approvals approve 1
      [exit 4]"
    `);
    expect(world.agent.calls("review")[0].prompt).toMatch(/^(?![^]*Adversarial review)[^]*\+right/);
    expect([writes(world).length, existsSync(join(world.home, "ran"))]).toEqual([before, false]);
    expect((await world.json("approvals show 1")).detail).toContain("Ask @\u2060everyone; this f\u2060ixes #7.");

    await world.json("approvals approve 1");
    world.server.fail(/POST .*reviews$/, { drop: "after" });
    await Promise.all([world.json("review 1 --post"), world.json("review 1 --post")]);
    expect(await world.json("review 1 --post")).toMatchObject({ verdict: "changes", posted: true });
    expect(world.hosted.state.item(1).reviews).toMatchObject([
      { author: "owner", sha: head, state: "CHANGES_REQUESTED" },
    ]);
    expect([await approvalStates(world), await world.codes("deliver T1", 3)]).toEqual([["used"], ["not_adopted"]]);
  });

  test("that was approved for one commit is not posted on the next, nor with a secret in it", async () => {
    const world = await createWorld({ remote: "github" });
    await theirPull(world);
    const leak = { result: { verdict: "approve", findings: [], summary: `It uses ${fakeSecret()}` } };
    world.agent.reply({ review: [{}, {}, leak] });
    await world.json("review 1 --post", 4);
    await world.json("approvals approve 1");
    await world.repo.push("theirs", { "extra.txt": "Extra\n" });
    expect((await world.json("review 1 --post", 4)).waiting.id).toBe(2);
    await world.repo.push("theirs", { "extra.txt": "More\n" });
    expect(await world.codes("review 1 --post", 3)).toEqual(["secret_found"]);
    expect(world.hosted.state.item(1).reviews).toEqual([]);
  });

  test("of a public fork is adversarial, and a stranger's needs a sandbox", async () => {
    const world = await createWorld({ remote: "github", isPrivate: false });
    await theirPull(world, { fork: true });
    await theirPull(world, { branch: "odd", fork: true, author: "stranger" });
    await world.gitAsync(world.repo.path, "push", world.hosted.pushUrl, ":theirs", ":odd");
    for (const pull of world.hosted.state.pulls) expect(pull.state).toBe("open");
    world.agent.reply({ review: {} });
    expect(await world.json("review 1")).toMatchObject({ verdict: "approve", adversarial: true });
    expect(world.agent.calls("review")[0].prompt).toContain("# Adversarial review");
    expect([await world.codes("review 2", 3), await world.codes("pr adopt 1", 3)]).toEqual([
      ["needs_sandbox"],
      ["cannot_adopt"],
    ]);
  });

  test("of a ticket's own pull request covers all of its change, wherever the pull request points", async () => {
    const world = await published();
    await world.hosted.state.git("branch", "decoy", BRANCH);
    await world.repo.push(BRANCH, { "extra.txt": "Extra\n" });
    world.hosted.state.item(1).base = "decoy";
    world.agent.reply({ review: {} });
    expect(await world.json("review 1")).toMatchObject({ ticket: "T1", verdict: "approve" });
    expect(world.agent.calls("review")[1].prompt).toMatch(/\+Extra[^]*\+right/);
  });

  test("of a ticket lets it go on only if it approves", async () => {
    const world = await createWorld();
    await world.json("workspace ticket ../ticket.md");
    const path = await world.worktree();
    world.commit(path, { "sum.txt": "right\n" });
    for (const move of ["code_direct", "test"]) await world.json(`ticket transition T1 ${move}`);
    world.agent.reply({ review: [rejection, {}] });
    expect(await world.transcript("review T1", "review T1", "pr create T1")).toMatchInlineSnapshot(`
      "$ t3 review T1
      ! · Runs of the command are paid by whatever account the command uses.
      ! ✗ The review rejected app at <sha1>
      !   - sum.txt:1: Say why it is right.
      <sha1> is rejected.
      - sum.txt:1: Say why it is right.
      $ t3 review T1
      <sha1> is rejected.
      - sum.txt:1: Say why it is right.
      $ t3 pr create T1
      ! refused: T1 cannot have a pull request: app at <sha1> has no approving review.
      ! next: t3 review T1
      [exit 3]"
    `);
    world.commit(path, { "sum.txt": "right, because\n" });
    for (const move of ["recheck", "test"]) await world.json(`ticket transition T1 ${move}`);
    await world.json("review T1");
    expect(await world.json("pr create", 0, { cwd: path })).toMatchObject({ state: "shipped" });
  });

  test.each(["github", "gitlab"])(
    "that t3 posted on %s never comes back as feedback or as an approval",
    async (remote) => {
      const world = await published({ remote });
      await world.json(`review ${world.url} --post`, 4);
      await world.json("approvals approve 1");
      expect(await world.json(`review ${world.url} --post`)).toMatchObject({ posted: true });
      const pull = world.hosted.state.pull(1);
      const [{ body }] = [...pull.reviews, ...pull.comments];
      // A forge, or a mirror of it, may also show the text as a plain comment.
      await world.hosted.commentOnPull(1, body.slice(body.indexOf("Review of")));
      await world.json(["post", world.url, "--body", "Please rename it."], 0, {
        env: { T3_ON_BEHALF_POST_MODE: "immediate" },
      });
      expect((await world.json("deliver T1", 4)).waiting).toMatchObject({ kind: "approval", id: 2 });
    },
  );
});

describe("pr adopt", () => {
  test("takes a colleague's pull request through the whole gate, and leaves its words alone", async () => {
    const world = await createWorld({ remote: "github", isPrivate: false, env: unattended });
    await world.json("identities seed");
    const { url, head } = await theirPull(world, { body: "My words." });
    expect(await world.codes(`pr adopt ${url}`, 3, { env: { CLAUDECODE: "1" } })).toEqual(["not_permitted"]);
    expect(await world.transcript(`pr adopt ${url}`, "pr adopt 1", "ticket merge T1")).toMatchInlineSnapshot(`
      "$ t3 pr adopt http://forge/owner/app/pull/1
      ! ▸ T1: Their change
      ! ✓ Adopted http://forge/owner/app/pull/1
      It is T1. t3 deliver T1 checks, reviews and merges it.
      $ t3 pr adopt 1
      It is T1. t3 deliver T1 checks, reviews and merges it.
      $ t3 ticket merge T1
      T1 is coded.
      http://forge/owner/app/pull/1 at <sha1> is open.
      ! refused: Cannot merge http://forge/owner/app/pull/1: it has not passed checks and an independent review.
      ! next: t3 deliver T1
      ! refused: Cannot merge http://forge/owner/app/pull/1: <sha1> has no CLEAR.
      ! next: t3 ticket clear T1
      [exit 3]"
    `);

    world.agent.reply({ review: {} });
    expect(await world.json("review T1")).toMatchObject({ adversarial: true });
    expect(world.agent.calls("review")[0].prompt).toContain("# Adversarial review");
    await world.json("deliver T1", 4);
    expect((await world.json("approvals show 1")).detail).toContain("lacks reviewer");
    await world.json("approvals approve 1");
    await world.json("deliver T1");
    expect([mergeCalls(world), await world.hosted.pulls()]).toMatchObject([
      [head],
      [{ state: "merged", body: "My words." }],
    ]);
  });

  test("refuses a protected branch, and cancelling does not close what was adopted", async () => {
    const world = await createWorld({ remote: "github", env: noRetro });
    await theirPull(world, { branch: "release" });
    await world.hosted.protectBranch("release");
    expect(await world.codes("pr adopt 1", 3)).toEqual(["cannot_adopt"]);
    await theirPull(world);
    await world.json("pr adopt 2");
    await world.json("ticket cancel T1");
    expect(await world.hosted.pulls()).toMatchObject([{ state: "open" }, { state: "open" }]);
  });
});

test("pr sweep merges the base in, never rebases or merges, and leaves alone what was not adopted", async () => {
  const world = await approved();
  const mine = await theirPull(world, { author: "owner", files: { "mine.txt": "Mine\n" } });
  expect((await world.json("pr sweep")).tickets).toMatchObject([{ outcome: "current" }]);
  const base = await world.repo.push("main", { "other.txt": "Other\n" });
  expect(await world.transcript("pr sweep --dry-run", "pr sweep")).toMatchInlineSnapshot(`
    "$ t3 pr sweep --dry-run
    T1  behind  http://forge/owner/app/pull/1  its base would be merged in
    Left alone until t3 pr adopt http://forge/owner/app/pull/2
    $ t3 pr sweep
    ! ↻ Merged in app's main, which had moved; checking again
    ! ✓ Checks passed
    ! ✓ The earlier review stands
    ! ✓ Published http://forge/owner/app/pull/1
    T1  updated  http://forge/owner/app/pull/1  its base was merged in
    Left alone until t3 pr adopt http://forge/owner/app/pull/2"
  `);
  const [ours, other] = await world.hosted.pulls();
  expect(world.git(world.repo.path, "log", "-1", "--format=%P", ours.head)).toBe(`${world.head} ${base}`);
  expect([other.head, mergeCalls(world), await approvalStates(world)]).toEqual([mine.head, [], ["approved"]]);

  await world.repo.push("main", { "sum.txt": "theirs\n" });
  world.agent.reply({ code: { files: { "sum.txt": "both\n" } }, review: {} });
  expect((await world.json("pr sweep")).tickets).toMatchObject([{ outcome: "updated" }]);
  expect([await world.hosted.readFile(BRANCH, "sum.txt"), await approvalStates(world)]).toEqual([
    "both\n",
    ["withdrawn"],
  ]);
});

test("followup sync notices what happened on the forge, and writes nothing there", async () => {
  const world = await approved();
  const { hosted } = world;
  const { url, number } = await hosted.createIssue({ title: "Another", body: "Later." });
  await world.json(`ticket add ${url}`);
  const deeds = [
    async () => {},
    () => Promise.all([world.repo.push(BRANCH, { "extra.txt": "Extra\n" }), hosted.closeIssue(number)]),
    () => hosted.closePull(1),
    () => hosted.createPull({ branch: BRANCH }),
    () => hosted.state.merge(hosted.state.item(3), "squash", "Merged on the forge"),
  ];
  const seen = [];
  for (const deed of deeds) {
    await deed();
    const before = writes(world).length;
    seen.push(await world.transcript("followup sync"));
    expect(writes(world)).toHaveLength(before);
  }
  expect(seen.join("\n")).toMatchInlineSnapshot(`
    "$ t3 followup sync
    Nothing has changed.
    $ t3 followup sync
    ! ✓ Its issue was closed
    T1  http://forge/owner/app/pull/1 moved to <sha1>, so no earlier approval stands
    T2  Its issue was closed
    $ t3 followup sync
    T1  http://forge/owner/app/pull/1 is closed
    $ t3 followup sync
    T1  http://forge/owner/app/pull/3 was opened outside t3
    $ t3 followup sync
    ! ✓ The forge shows it as merged
    T1  http://forge/owner/app/pull/3 is merged"
  `);
  expect(await approvalStates(world)).toEqual(["withdrawn"]);
  expect(await world.json("deliver T1")).toMatchObject({ state: "delivered" });
});
