import { expect, test } from "vitest";
import { approvalStates, approved, noRetro } from "./stage.js";

const merge = "ticket merge T1 --wait 0";
const isDequeue = ({ path, body }) => /cancel_merge/.test(path) || /dequeuePullRequest/.test(body?.query);

async function queued(remote = "github") {
  const world = await approved({ remote, env: noRetro });
  await world.hosted.requireMergeQueue("main");
  expect((await world.json(merge, 4)).waiting.kind).toBe("merge_queue");
  return world;
}

async function afterTheQueueRuns({ hosted }) {
  await hosted.processQueue();
  return (await hosted.pulls())[0].state;
}

test.each([
  ["github", "approvals deny 1", "open"],
  ["gitlab", "approvals deny 1", "open"],
  ["github", "approvals deny 1 --feedback Wait", "open"],
  ["github", "ticket transition T1 pr:withdraw_approval", "open"],
  ["github", "ticket transition T1 recheck", "open"],
  ["github", "ticket cancel T1", "closed"],
])("on %s, t3 %s takes the pull request out of the queue", async (remote, line, state) => {
  const world = await queued(remote);
  await world.json(line);
  expect([world.hosted.state.mergeQueue.length, await afterTheQueueRuns(world)]).toEqual([0, state]);
});

test("a pause leaves the queue, and the same approval joins it again, as often as it takes", async () => {
  const world = await queued();
  for (const _ of [1, 2]) {
    await world.json("ticket pause T1");
    expect(await afterTheQueueRuns(world)).toBe("open");
    expect((await world.json("deliver T1 --wait 0", 4)).waiting.kind).toBe("merge_queue");
  }
  expect([await afterTheQueueRuns(world), await approvalStates(world)]).toEqual(["merged", ["approved"]]);
});

test("a denial stands though the forge is down, says what is left, and the next step finishes it", async () => {
  const world = await queued();
  world.server.fail(isDequeue, { status: 502 });
  expect(await world.codes("approvals deny 1", 1)).toEqual(["forge_unreachable", "still_queued"]);
  expect([await approvalStates(world), world.hosted.state.mergeQueue.length]).toEqual([["denied"], 1]);

  expect(await world.codes("deliver T1 --wait 0", 3)).toEqual(["approval_gone"]);
  expect(await afterTheQueueRuns(world)).toBe("open");
});

test("a denial that comes too late says that the pull request has merged", async () => {
  const world = await queued();
  await world.hosted.processQueue();
  expect(await world.codes("approvals deny 1", 3)).toEqual(["already_merged"]);
  expect(await world.json("deliver T1")).toMatchObject({ state: "delivered" });
});
