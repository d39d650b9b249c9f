import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { breakage, createWorld, fix, sampleProject, untilReviewed } from "../support/world.js";

const toPull = "deliver ../ticket.md --until pr";

test("with no checks it asks, and takes only a command for an answer", async () => {
  const world = await createWorld({ overlay: false });
  world.agent.reply({ ...untilReviewed, code: { files: { "check.sh": "true\n" } } });
  expect(await world.json(toPull, 4)).toMatchObject({ state: "coded", waiting: { kind: "question", id: 1 } });
  await world.json("questions answer 1 skip");
  expect(await world.json(toPull, 4)).toMatchObject({ state: "coded", waiting: { kind: "question", id: 2 } });

  await world.json("questions answer 2 'sh check.sh'");
  expect(await world.json(toPull, 4)).toMatchObject({ state: "reviewed", waiting: { kind: "approval", id: 1 } });
  expect((await world.json("approvals show 1")).detail).toContain("checks or agents obey: check.sh");
});

test("--check stays with the ticket, and a new one is run even after the review", async () => {
  const world = await createWorld({ overlay: false, env: { T3_MAX_ROUNDS: "1" } });
  world.agent.reply(untilReviewed);
  await world.json("deliver ../ticket.md --until plan --check 'grep right sum.txt'");
  await world.json("deliver T1", 4);
  expect(await world.codes("deliver T1 --check 'grep wrong sum.txt'", 3)).toEqual(["checks_failed"]);
  expect(await world.json("approvals list")).toEqual([]);
});

test("a flaky check asks, and spends no round", async () => {
  const flaky = 'if [ -e "$HOME/failed" ]; then rm "$HOME/failed"; else echo Timed out | tee "$HOME/failed"; false; fi';
  const world = await createWorld({ files: { "check.sh": flaky } });
  world.agent.reply(untilReviewed);
  await world.json(toPull, 4);
  expect(await world.transcript("questions list")).toMatchInlineSnapshot(`
    "$ t3 questions list
    Question 1 about T1 is pending
    In app, sh check.sh failed and then passed on the same commit. Answer "accept" to count the pass, "retry" to run it again, or tell the agent what to do.

    Timed out
    Exit code 1."
  `);
  await world.json("questions answer 1 retry");
  expect((await world.json(toPull, 4)).waiting).toMatchObject({ kind: "question", id: 2 });
  await world.json("questions answer 2 accept");
  expect(await world.json(toPull)).toMatchObject({ state: "shipped" });
});

describe("a check that fails on the base too", () => {
  async function askedAboutRedBase() {
    const world = await createWorld({ files: { ...sampleProject, "old.txt": "broken\n" } });
    world.agent.reply(untilReviewed);
    expect((await world.json(toPull, 4)).waiting.message).toContain("fails with this change, and on main without it");
    return world;
  }

  test("passes on a retry once the base is fixed", async () => {
    const world = await askedAboutRedBase();
    world.commit(world.repo.path, { "old.txt": "mended\n" });
    await world.json("questions answer 1 retry");
    expect(await world.json(toPull)).toMatchObject({ state: "shipped" });
  });

  test("goes to the agent if the user says so, and is then not asked about again", async () => {
    const world = await askedAboutRedBase();
    world.agent.reply({ code: [{ files: { "old.txt": "less broken\n" } }, { files: { "old.txt": "mended\n" } }] });
    await world.json("questions answer 1 'Mend old.txt too'");
    expect(await world.json(toPull)).toMatchObject({ state: "shipped" });
    expect(world.agent.calls("code")[1].prompt).toContain("Mend old.txt too");
  });
});

test("what a check writes is never committed", async () => {
  const checks = ["echo report >report.log; echo more >>kept.md; sh check.sh"];
  const world = await createWorld({ overlay: { checks }, files: { ...sampleProject, "kept.md": "As it is\n" } });
  world.agent.reply({ ...untilReviewed, code: [breakage, fix] });
  const { pull_requests } = await world.json(toPull);
  expect(world.git(world.repo.path, "diff", "--name-only", "main", pull_requests[0].head)).toBe("sum.txt");
});

test("git hooks are obeyed", async () => {
  const world = await createWorld({ remote: "path" });
  writeFiles(world.repo.path, {
    ".git/hooks/pre-commit": "#!/bin/sh\n! git diff --cached | grep '^+TODO'\n",
    ".git/hooks/commit-msg": '#!/bin/sh\nprintf "\\nChange-Id: 1\\n" >>"$1"\n',
    ".git/hooks/pre-push": "#!/bin/sh\ntest -e changes.md || { echo Add changes.md; exit 1; }\n",
  });
  const code = [{ files: { "sum.txt": "TODO\n" } }, fix, { files: { "changes.md": "Fixed.\n" } }];
  world.agent.reply({ plan: {}, code, review: [{}, {}] });

  expect(await world.transcript(toPull)).toMatchInlineSnapshot(`
    "$ t3 deliver ../ticket.md --until pr
    ! · Runs of the command are paid by whatever account the command uses.
    ! ▸ T1: Fix the sum
    ! ✓ Branch t3/fix-the-sum in app
    ! ✓ Workspace ready in /home/workspace/shop/T1-fix-the-sum
    ! ✓ Planned: Correct the sum.
    ! · The work could not be committed: In app, the pre-commit hook failed: +TODO Exit code 1.
    ! ✓ Committed <sha1>: Fix the sum
    ! ✓ Checks passed
    ! ✓ Review approved
    ! ↻ A git hook refused; back to the agent for round 3 of 4
    ! ✓ Committed <sha2>: Corrected the sum.
    ! ✓ Checks passed
    ! ✓ Review approved
    ! ✓ Published local://app/pull/1
    T1 is shipped. Agents have cost $0.00.
    local://app/pull/1"
  `);
  expect(world.agent.calls("code")[2].prompt).toContain("Add changes.md");
  expect(world.git(world.repo.bare, "log", "--format=%b", "main..t3/fix-the-sum").match(/Change-Id/g)).toHaveLength(2);
});

test("a change to CI is not pushed until a person approves it, and is asked about once", async () => {
  const world = await createWorld({ remote: "path" });
  world.agent.reply({ ...untilReviewed, code: { files: { ".github/workflows/ci.yml": "on: push\n" } } });
  await world.json(toPull, 4);
  expect(world.git(world.repo.bare, "branch")).toBe("* main");
  expect(await world.transcript("approvals show 1")).toMatchInlineSnapshot(`
    "$ t3 approvals show 1
    app at <sha1>
     .github/workflows/ci.yml | 1 +
     1 file changed, 1 insertion(+)

    diff --git a/.github/workflows/ci.yml b/.github/workflows/ci.yml
    new file mode 100644
    index 0000000..b83836e
    --- /dev/null
    +++ b/.github/workflows/ci.yml
    @@ -0,0 +1 @@
    +on: push

    Approval 1 for T1 is pending: Fix the sum
    Push app at <sha1> for a pull request

    This needs your approval because it changes what CI, git hooks, checks or agents obey: .github/workflows/ci.yml.

    Fix the sum

    Corrected the sum.

    Checked with \`sh check.sh\`."
  `);

  await world.json("approvals approve 1");
  await world.json(toPull);
  world.agent.reply({ code: fix, review: {} });
  expect(await world.json(`${toPull} --feedback 'Fix the sum too'`)).toMatchObject({ state: "shipped" });
});

test("the spend cap holds across runs, until a person raises it", async () => {
  const world = await createWorld();
  world.agent.reply({ plan: { result: { plan: "Think hard.", cost_usd: 21 } } });
  await world.json(toPull, 4);
  expect(await world.transcript(toPull, "status")).toMatchInlineSnapshot(`
    "$ t3 deliver ../ticket.md --until pr
    ! · Runs of the command are paid by whatever account the command uses.
    T1 is planned. Agents have cost $21.00.
    waiting (limit): T1 has spent $21.00 of its $20.00 cap, and needs more
    next: t3 config set max_ticket_usd 42
    [exit 4]
    $ t3 status
    Needs you
    T1  t3 ticket show T1  T1 has spent $21.00 of its $20.00 cap, and needs more

    1 planned"
  `);

  world.agent.reply({ code: fix, review: {} });
  await world.json("config set max_ticket_usd 42");
  expect(await world.json(toPull)).toMatchObject({ state: "shipped", cost_usd: 21 });
});
