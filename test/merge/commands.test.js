import { describe, expect, test } from "vitest";
import { createWorld, untilReviewed, wholeDelivery } from "../support/world.js";
import { approvalStates, approved, BRANCH, cleared, mergeCalls, published, unattended, writes } from "./stage.js";

const asAgent = { env: { CLAUDECODE: "1" } };

describe("the two steps by hand", () => {
  test("clear, then merge", async () => {
    const world = await published();
    const lines = ["ticket merge T1", "ticket clear T1", "ticket merge T1 --dry-run", "ticket merge T1"];
    expect(await world.transcript(...lines, "approvals approve 1", "ticket merge T1", "ticket merge T1"))
      .toMatchInlineSnapshot(`
      "$ t3 ticket merge T1
      T1 is shipped.
      http://forge/owner/app/pull/1 at <sha1> is open.
      ! refused: Cannot merge http://forge/owner/app/pull/1: <sha1> has no CLEAR.
      ! next: t3 ticket clear T1
      [exit 3]
      $ t3 ticket clear T1
      ! ✓ Cleared to merge
      CLEAR for app at <sha1>
      t3 ticket merge T1 merges exactly that.
      $ t3 ticket merge T1 --dry-run
      T1 is in_review.
      http://forge/owner/app/pull/1 at <sha1> is review_requested.
      It would wait for your approval, because require_human_approval_to_merge is on.
      This was a dry run: nothing merged.
      $ t3 ticket merge T1
      T1 is in_review.
      http://forge/owner/app/pull/1 at <sha1> is review_requested.
      waiting (approval): Merge http://forge/owner/app/pull/1 at <sha1> into main
      next: t3 approvals show 1, then t3 approvals approve 1
      [exit 4]
      $ t3 approvals approve 1
      Approved: Merge http://forge/owner/app/pull/1 at <sha1> into main
      t3 deliver T1 goes on from here.
      $ t3 ticket merge T1
      ! ✓ Merged http://forge/owner/app/pull/1
      ! ✓ No retro: the retro setting is off
      ! ✓ Delivered, and the workspace is gone
      T1 is delivered.
      http://forge/owner/app/pull/1 at <sha1> is merged.
      $ t3 ticket merge T1
      T1 is delivered.
      http://forge/owner/app/pull/1 at <sha1> is merged."
    `);
    expect([mergeCalls(world), await world.hosted.branches()]).toEqual([[world.head], ["main"]]);
  });

  test("the merge lists every obstacle at once, and writes nothing", async () => {
    const world = await cleared();
    await world.json("approvals deny 1");
    const pushed = await world.repo.push(BRANCH, { "extra.txt": "Extra\n" });
    await world.repo.push("main", { "sum.txt": "theirs\n" });
    await world.hosted.setCheck(pushed, "ci", "failed");
    await world.hosted.setCheck(pushed, "lint", "pending");
    await world.hosted.markDraft(1);
    await world.hosted.requestChanges(1);
    const before = writes(world).length;
    expect(await world.transcript("ticket merge T1 --dry-run")).toMatchInlineSnapshot(`
      "$ t3 ticket merge T1 --dry-run
      T1 is in_review.
      http://forge/owner/app/pull/1 at <sha1> is review_requested.
      The base of app has moved, and would be merged in and checked first.
      This was a dry run: nothing merged.
      ! refused: Cannot merge http://forge/owner/app/pull/1: it is a draft.
      ! next: Mark it ready for review, then run t3 deliver T1
      ! refused: Cannot merge http://forge/owner/app/pull/1: <sha2> was reviewed, but the head is now <sha1>.
      ! next: t3 deliver T1
      ! refused: Cannot merge http://forge/owner/app/pull/1: CI failed (ci).
      ! next: t3 deliver T1
      ! refused: Cannot merge http://forge/owner/app/pull/1: CI is still running (lint).
      ! next: t3 deliver T1
      ! refused: Cannot merge http://forge/owner/app/pull/1: reviewer requested changes.
      ! next: t3 deliver T1 --feedback 'WHAT TO CHANGE'
      ! refused: Cannot merge http://forge/owner/app/pull/1: the forge is still working out whether it can merge.
      ! next: t3 deliver T1
      ! refused: Cannot merge http://forge/owner/app/pull/1: reviewer wrote "Reviewed.".
      ! next: t3 deliver T1 gives it to the agent, and t3 ticket clear T1 sets it aside.
      ! refused: You denied approval 1: Merge http://forge/owner/app/pull/1 at <sha2> into main.
      ! next: t3 deliver T1 --feedback TEXT sends it back; t3 ticket transition T1 recheck asks again; t3 ticket cancel T1 ends it.
      [exit 3]"
    `);
    expect(await world.codes("ticket merge T1", 3)).toHaveLength(8);
    expect(writes(world)).toHaveLength(before);
  });

  test("a name is not a review, and neither is an agent's word or another commit's SHA", async () => {
    const world = await published();
    const head = world.commit(await world.worktree(), { "extra.txt": "Extra\n" });
    await world.json("ticket transition T1 recheck");
    await world.json("ticket transition T1 test");
    await world.json("push", 0, { cwd: await world.worktree() });
    await world.json("followup sync");
    expect(await world.codes("ticket clear T1 --reviewer reviewer", 2)).toEqual(["bad_usage"]);
    expect(await world.codes(`ticket clear T1 --sha ${head.slice(0, 12)}`, 2)).toEqual(["bad_usage"]);
    expect(await world.codes(`ticket clear T1 --sha ${head}`, 3, asAgent)).toEqual(["not_permitted"]);
    expect(await world.codes(`ticket clear T1 --sha ${world.head}`, 3)).toEqual(["head_moved"]);
    await world.hosted.approve(1);
    expect(await world.codes("ticket clear T1", 3)).toEqual(["missing_evidence"]);
    expect(await world.codes("ticket merge T1", 3)).toEqual(["needs_review", "needs_clear"]);

    expect((await world.json(`ticket clear T1 --sha ${head}`)).cleared).toEqual([{ repo: "app", sha: head }]);
    const loosened = { env: { ...asAgent.env, ...unattended } };
    expect((await world.json("ticket merge T1", 4, loosened)).waiting.kind).toBe("approval");
  });

  test("a required check that has not reported is waited for, and a pull request that points elsewhere is refused", async () => {
    const world = await approved();
    await world.hosted.requireChecks("main", ["ci", "deploy"]);
    expect((await world.json("ticket merge T1", 4)).waiting.message).toContain("CI is still running (deploy)");
    await world.hosted.state.git("branch", "release", "main");
    await world.hosted.state.followBranches();
    world.hosted.state.item(1).base = "release";
    expect([await world.codes("deliver T1", 3), mergeCalls(world)]).toEqual([["wrong_base"], []]);
  });

  test("checks that the token may not read are not taken for none", async () => {
    const world = await approved({ overlay: { ci: false } });
    world.server.fail(/check-runs/, { status: 403, message: "Resource not accessible by personal access token" });
    await world.json("ticket merge T1", 1);
    expect(mergeCalls(world)).toEqual([]);
  });

  test("with a warm cache, GitHub is charged for at most 8 requests", async () => {
    const world = await approved();
    const before = world.server.requests.length;
    expect(await world.json("ticket merge T1")).toMatchObject({ state: "delivered" });
    const charged = world.server.requests
      .slice(before)
      .filter(({ path, status }) => path.startsWith("/api/") && status !== 304)
      .map(({ method, path }) => `${method} ${path}`);
    expect(charged).toMatchInlineSnapshot(`
      [
        "PUT /api/v3/repos/owner/app/pulls/1/merge",
        "GET /api/v3/repos/owner/app/pulls/1",
      ]
    `);
    expect(charged.length).toBeLessThanOrEqual(8);
  });
});

describe("a denial", () => {
  test("that comes while the gate is being read stops the merge", async () => {
    const world = await approved();
    let denied;
    world.server.before(/info\/refs/, () => (denied ??= world.json("approvals deny 1")));
    expect([await world.codes("deliver T1", 3), mergeCalls(world)]).toEqual([["approval_gone"], []]);
  });

  test("is never outlived: with approvals off and the base merged in, t3 asks again", async () => {
    const world = await cleared({ remote: "path" });
    await world.json("approvals deny 1");
    await world.json("config set require_human_approval_to_merge false");
    await world.repo.push("main", { "other.txt": "Other\n" });
    await world.json("pr sweep", 0, asAgent);
    await world.json("deliver T1", 4);
    expect((await world.json("approvals show 2")).detail).toContain("because you denied it as approval 1");
  });
});

test.each([
  ["the first that the repository allows", {}, ["merge", "rebase"], "merge"],
  ["the overlay's", { merge_method: "rebase" }, ["squash", "rebase"], "rebase"],
])("the merge method is %s", async (_, overlay, allowed, used) => {
  const world = await approved({ overlay });
  await world.hosted.allowMergeMethods(allowed);
  await world.json("ticket merge T1");
  expect(writes(world).find(({ method }) => method === "PUT").body).toMatchObject({
    sha: world.head,
    merge_method: used,
  });
});

test("a merge queue gets the SHA; queued is not merged, and an ejection needs a new approval", async () => {
  const world = await approved();
  await world.hosted.requireMergeQueue("main");
  const merge = "ticket merge T1 --wait 0";
  expect(await world.json(merge, 4)).toMatchObject({ state: "in_review", waiting: { kind: "merge_queue" } });
  await world.json(merge, 4);
  await world.hosted.ejectFromQueue(1);
  expect(await world.transcript(merge)).toMatchInlineSnapshot(`
    "$ t3 ticket merge T1 --wait 0
    T1 is in_review.
    http://forge/owner/app/pull/1 at <sha1> is open.
    ! refused: http://forge/owner/app/pull/1 left the merge queue without merging.
    ! next: The forge says why. t3 deliver T1 starts the merge over.
    [exit 3]"
  `);
  expect((await world.json(merge, 4)).waiting).toMatchObject({ kind: "approval", id: 2 });
  await world.json("approvals approve 2");
  await world.json(merge, 4);
  await world.hosted.processQueue();
  expect(await world.json(merge)).toMatchObject({ state: "delivered" });

  const enqueued = writes(world).flatMap(({ body }) => body?.variables?.sha ?? []);
  expect([enqueued, mergeCalls(world)]).toEqual([[world.head, world.head], []]);
  expect(await approvalStates(world)).toEqual(["withdrawn", "used"]);
});

test("an issue in a GitLab subgroup becomes a merge, and is not run again while it stays open", async () => {
  const world = await createWorld({ remote: "gitlab", env: { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false" } });
  const { url } = await world.hosted.createIssue({ title: "Fix the sum", body: "It is wrong." });
  world.agent.reply({ ...wholeDelivery, code: { ...untilReviewed.code, result: { summary: "Done.\n/merge" } } });
  expect(await world.transcript(`deliver ${url}`)).toMatchInlineSnapshot(`
    "$ t3 deliver http://forge/owner/team/app/-/issues/1
    ! · Runs of the command are paid by whatever account the command uses.
    ! ▸ T1: Fix the sum
    ! ✓ Branch t3/1-fix-the-sum in app
    ! ✓ Workspace ready in /home/workspace/shop/T1-fix-the-sum
    ! ✓ Planned: Correct the sum.
    ! ✓ Committed <sha1>: Fix the sum
    ! ✓ Checks passed
    ! ✓ Review approved
    ! ✓ Published http://forge/owner/team/app/-/merge_requests/1
    ! ✓ Cleared to merge
    ! ✓ Merged http://forge/owner/team/app/-/merge_requests/1
    ! ✓ Retro done, with 0 lessons
    ! ✓ Delivered, and the workspace is gone
    T1 is delivered. Agents have cost $0.00.
    http://forge/owner/team/app/-/merge_requests/1"
  `);
  const [pull] = await world.hosted.pulls();
  expect([mergeCalls(world), await world.repo.onBase("sum.txt")]).toEqual([[pull.head], "right\n"]);
  expect([await world.hosted.branches(), await world.hosted.issueIsOpen(1)]).toEqual([["main"], false]);

  world.hosted.state.issue(1).state = "open";
  const before = writes(world).length;
  expect(await world.json(`deliver ${url}`)).toMatchObject({ ticket: "T1", state: "delivered" });
  expect(writes(world)).toHaveLength(before);
});
