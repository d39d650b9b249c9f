import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { createWorld, untilReviewed } from "../support/world.js";
import { addWeb, approvalStates, mergeCalls, noRetro, unattended } from "./stage.js";

test("two repositories link to each other, wait until both are green, and resume after a failure midway", async () => {
  const world = await createWorld({ remote: "github", env: noRetro });
  const web = await addWeb(world);
  web.hosted.autoCheck(() => "pending");
  const { pull_requests } = await world.json("deliver ../ticket.md --wait 0", 4);
  const [appHead, webHead] = pull_requests.map(({ head }) => head);
  const bodies = [...(await world.hosted.pulls()), ...(await web.hosted.pulls())].map(({ body }) => body);
  expect(world.normalise(bodies.join("\n---\n"))).toMatchInlineSnapshot(`
    "Corrected the sum.

    Checked with \`sh check.sh\`.

    These merge together, in this order:
    - this one
    - http://forge/owner/web/pull/1
    ---
    Corrected the sum.

    Checked with \`sh check.sh\`.

    These merge together, in this order:
    - http://forge/owner/app/pull/1
    - this one"
  `);
  expect([await approvalStates(world), mergeCalls(world)]).toEqual([[], []]);

  await web.hosted.setCheck(webHead, "ci", "passed");
  await world.json("deliver T1", 4);
  await world.json("approvals approve 1");
  world.server.fail(/^PUT .*web/, { status: 405, message: "At least 1 approving review is required" });
  expect(await world.transcript("ticket merge T1")).toMatchInlineSnapshot(`
    "$ t3 ticket merge T1
    T1 is in_review.
    http://forge/owner/app/pull/1 at <sha1> is merged.
    http://forge/owner/web/pull/1 at <sha2> is approved.
    ! refused: The forge would not merge http://forge/owner/web/pull/1: At least 1 approving review is required
    ! next: Put that right, then run t3 deliver T1
    ! refused: Merged so far: http://forge/owner/app/pull/1. Still to merge: http://forge/owner/web/pull/1.
    ! next: t3 deliver T1 goes on from there.
    [exit 3]"
  `);
  world.server.fail(/^PUT .*web/, { status: 500 });
  expect(await world.codes("ticket merge T1", 1)).toEqual(["forge_error", "partly_merged"]);

  expect(await world.json("ticket merge T1")).toMatchObject({ state: "delivered" });
  expect(mergeCalls(world)).toEqual([appHead, webHead, webHead, webHead]);
  expect([await web.onBase("sum.txt"), await approvalStates(world)]).toEqual(["shown\n", ["used"]]);
});

test("the second repository is judged on what is true after the first has merged", async () => {
  const world = await createWorld({ remote: "github", env: unattended });
  const web = await addWeb(world);
  world.server.before(/^PUT .*app/, () => web.hosted.markDraft(1));
  expect(await world.codes("deliver ../ticket.md", 3)).toEqual(["draft", "partly_merged"]);
  expect(mergeCalls(world)).toHaveLength(1);
});

test("a ticket that is being tested on the new base keeps its lane, until nobody attends to it", async () => {
  const world = await createWorld({ remote: "github", env: unattended });
  for (const name of ["left", "right"]) {
    writeFiles(world.dir, { [`${name}.md`]: `Add ${name}` });
    world.agent.reply({ ...untilReviewed, code: { files: { [name]: "" } } });
    await world.json(`deliver ../${name}.md --until pr`);
  }
  await world.repo.push("main", { "other.txt": "Other\n" });
  world.hosted.autoCheck(() => "pending");
  expect((await world.json("deliver T1 --wait 0", 4)).waiting.kind).toBe("checks");
  const waited = await world.json("deliver T2 --wait 0", 4);
  expect(waited.waiting).toMatchObject({ kind: "lane", message: "T1 is merging first" });

  world.hosted.autoCheck(() => "passed");
  expect(await world.json("deliver T2", 0, { now: () => Date.now() + 60_000 })).toMatchObject({ state: "delivered" });
});
