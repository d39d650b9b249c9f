import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { breakage, createWorld, fix, untilReviewed } from "../support/world.js";

async function byHand(options) {
  const world = await createWorld(options);
  await world.json("ticket add ../ticket.md");
  const transition = (move) => `ticket transition T1 ${move}`;
  return {
    ...world,
    /** Makes the moves, and gives the last one's output. */
    async move(...moves) {
      let output;
      for (const move of moves) output = await world.json(transition(move));
      return output;
    },
    async refusal(move, code = 3) {
      const [problem] = (await world.json(transition(move), code)).problems;
      return world.normalise(`${problem.code}: ${problem.message}`);
    },
    commitWork: async (files = fix.files) => world.commit(await world.worktree(), files),
    mergeWithGit: () => world.git(world.repo.path, "merge", "--quiet", "t3/fix-the-sum"),
  };
}

test("a person takes a ticket all the way, and each move wants its evidence", async () => {
  const { move, refusal, commitWork, mergeWithGit, ...world } = await byHand();
  expect(await refusal("ship")).toBe("invalid_transition: Cannot ship this ticket: it is not_started.");
  await move("scope", "start", "start");
  expect(await refusal("plan", 2)).toBe("bad_usage: The plan is missing.");
  await move("plan --note 'Correct it'");
  expect(await refusal("code")).toBe("missing_evidence: T1 cannot become coded: its branch has no new commit.");
  writeFiles(await world.worktree(), breakage.files);
  expect(await refusal("code")).toMatch(/^uncommitted_changes/);
  await commitWork({});
  await move("code");
  expect(await refusal("test")).toMatch(/^checks_failed.*Something is broken/s);
  await move("rework");
  await commitWork();
  await move("code-direct", "test");

  await commitWork({ "more.txt": "More\n" });
  expect(await refusal("review")).toMatch(/^missing_evidence.* has no passing check run\.$/);
  await move("recheck", "test", "review --note Fine", "ship", "ship", "request_review");
  expect(await refusal("mark_merged")).toMatch(/^missing_evidence.*nothing of it has merged/);
  mergeWithGit();
  expect(await move("mark_merged", "retrospect --note 'Add first'", "mark_delivered")).toMatchObject({
    state: "delivered",
    pull_requests: [{ state: "merged" }],
  });
  expect(world.git(world.repo.path, "branch")).toBe("* main");
});

test("a commit that was not checked and reviewed is never pushed by hand", async () => {
  const { move, refusal, commitWork, ...world } = await byHand({ remote: "path" });
  await move("scope", "start");
  await commitWork();
  await move("reconcile_reviewed");
  await commitWork(breakage.files);
  expect(await refusal("ship")).toMatch(/^missing_evidence.*has no passing check run/);
  expect(world.git(world.repo.bare, "branch")).toBe("* main");
});

test("request_review asks the merge gate", async () => {
  const { move, refusal, commitWork, ...world } = await byHand({ remote: "github" });
  world.hosted.autoCheck(() => "failed");
  await move("scope", "start");
  await commitWork();
  await move("reconcile_reviewed", "ship");
  expect(await refusal("request_review")).toMatch(/^checks_failed/);
});

test("work that was done elsewhere is reconciled, and can be followed up or reopened", async () => {
  const { move, refusal, commitWork, mergeWithGit, ...world } = await byHand();
  expect(await refusal("reconcile_reviewed")).toMatch(/^missing_evidence.*no new commit/);
  expect(await refusal("reconcile_merged")).toMatch(/^missing_evidence.*nothing of it has merged/);
  await commitWork();
  await move("reconcile_reviewed");
  mergeWithGit();
  await move("reconcile_merged");

  expect(await refusal("reopen_for_followup")).toMatch(/^missing_evidence.*no new commit/);
  await commitWork({ "more.txt": "More\n" });
  expect(await move("reopen_for_followup")).toMatchObject({ state: "reviewed" });
  const unattended = { env: { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false", T3_RETRO: "false" } };
  await world.json("deliver T1", 0, unattended);

  await move("reopen --note 'Add a third'");
  world.agent.reply({ code: { files: { "third.txt": "Third\n" } }, review: {} });
  await world.json("deliver T1", 0, unattended);
  expect(world.git(world.repo.path, "ls-files", "*.txt").split("\n")).toEqual(["more.txt", "sum.txt", "third.txt"]);
});

test("the moves that need no evidence", async () => {
  const { move, ...world } = await byHand();
  expect(await move("ignore")).toMatchObject({ state: "ignored" });
  expect(await move("unignore", "mark_review_no_action", "mark_reviewed_externally")).toMatchObject({
    state: "review_posted",
  });
  expect(await world.transcript("ticket transition T1 reveiw", "ticket transition T1 scope")).toMatchInlineSnapshot(`
    "$ t3 ticket transition T1 reveiw
    ! error: There is no move reveiw.
    ! next: Did you mean review? From review_posted, the moves are: mark_review_no_action, mark_reviewed_externally.
    [exit 2]
    $ t3 ticket transition T1 scope
    ! refused: Cannot scope this ticket: it is review_posted.
    ! next: From review_posted, the moves are: mark_review_no_action, mark_reviewed_externally.
    [exit 3]"
  `);
});

describe("the parts of a ticket", () => {
  test("a pull request moves only as the forge and the approvals bear out", async () => {
    const { move, refusal, ...world } = await byHand({ remote: "github" });
    const stateAfter = async (...moves) => (await move(...moves)).pull_requests[0].state;
    expect(await refusal("pr:reopen", 2)).toBe("no_pull_request: T1 has no pull request.");
    world.agent.reply(untilReviewed);
    await world.json("deliver T1 --until pr");
    expect(await refusal("pr:request_review")).toMatch(/^missing_evidence.*has not been cleared/);
    await world.json("deliver T1", 4);
    expect(await refusal("pr:approve")).toMatch(/^missing_evidence.*has not been approved/);
    await world.json("approvals approve 1");
    expect(await stateAfter("pr:approve")).toBe("approved");
    expect(await refusal("pr:enqueue")).toMatch(/^missing_evidence.*merge queue/);
    expect(await refusal("pr:eject")).toMatch(/^invalid_transition/);
    expect(await stateAfter("pr:withdraw_approval", "pr:request_review")).toBe("review_requested");
    expect((await world.json("deliver T1", 4)).waiting).toMatchObject({ kind: "approval", id: 2 });

    const pull = world.hosted.state.item(1);
    expect(await refusal("pr:mark_closed")).toMatch(/the forge shows it as open/);
    pull.state = "closed";
    expect(await stateAfter("pr:mark_closed")).toBe("closed");
    expect(await refusal("pr:reopen")).toMatch(/the forge shows it as closed/);
    pull.state = "open";
    expect(await stateAfter("pr:reopen --repo app")).toBe("open");
    expect(await refusal("pr:mark_merged")).toMatch(/the forge shows it as open/);
    await world.hosted.state.merge(pull, "squash", "Merged on the forge");
    expect(await stateAfter("pr:mark_merged")).toBe("merged");
  });

  test("a task is woken, cancelled and reopened", async () => {
    const { refusal, ...world } = await byHand();
    expect(await refusal("task:wake", 2)).toBe("no_task: T1 has no task yet.");
    world.agent.reply({ plan: { result: { question: "Which sum?" } } });
    await world.json("deliver T1", 4);
    const moves = ["wake", "wake", "cancel", "reopen"].map((move) => `ticket transition T1 task:${move}`);
    expect(await world.transcript(...moves)).toMatchInlineSnapshot(`
      "$ t3 ticket transition T1 task:wake
      ! · The plan task is pending
      T1 is started.
      $ t3 ticket transition T1 task:wake
      ! refused: Cannot wake this task: it is pending.
      ! next: From pending, the moves are: claim, cancel.
      [exit 3]
      $ t3 ticket transition T1 task:cancel
      ! · The plan task is cancelled
      T1 is started.
      $ t3 ticket transition T1 task:reopen
      ! · The plan task is pending
      T1 is started."
    `);
  });
});
