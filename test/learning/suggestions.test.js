import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { readFeed } from "../../src/adapters/feeds/feeds.js";
import { createLearner } from "./setup.js";

const report = (more) => ({ result: { summary: "Read it all.", ...more } });
const ideas = (...titles) => report({ tickets: titles.map((title) => ({ title, body: "Do it." })) });

test("a job that does not ask still files its issues only as posts are allowed", async () => {
  const world = await createLearner({ remote: "github" });
  const jobs = { ideas: { prompt: "Find\nideas.", ask: false } };
  await world.useOverlay({ name: "shop", repos: [world.repo.config], jobs });
  world.agent.reply({ job: ideas("Wanted", "Unwanted") });
  expect((await world.run("jobs run ideas")).stdout).toBe("T1 is done. Nothing waits for you.\n");
  const work = () => world.json("loop tick --loop jobs --work");
  await work();
  expect(world.hosted.state.issues).toEqual([]);

  for (const { id } of await world.approvals()) {
    const isUnwanted = JSON.stringify(await world.json(`approvals show ${id}`)).includes("Unwanted");
    await world.json(`approvals ${isUnwanted ? "deny" : "approve"} ${id}`);
  }
  await work();
  expect(world.hosted.state.issues).toMatchObject([{ title: "Wanted" }]);
  expect([await world.json("tasks list"), await world.approvals()]).toEqual([[], []]);
  expect((await world.json("jobs list")).find(({ name }) => name === "ideas")).toMatchObject({
    every_days: null,
    due: false,
    about: "Find ideas.",
  });
});

test("a suggestion leaves an issue alone if it, or the one that it would go into, has been closed since", async () => {
  const world = await createLearner({ remote: "github" });
  const { hosted } = world;
  for (const title of ["Host", "Narrow", "Shipped"]) await hosted.createIssue({ title, body: `Idea of ${title}.` });
  const { waiting } = await world.json("jobs run ticket_sweep", 4);
  expect(await world.json("jobs run ticket_sweep", 4)).toMatchObject({ ticket: "T1", waiting });
  expect((await world.json("jobs list")).find(({ name }) => name === "ticket_sweep").ticket).toBe("T1");

  await world.json(`questions answer ${waiting.id} One`);
  const issues = [
    { issue: 2, into: 1, reason: "One change." },
    { issue: 3, close: true, reason: "Shipped." },
  ];
  world.agent.reply({ job: report({ issues }) });
  expect((await world.run("jobs run ticket_sweep")).stdout).toBe(
    "T1 is done. t3 approvals show 1 shows what it suggests.\n",
  );
  for (const number of [1, 3]) await hosted.closeIssue(number);
  expect(await world.codes("approvals approve 1", 3)).toEqual(["issue_closed"]);
  expect((await world.run("approvals approve 2")).screen).toContain("issues/3 is closed already");
  expect(hosted.state.issues).toMatchObject([
    { comments: [] },
    { state: "open", comments: [] },
    { state: "closed", comments: [] },
  ]);
});

test("a job with an unknown skill starts no agent, and one that finds nothing suggests nothing", async () => {
  const world = await createLearner();
  const jobs = { typo: { skill: "no-such-skill" }, habits: { prompt: "Find habits.", suggests: "lessons" } };
  await world.useOverlay({ name: "shop", repos: [world.repo.config], jobs });
  expect(await world.codes("jobs run typo", 2)).toEqual(["unknown_skill"]);
  world.agent.reply({ job: report() });
  expect(await world.json("jobs run habits")).toMatchObject({ approvals: [], waiting: null });
  expect(await world.memories()).toEqual([]);

  await world.json("config set contribute true");
  expect(await world.codes("contribute", 2)).toEqual(["no_repository"]);
});

test("a feed's item needs no link, and a feed that fails is named without its key", async () => {
  const items = "<item><title>One</title><guid>tag:one</guid></item><item><title>Two</title></item>";
  const server = createServer(({ url }, reply) => {
    if (url.startsWith("/down")) reply.writeHead(503).end();
    else if (url.startsWith("/empty")) reply.writeHead(204).end();
    else reply.end(url === "/rss" ? `<rss><channel>${items}</channel></rss>` : Buffer.alloc(11 * 2 ** 20));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  const read = (path) => readFeed(origin + path, new AbortController().signal);

  expect((await read("/rss")).map(({ link }) => link)).toEqual(["tag:one", ""]);
  for (const [path, why] of [
    ["/down", "it answered 503"],
    ["/empty", "it is neither RSS nor Atom"],
    ["/huge", "it is over 10 MiB"],
  ])
    await expect(read(`${path}?key=dummy`)).rejects.toThrow(`Cannot read the feed ${origin}${path}: ${why}.`);
});

test("a sweep of more issues than it can read takes the oldest, and says so", async () => {
  const world = await createLearner({ remote: "github" });
  const jobs = { sweep: { prompt: "Sweep.", reads: "issues", suggests: "issues" } };
  await world.useOverlay({ name: "shop", repos: [world.repo.config], jobs });
  for (let issue = 1; issue <= 201; issue++) await world.hosted.createIssue({ title: "Idea" });
  world.agent.reply({ job: report() });
  expect((await world.run("jobs run sweep")).screen).toContain("Only the oldest 200 of 201 issues were read");
  const { prompt } = world.agent.calls("job")[0];
  expect([prompt.includes("## Issue 1:"), prompt.includes("## Issue 201:")]).toEqual([true, false]);
});
