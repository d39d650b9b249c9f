import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { createWorld, fix } from "../support/world.js";
import { onBranch, secret } from "./stage.js";

test("it skips checks and hooks, opens one draft, and renews only its own note", async () => {
  const world = await onBranch({ remote: "github" });
  const refusal = "#!/bin/sh\nexit 1\n";
  writeFiles(world.repo.path, {
    "sum.txt": "broken\n",
    ".git/hooks/pre-commit": refusal,
    ".git/hooks/pre-push": refusal,
  });
  const { sha } = await world.json(["fast-push", "-m", "Start the sum", "--remaining", "Carry the one"]);
  const [pull] = world.hosted.state.pulls;
  expect([world.tip(), world.git("status", "--short")]).toEqual([sha, ""]);
  expect(pull).toMatchObject({ title: "Start the sum", draft: true, body: expect.stringContaining("Carry the one") });

  world.hosted.state.change(pull, { body: `A person's words.\n\n${pull.body}` });
  writeFiles(world.repo.path, { "new.txt": "new\n" });
  expect(await world.transcript(["fast-push", "--remaining", "Ask @reviewer for $& more"], "fast-push"))
    .toMatchInlineSnapshot(`
    "$ t3 fast-push --remaining 'Ask @reviewer for $& more'
    topic is at <sha1>, untested and unreviewed: http://forge/owner/app/pull/1
    $ t3 fast-push
    topic is at <sha1>, untested and unreviewed: http://forge/owner/app/pull/1"
  `);
  expect((await world.hosted.pulls()).map(({ body }) => body.replaceAll("\u2060", "·"))).toMatchInlineSnapshot(`
    [
      "A person's words.

    <!-- t3 fast-push -->

    **Work in progress.** This was pushed with \`t3 fast-push\`, without tests or a review.

    **Remaining**

    Ask @·reviewer for $& more

    <!-- /t3 fast-push -->",
    ]
  `);
});

test("a leak, or the default branch, is refused before anything is staged", async () => {
  const world = await onBranch({ env: { TEATREE_BANNED_BRANDS: "globex" } });
  expect(await world.codes("fast-push", 3)).toEqual(["nothing_to_push"]);
  writeFiles(world.repo.path, { "new.txt": secret });
  expect(await world.codes("fast-push --remaining globex", 3)).toEqual(["secret_found", "banned_term"]);
  world.git("switch", "main");
  expect(await world.codes("fast-push", 3)).toEqual(["not_permitted"]);
  expect([world.git("status", "--short"), world.tip()]).toEqual(["?? new.txt", ""]);
});

test("a secret that one commit adds and the next removes is refused by every way of pushing", async () => {
  const world = await onBranch();
  world.commit({ "config.txt": secret });
  world.commit({ "config.txt": "" });
  const codes = [
    await world.codes("push", 3),
    await world.codes("fast-push", 3),
    (await world.check()).map(({ code }) => code),
  ];
  expect([codes.flat(), world.tip()]).toEqual([["secret_found", "secret_found", "secret_found"], ""]);
});

test("an agent's change to CI waits for a person", async () => {
  const world = await onBranch();
  const asAgent = { env: { T3_ACTOR: "agent" } };
  writeFiles(world.repo.path, { ".github/workflows/ci.yml": "on: push\n" });
  const { sha, waiting } = await world.json("fast-push", 4, asAgent);
  expect(world.tip()).toBe("");
  await world.json(`approvals approve ${waiting.id}`);
  await world.json("fast-push", 0, asAgent);
  expect(world.tip()).toBe(sha);
});

test("a ticket's hand-off cannot merge until it is tested and reviewed, and a merge message is gated too", async () => {
  const world = await createWorld({ remote: "github", env: { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false" } });
  const [{ path: cwd }] = (await world.json("workspace ticket ../ticket.md")).worktrees;
  writeFiles(cwd, fix.files);
  await world.json("fast-push", 0, { cwd });
  await world.json("ticket merge T1", 3);

  world.agent.reply({ plan: {}, review: {} });
  await world.json("deliver T1 --until pr");
  const { pulls } = world.hosted.state;
  expect(pulls).toMatchObject([{ title: "Fix the sum", draft: false, body: expect.not.stringContaining("fast-push") }]);
  world.hosted.state.change(pulls[0], { body: secret });
  expect([await world.codes("deliver T1", 3), await world.repo.onBase("sum.txt")]).toEqual([
    ["secret_found"],
    "wrong\n",
  ]);
});
