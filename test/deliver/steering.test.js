import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { processes } from "../../src/adapters/process/processes.js";
import { identify } from "../../src/adapters/process/identity.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld, fix, untilReviewed } from "../support/world.js";

const toPull = "deliver ../ticket.md --until pr";

async function awaitingApproval(options) {
  const world = await createWorld({ env: { T3_RETRO: "false" }, ...options });
  world.agent.reply(untilReviewed);
  await world.json("deliver ../ticket.md", 4);
  return world;
}

test("--until plan shows the plan, feedback revises it, and --until pr stops short of the merge", async () => {
  const world = await createWorld({ env: { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false" } });
  world.agent.reply({ ...untilReviewed, plan: [{}, { result: { plan: "Correct it, with a test." } }] });
  await world.json("deliver ../ticket.md --until plan");
  expect(await world.transcript("deliver T1 --until plan --feedback '- add a test'", "deliver T1 --until pr"))
    .toMatchInlineSnapshot(`
    "$ t3 deliver T1 --until plan --feedback '- add a test'
    ! · Feedback for the agent: - add a test
    ! · Runs of the command are paid by whatever account the command uses.
    ! ✓ Planned: Correct it, with a test.
    Correct it, with a test.

    T1 is planned. Agents have cost $0.00.
    next: t3 deliver T1 [--feedback TEXT]
    $ t3 deliver T1 --until pr
    ! · Runs of the command are paid by whatever account the command uses.
    ! ✓ Committed <sha1>: Fix the sum
    ! ✓ Checks passed
    ! ✓ Review approved
    ! ✓ Published local://app/pull/1
    T1 is shipped. Agents have cost $0.00.
    local://app/pull/1"
  `);
  expect(world.agent.calls("plan")[1].prompt).toMatch(/- add a test[^]*Correct the sum\./);
  expect(world.agent.calls("code")[0].prompt).toContain("Correct it, with a test.");
  expect(await world.repo.onBase("sum.txt")).toBe("wrong\n");
});

describe("a denial", () => {
  test("with feedback goes to the implementer and the next reviewer, in the same pull request", async () => {
    const world = await awaitingApproval();
    world.agent.reply({ code: { files: { "sum.txt": "RIGHT\n" } }, review: {} });
    await world.json("approvals deny 1 --feedback 'Use capitals'");
    expect(await world.json("deliver T1", 4)).toMatchObject({ waiting: { id: 2 }, pull_requests: [{ number: 1 }] });
    for (const { prompt } of world.agent.calls().slice(-2)) expect(prompt).toContain("Use capitals");
  });

  test("without feedback stands, even once approvals are turned off, until the user asks again", async () => {
    const world = await awaitingApproval();
    expect(await world.transcript("approvals deny 1", "deliver T1", "approvals approve 1")).toMatchInlineSnapshot(`
      "$ t3 approvals deny 1
      Denied: Merge local://app/pull/1 at <sha1> into main
      t3 deliver T1 --feedback TEXT sends it back, and t3 ticket cancel T1 ends it.
      $ t3 deliver T1
      T1 is in_review. Agents have cost $0.00.
      local://app/pull/1
      ! refused: You denied approval 1: Merge local://app/pull/1 at <sha1> into main.
      ! next: t3 deliver T1 --feedback TEXT sends it back; t3 ticket transition T1 recheck asks again; t3 ticket cancel T1 ends it.
      [exit 3]
      $ t3 approvals approve 1
      ! refused: Approval 1 is already denied.
      ! next: t3 ticket show T1
      [exit 3]"
    `);
    const env = { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false" };
    expect(await world.codes("deliver T1", 3, { env })).toEqual(["approval_denied"]);
    await world.json("ticket transition T1 recheck");
    expect((await world.json("deliver T1", 4)).waiting).toMatchObject({ kind: "approval", id: 2 });
  });

  test("takes back an approval that has not been used", async () => {
    const world = await awaitingApproval();
    await world.json("approvals approve 1");
    await world.json("approvals deny 1");
    expect(await world.codes("deliver T1", 3)).toEqual(["approval_denied"]);
  });
});

describe("an agent's question", () => {
  const question = { result: { question: "Round up or down?" } };

  test("parks the ticket until it is answered", async () => {
    const world = await createWorld();
    world.agent.reply({ plan: [question, {}] });
    await world.json("deliver ../ticket.md", 4);
    expect(await world.transcript("deliver T1", "status", "questions answer 1 Down", "questions answer 1 Up"))
      .toMatchInlineSnapshot(`
      "$ t3 deliver T1
      T1 is started. Agents have cost $0.00.
      waiting (question): Round up or down?
      next: t3 questions answer 1 TEXT
      [exit 4]
      $ t3 status
      Needs you
      T1  t3 questions answer 1  Round up or down?

      In flight
      T1  started  Fix the sum  waiting for question 1

      1 started
      $ t3 questions answer 1 Down
      Answered. t3 deliver T1 goes on from here.
      $ t3 questions answer 1 Up
      ! refused: Question 1 is already answered.
      ! next: t3 deliver T1 --feedback TEXT tells the agent more.
      [exit 3]"
    `);
    await world.json("deliver T1 --until plan");
    expect(world.agent.calls()[1].prompt).toContain("Asked: Round up or down?\nAnswer: Down");
  });

  test("is not skipped because the agent committed before asking", async () => {
    const world = await createWorld();
    const halfway = { ...question, shell: "echo half >sum.txt && git commit -qam Half" };
    world.agent.reply({ ...untilReviewed, code: [halfway, fix] });
    await world.json(toPull, 4);
    await world.json(toPull, 4);
    await world.json("questions answer 1 Down");
    await world.json(toPull);
    expect(world.git(world.repo.path, "show", "t3/fix-the-sum:sum.txt")).toBe("right");
  });

  test("lapses when the user takes over", async () => {
    const world = await createWorld();
    world.agent.reply({ ...untilReviewed, code: question });
    await world.json(toPull, 4);
    world.commit((await world.json("ticket takeover T1")).worktrees[0].path, fix.files);
    expect(await world.json(toPull)).toMatchObject({ state: "shipped" });
  });
});

describe("while an agent runs", () => {
  /** Runs a command while the implementer is at work, and expects that to have ended by the time it returns. */
  async function interruptWith(line, reply = { files: { "sum.txt": "half\n" } }) {
    const world = await createWorld();
    world.agent.reply({ plan: {}, code: { ...reply, hang: true } });
    const delivery = world.run("deliver ../ticket.md --json");
    const agent = identify(await world.agent.hanging());
    const worktree = await world.worktree();
    const shown = await world.transcript(line);
    expect(processes.isAlive(agent)).toBe(false);
    return { world, worktree, shown, delivery: await delivery };
  }

  test("pause stops it and keeps its edits, and only a person resumes", async () => {
    const { world, worktree, delivery } = await interruptWith("ticket pause T1");
    expect(delivery).toMatchObject({ code: 4, json: { waiting: { kind: "person" } } });
    expect(readFileSync(join(worktree, "sum.txt"), "utf8")).toBe("half\n");
    expect(await world.codes("deliver T1", 3, { env: { CLAUDECODE: "1" } })).toEqual(["ticket_on_hold"]);
    world.agent.reply({ code: fix, review: {} });
    expect(await world.json(toPull)).toMatchObject({ state: "shipped" });
  });

  test("takeover hands over the worktree, and the user's commit is checked and reviewed as it is", async () => {
    const { world, worktree, shown } = await interruptWith("ticket takeover T1");
    expect(shown).toMatchInlineSnapshot(`
      "$ t3 ticket takeover T1
      T1 is yours:
        cd /home/workspace/shop/T1-fix-the-sum/app
      Commit your work there, then run t3 deliver T1"
    `);
    const mine = world.commit(worktree, { "sum.txt": "mine\n" });
    world.agent.reply({ review: {} });
    expect(await world.json(toPull)).toMatchObject({ pull_requests: [{ head: mine }] });
  });

  test("cancel keeps a worktree that holds work", async () => {
    const { worktree, shown, delivery } = await interruptWith("ticket cancel T1");
    expect(shown).toMatchInlineSnapshot(`
      "$ t3 ticket cancel T1
      ! ✓ Cancelled
      Kept /home/workspace/shop/T1-fix-the-sum/app, which has uncommitted changes (sum.txt)
      T1 is cancelled. t3 ticket transition T1 unignore brings it back."
    `);
    expect(delivery).toMatchObject({ code: 3, json: { problems: [{ code: "ticket_cancelled" }] } });
    expect(existsSync(worktree)).toBe(true);
  });

  test("cancel removes one that holds none, and the ticket can be brought back", async () => {
    const { world, worktree } = await interruptWith("ticket cancel T1", {});
    expect([existsSync(worktree), world.git(world.repo.path, "branch")]).toEqual([false, "* main"]);
    await world.json("ticket transition T1 unignore");
    world.agent.reply({ code: fix, review: {} });
    expect(await world.json(toPull)).toMatchObject({ state: "shipped" });
  });
});

test("cancelling closes the pull request, and a delivery that was waiting for CI does not claim success", async () => {
  const world = await createWorld({ remote: "github" });
  world.hosted.autoCheck(() => "pending");
  world.agent.reply(untilReviewed);
  await world.json(toPull);
  const delivery = world.codes("deliver T1", 3);
  await vi.waitUntil(async () => (await world.json("ticket show T1")).waiting, { timeout: 30_000 });
  await world.json("ticket cancel T1");
  expect(await delivery).toEqual(["ticket_cancelled"]);
  expect(await world.hosted.pulls()).toMatchObject([{ state: "closed" }]);
});

test("the user's own commits stay under the agent's, and uncommitted work is never checked or lost", async () => {
  const world = await awaitingApproval();
  const worktree = await world.worktree();
  const mine = world.commit(worktree, { "mine.txt": "Mine\n" });
  writeFiles(worktree, { "mine.txt": "Mine, unfinished\n" });
  expect(await world.codes("deliver T1", 3)).toEqual(["head_moved"]);
  expect(await world.codes("deliver T1", 3)).toEqual(["uncommitted_changes"]);

  world.agent.reply({ code: { files: { "more.txt": "More\n" } }, review: {} });
  await world.json("deliver T1 --feedback 'Finish what I began'", 4);
  expect(world.git(worktree, "rev-parse", "HEAD^")).toBe(mine);
  expect(world.git(worktree, "show", "HEAD:mine.txt")).toBe("Mine, unfinished");
});
