import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { createWorld, fix, sampleProject, untilReviewed } from "../support/world.js";
import { approvalStates, approved, BRANCH, mergeCalls, noRetro, unattended } from "./stage.js";

describe("a commit that nobody approved", () => {
  test("pushed after the approval is refused, then reviewed and approved afresh", async () => {
    const world = await approved();
    const pushed = await world.repo.push(BRANCH, { "extra.txt": "Extra\n" });
    expect(await world.transcript("deliver T1")).toMatchInlineSnapshot(`
      "$ t3 deliver T1
      ! ↻ Somebody pushed <sha1> to app; it will be checked and reviewed
      T1 is coded. Agents have cost $0.00.
      http://forge/owner/app/pull/1
      ! refused: Cannot merge http://forge/owner/app/pull/1: <sha2> was reviewed, but the head is now <sha1>.
      ! next: t3 deliver T1
      [exit 3]"
    `);
    expect(mergeCalls(world)).toEqual([]);

    world.agent.reply({ review: {} });
    expect((await world.json("deliver T1", 4)).waiting).toMatchObject({ kind: "approval", id: 2 });
    expect(world.agent.calls("review")[1].prompt).toContain("+Extra");
    await world.json("approvals approve 2");
    await world.json("deliver T1");
    expect([mergeCalls(world), await approvalStates(world)]).toEqual([[pushed], ["withdrawn", "used"]]);
  });

  test("pushed between the gate's read and the merge is refused by the forge", async () => {
    const world = await approved();
    world.server.before(/^PUT/, () => world.repo.push(BRANCH, { "extra.txt": "Extra\n" }));
    expect(await world.codes("deliver T1", 3)).toEqual(["head_moved"]);
    expect([mergeCalls(world), await world.repo.onBase("sum.txt")]).toEqual([[world.head], "wrong\n"]);
  });

  test("that replaced ours on the forge is taken as it is, without bringing ours back", async () => {
    const world = await approved();
    const { path } = world.repo;
    const rewritten = world.commit(path, { "other.txt": "Other\n" });
    await world.gitAsync(path, "push", "--force", world.hosted.pushUrl, `HEAD:${BRANCH}`);
    expect(await world.codes("deliver T1", 3)).toEqual(["head_moved"]);
    expect(world.git(await world.worktree(), "rev-parse", "HEAD")).toBe(rewritten);
    expect(world.git(path, "for-each-ref", "--contains", world.head, "refs/teatree")).toContain("aside");
  });

  test("made in the worktree is refused on the local forge too", async () => {
    const world = await approved({ remote: undefined });
    world.commit(await world.worktree(), { "extra.txt": "Extra\n" });
    expect(await world.codes("deliver T1", 3)).toEqual(["head_moved"]);
    expect([await approvalStates(world), await world.repo.onBase("sum.txt")]).toEqual([["withdrawn"], "wrong\n"]);
  });
});

describe("a base that has moved", () => {
  test("cleanly is merged in and checked, and the review and approval stand", async () => {
    const world = await approved();
    await world.repo.push("main", { "other.txt": "Other\n" });
    expect(await world.transcript("deliver T1")).toMatchInlineSnapshot(`
      "$ t3 deliver T1
      ! ↻ Merged in app's main, which had moved; checking again
      ! ✓ Checks passed
      ! ✓ The earlier review stands
      ! ✓ Published http://forge/owner/app/pull/1
      ! ✓ Cleared to merge
      ! ✓ Merged http://forge/owner/app/pull/1
      ! ✓ No retro: the retro setting is off
      ! ✓ Delivered, and the workspace is gone
      T1 is delivered. Agents have cost $0.00.
      http://forge/owner/app/pull/1"
    `);
    expect(await world.hosted.readFile(mergeCalls(world)[0], "other.txt")).toBe("Other\n");
    expect(await approvalStates(world)).toEqual(["used"]);
  });

  test("into a conflict goes to the agent, and needs a new review and approval", async () => {
    const world = await approved({ remote: "path" });
    await world.repo.push("main", { "sum.txt": "theirs\n" });
    world.agent.reply({ code: [{}, { files: { "sum.txt": "both\n" } }], review: {} });
    expect((await world.json("deliver T1", 4)).waiting).toMatchObject({ kind: "approval", id: 2 });
    expect(world.agent.calls("code")[2].prompt).toContain("Conflict markers remain in app: sum.txt.");
    await world.json("approvals approve 2");
    await world.json("deliver T1");
    expect(await world.repo.onBase("sum.txt")).toBe("both\n");
  });

  test("is reviewed again if the merge is not exactly git's own", async () => {
    const world = await createWorld({ remote: "path", env: noRetro });
    const files = { "sum.txt": "right\n", ".gitattributes": "sum.txt merge=union\n" };
    world.agent.reply({ ...untilReviewed, code: { files }, review: [{}, {}] });
    await world.json("deliver ../ticket.md --until pr");
    await world.repo.push("main", { "sum.txt": "theirs\n" });
    expect((await world.json("deliver T1", 4)).waiting.kind).toBe("approval");
    expect(world.agent.calls("review")[1].prompt).toContain("+right\n theirs");
  });

  test("backwards stops the merge, which would bring back what was taken out", async () => {
    const world = await approved({ remote: "path" }, ({ repo }) => repo.push("main", { "leak.txt": "Oops\n" }));
    world.git(world.repo.bare, "update-ref", "refs/heads/main", "main~");
    const [{ code, next }] = (await world.json("deliver T1", 3)).problems;
    expect([code, await world.codes("ticket merge T1 --dry-run", 3)]).toEqual(["base_rewritten", ["base_rewritten"]]);

    const cwd = await world.worktree();
    world.git(cwd, .../rebase --onto \w+ \w+/.exec(next)[0].split(" "));
    await world.json("push --force-with-lease", 0, { cwd });
    await world.json("deliver T1", 3);
    world.agent.reply({ review: {} });
    await world.json("deliver T1", 4);
    await world.json("approvals approve 2");
    await world.json("deliver T1");
    expect(world.git(world.repo.bare, "ls-tree", "--name-only", "main")).toBe("check.sh\nsum.txt");
  });

  test("lets only one of two tickets merge when they pass apart and fail together, even in a race", async () => {
    const files = { ...sampleProject, "check.sh": "! ls left right\n" };
    const world = await createWorld({ remote: "github", files, env: { ...unattended, T3_MAX_ROUNDS: "1" } });
    for (const name of ["left", "right"]) {
      writeFiles(world.dir, { [`${name}.md`]: `Add ${name}` });
      world.agent.reply({ ...untilReviewed, code: { files: { [name]: "" } } });
      await world.json(`deliver ../${name}.md --until pr`);
    }
    // A slow merge gives the other ticket every chance to look at the base meanwhile.
    world.server.before(/^PUT/, () => new Promise((resolve) => setTimeout(resolve, 300)));
    const results = await Promise.all([world.run("deliver T1 --json"), world.run("deliver T2 --json")]);
    const outcomes = results.map(({ json }) => json.problems?.[0].code ?? json.state);
    expect(outcomes).toEqual(expect.arrayContaining(["checks_failed", "delivered"]));
    expect(mergeCalls(world)).toHaveLength(1);
  });
});

describe("CI", () => {
  async function withCi(decide, env) {
    const world = await createWorld({ remote: "github", env: { ...unattended, ...env } });
    world.hosted.autoCheck(decide);
    world.agent.reply(untilReviewed);
    return world;
  }

  test("that fails sends its log to the agent, and never merges", async () => {
    const world = await withCi(() => ({ state: "failed", log: "Expected 3, got 4" }), { T3_MAX_ROUNDS: "2" });
    world.agent.reply({ code: { files: { "sum.txt": "3\n" } }, review: {} });
    expect(await world.codes("deliver ../ticket.md", 3)).toEqual(["checks_failed"]);
    expect(world.agent.calls("code")[1].prompt).toContain("Expected 3, got 4");
    expect([mergeCalls(world), (await world.hosted.pulls()).length]).toEqual([[], 1]);
  });

  test("that is running is waited for, as long as --wait says", async () => {
    const world = await withCi(() => "pending");
    const { waiting, pull_requests } = await world.json("deliver ../ticket.md --wait 0", 4);
    expect([waiting.kind, world.normalise(waiting.message)]).toMatchInlineSnapshot(`
      [
        "checks",
        "http://forge/owner/app/pull/1: CI is still running (ci)",
      ]
    `);

    let looks = 0;
    world.server.before(
      /pulls\/1$/,
      () => ++looks === 2 && world.hosted.setCheck(pull_requests[0].head, "ci", "passed"),
    );
    expect(await world.json("deliver T1")).toMatchObject({ state: "delivered" });
  });

  test("that never reports is waited for and then asked about, and only the overlay can waive it", async () => {
    const world = await withCi(() => undefined);
    expect((await world.json("deliver ../ticket.md --wait 0", 4)).waiting.kind).toBe("checks");
    const later = { now: () => Date.now() + 181_000 };
    expect((await world.json("deliver T1", 4, later)).waiting).toMatchObject({ kind: "question", id: 1 });
    await world.json("questions answer 1 'Merge it anyway'");
    expect((await world.json("deliver T1", 4, later)).waiting).toMatchObject({ kind: "question", id: 2 });

    await world.useOverlay({ name: "shop", repos: [{ ...world.repo.config, ci: false }] });
    expect(await world.json("deliver T1")).toMatchObject({ state: "delivered" });
  });
});

describe("what people do on the forge", () => {
  test("closing, a draft and a request for changes each stop the merge until they are undone", async () => {
    const world = await approved();
    const pull = world.hosted.state.item(1);
    await world.hosted.closePull(1);
    expect(await world.codes("deliver T1", 3)).toEqual(["pull_request_not_open"]);
    Object.assign(pull, { state: "open", draft: true });
    await world.hosted.requestChanges(1);
    // The agent hears the request, and finds nothing to change.
    world.agent.reply({ code: {} });
    expect(await world.codes("deliver T1", 3)).toEqual(["draft", "changes_requested"]);
    expect(mergeCalls(world)).toEqual([]);

    pull.draft = false;
    await world.hosted.approve(1);
    await world.json("deliver T1", 4);
    await world.json("approvals approve 2");
    expect(await world.json("deliver T1")).toMatchObject({ pull_requests: [{ number: 1, state: "merged" }] });
  });

  test("closing while the agent works is not answered with another pull request, unless a person asks", async () => {
    const world = await approved();
    world.agent.reply({ code: { files: { "sum.txt": "better\n" } }, review: {} });
    await world.hosted.closePull(1);
    expect(await world.codes("deliver T1 --feedback Better", 3)).toEqual(["pull_request_not_open"]);
    expect(await world.codes("pr create T1", 3, { env: { CLAUDECODE: "1" } })).toEqual(["pull_request_not_open"]);
    await world.json("pr create T1");
    expect(await world.hosted.pulls()).toMatchObject([{ state: "closed" }, { state: "open" }]);
  });

  test("merging an earlier commit does not count for a later one", async () => {
    const world = await approved();
    await world.hosted.state.merge(world.hosted.state.item(1), "squash", "Merged on the forge");
    world.commit(await world.worktree(), { "later.txt": "Later\n" });
    expect(await world.codes("ticket merge T1", 3)).toEqual(["pull_request_not_open", "needs_clear"]);
    await world.json("followup sync");
    expect(await world.json("ticket show T1")).toMatchObject({ state: "in_review" });
  });

  test("merging is noticed, and leaves no approval lying about", async () => {
    const world = await approved();
    await world.hosted.state.merge(world.hosted.state.item(1), "squash", "Merged on the forge");
    expect(await world.json("deliver T1")).toMatchObject({ state: "delivered" });
    expect([mergeCalls(world), await approvalStates(world)]).toEqual([[], ["withdrawn"]]);
  });
});

test("lost replies to the push, the new pull request and the merge repeat nothing", async () => {
  const world = await createWorld({ remote: "github", env: unattended });
  for (const write of [/POST .*receive-pack$/, /POST .*pulls$/, /^PUT/]) world.server.fail(write, { drop: "after" });
  world.agent.reply(untilReviewed);
  expect(await world.json("deliver ../ticket.md")).toMatchObject({ state: "delivered" });
  expect([await world.hosted.pulls(), mergeCalls(world)]).toMatchObject([[{ state: "merged" }], { length: 1 }]);
});

test("interactive mode asks before the push and the merge, and each approval is for its commit alone", async () => {
  const world = await createWorld({ remote: "path", env: { ...unattended, T3_MODE: "interactive" } });
  world.agent.reply({ plan: {}, code: fix, review: [{}, {}] });
  await world.json("deliver ../ticket.md", 4);
  await world.json("approvals approve 1");
  world.commit(await world.worktree(), { "extra.txt": "Extra\n" });
  await world.json("deliver T1", 4);
  expect(world.git(world.repo.bare, "branch")).toBe("* main");
  await world.json("approvals approve 2");
  await world.json("deliver T1", 4);
  await world.json("approvals approve 3");
  await world.json("deliver T1");
  expect(await world.transcript("approvals list --all")).toMatchInlineSnapshot(`
    "$ t3 approvals list --all
    ID  TICKET  STATE      SUMMARY
    1   T1      withdrawn  Push app at <sha1> for a pull request
    2   T1      used       Push app at <sha2> for a pull request
    3   T1      used       Merge local://app/pull/1 at <sha2> into main"
  `);
});
