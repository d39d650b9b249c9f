import { expect, test } from "vitest";
import { approved, mergeCalls } from "../merge/stage.js";
import { afterTheGrace, createWorld, untilReviewed, wholeDelivery } from "../support/world.js";

const unattended = { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false" };
const immediate = { T3_ON_BEHALF_POST_MODE: "immediate" };

/**
 * Kills t3 as a write reaches the forge, which then takes its time: it carries the write out only when the rerun has
 * read the same thing three times. Gives the requests for that write.
 */
async function killInFlight(world, line, write) {
  const { requests, before } = world.server;
  const doomed = world.spawn(line);
  const writes = [];
  before(write, async (request) => {
    if (writes.push(request) > 1) return;
    doomed.kill("SIGKILL");
    const start = requests.length;
    await new Promise((resolve) =>
      before(/^GET .*\/api\//, ({ url }) => {
        if (requests.slice(start).filter((earlier) => earlier.url === url).length > 2) resolve();
      }),
    );
  });
  expect((await doomed.done).code).toBe("SIGKILL");
  return writes;
}

test.each([
  ["github", /^POST .*pulls$/],
  ["github", /^PUT .*merge$/],
  ["gitlab", /^POST .*merge_requests$/],
  ["gitlab", /^PUT .*merge$/],
])("on %s, a rerun waits for %s, which the killed process left in flight", async (remote, write) => {
  const world = await createWorld({ remote, env: unattended });
  world.agent.reply(wholeDelivery);
  const writes = await killInFlight(world, "deliver ../ticket.md", write);

  expect(await world.json("deliver T1")).toMatchObject({ state: "delivered" });
  expect([writes.length, (await world.hosted.pulls()).length]).toEqual([1, 1]);
});

test("a pull request that t3 never heard back about, and that somebody has closed, is not opened again", async () => {
  const world = await createWorld({ remote: "github", env: unattended });
  world.agent.reply(untilReviewed);
  const doomed = world.spawn("deliver ../ticket.md");
  world.server.before(/^POST .*pulls$/, () => doomed.kill("SIGKILL"));
  await doomed.done;
  await expect.poll(() => world.hosted.pulls()).toHaveLength(1);
  await world.hosted.closePull(1);

  expect(await world.codes("deliver T1", 3, afterTheGrace)).toEqual(["pull_request_not_open"]);
  expect(await world.hosted.pulls()).toHaveLength(1);
});

async function withIssue() {
  const world = await createWorld({ remote: "github", env: immediate });
  const { number, url } = await world.hosted.createIssue({ title: "The sum is wrong" });
  const texts = () => world.hosted.state.issue(number).comments.map(({ body }) => body);
  return { world, line: `post ${url} --body Hello`, texts };
}

const comment = /^POST .*comments$/;

test("a post that is in flight is not sent again", async () => {
  const { world, line, texts } = await withIssue();
  const writes = await killInFlight(world, line, comment);

  expect((await world.json(line)).claim.state).toBe("verified");
  expect([writes.length, texts()]).toEqual([1, ["Hello"]]);
});

test.each([
  ["was turned down is sent again at once", { status: 422 }, {}],
  ["got no answer is sent again once its time is up", { drop: "before" }, afterTheGrace],
])("a post that %s", async (_, fault, timing) => {
  const { world, line, texts } = await withIssue();
  world.server.fail(comment, fault);
  await world.json(line, 1);
  const start = world.server.requests.length;

  await world.json(line, 0, timing);
  const sinceThen = world.server.requests.slice(start).filter(({ path }) => path.endsWith("comments"));
  // One read comes with the issue, and one is the look for the post.
  expect([sinceThen.findIndex(({ method }) => method === "POST"), texts()]).toEqual([2, ["Hello"]]);
});

test("a gateway's own timeout is no answer", async () => {
  const { world, line } = await withIssue();
  world.server.fail(comment, { status: 524, body: "<html>A timeout occurred</html>" });
  expect(await world.codes(line, 1)).toEqual(["forge_unreachable"]);
});

test("a merge that moved the base and then failed is not asked for again", async () => {
  const world = await approved();
  const { state } = world.hosted;
  world.server.fail(/^PUT .*merge$/, { status: 500 });
  await world.json("deliver T1", 1);
  const commit = await state.commitFor(state.pull(1), "squash", "Fix the sum");
  await state.git("update-ref", "refs/heads/main", commit);
  await state.followBranches();

  expect(await world.json("deliver T1")).toMatchObject({ state: "delivered" });
  expect([mergeCalls(world).length, state.tips.get("main")]).toEqual([1, commit]);
});
