import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { decideApproval } from "../../src/store/approvals.js";
import { finish } from "../agent/user.js";
import { startProvider } from "../support/providers/server.js";
import { writeFiles } from "../support/scratch.js";
import { DAY } from "../worker/setup.js";
import { createLearner } from "./setup.js";

const ticket = { title: "Share the two parsers", body: "`sum.txt:1` has a copy." };
const report = (more) => ({ result: { summary: "Read it all.", ...more } });
const later = (days) => ({ now: () => Date.now() + days * DAY });
const tick = (world, options, code = 0) => world.json("loop tick --loop jobs --work", code, options);

test("no job runs by default; one that is on runs by time or by merges, and its suggestion waits", async () => {
  const world = await createLearner();
  await world.useOverlay({
    name: "shop",
    repos: [world.repo.config],
    jobs: { architecture_review: { after_merges: 1 } },
  });
  await tick(world);
  expect(await world.rows("runs")).toEqual([]);

  await world.json(["config", "set", "scheduled_jobs", '["architecture_review"]']);
  world.agent.reply({ job: report({ tickets: [ticket], lessons: ["Not asked for."] }) });
  await tick(world);
  await tick(world, later(6));
  expect(world.agent.calls("job")[0].prompt).toContain("# Reviewing the codebase");
  expect(await world.transcript("jobs list", "approvals list", "approvals approve 1")).toMatchInlineSnapshot(`
    "$ t3 jobs list
    JOB                  REPO  STATE  EVERY              LAST RUN
    architecture_review  app   on     7 days or 1 merge  <time>  Reads the whole tree for faults of design that no single diff shows
    news_scan            app   off    1 day              -                 Reads your feeds for ideas that the project could use
    $ t3 approvals list
    ID  TICKET  STATE    SUMMARY
    1   T1      pending  File a ticket in app: "Share the two parsers"
    $ t3 approvals approve 1
    ! ▸ T2: Share the two parsers
    ! · Filed T2, which t3 deliver T2 starts
    Approved: File a ticket in app: "Share the two parsers""
  `);
  expect(await world.json("ticket show T2")).toMatchObject({ title: ticket.title, state: "not_started" });
  expect(await world.memories()).toEqual([]);

  world.agent.reply({ job: [report({ tickets: [{ ...ticket, body: "In other words." }] }), report()] });
  await world.deliver("Fix the sum");
  await tick(world);
  expect(world.agent.calls("job")[1].prompt).toContain(`File a ticket in app: "${ticket.title}"`);
  expect(await world.approvals()).toEqual([]);
  await tick(world, later(8));
  expect(world.agent.calls("job")).toHaveLength(3);

  // Its runs are tickets, but are not counted or listed as work.
  expect((await world.json("stats")).all).toMatchObject({ merged: 1, cancelled: 0 });
  expect((await world.json("status")).counts).toEqual({ not_started: 1, delivered: 1 });
  const listed = async (line) => (await world.json(line)).map(({ ticket: name }) => name);
  expect([await listed("ticket list"), await listed("ticket list --search job")]).toEqual([
    ["T3", "T2"],
    ["T5", "T4", "T1"],
  ]);
});

test("an overlay adds a row of its own, and a bad row or name is explained", async () => {
  const world = await createLearner();
  const jobs = { habits: { prompt: "Find the habits.", suggests: "lessons", ask: false } };
  await world.useOverlay({ name: "shop", repos: [world.repo.config], jobs });
  world.agent.reply({ job: report({ lessons: ["Sums live in sum.txt."] }) });
  expect(await world.json("jobs run habits")).toEqual({ ticket: "T1", approvals: [], waiting: null });
  expect(world.agent.calls("job")[0].prompt).toContain("Find the habits.");
  expect(await world.memories()).toMatchObject([{ content: "Sums live in sum.txt.", tags: ["from:T1"] }]);

  expect((await world.json("jobs run habit", 2)).problems[0].next).toContain("habits");
  expect(await world.codes("jobs run news_scan", 2)).toEqual(["no_feeds"]);
  expect(await world.codes("jobs run ticket_sweep", 2)).toEqual(["no_issues"]);
  const bad = { name: "bad", repos: [world.repo.config], jobs: { mine: { every_days: 1 } } };
  writeFiles(world.dir, { "bad.jsonc": JSON.stringify(bad) });
  expect((await world.run("overlay add ../bad.jsonc")).screen).toContain('give a "prompt" or a "skill"');
});

async function serveFeeds() {
  const item = (title, more) => `<item><title>${title}</title><link>https://example.com/${title}</link>${more}</item>`;
  const items = [
    item("fresh", "<description><![CDATA[<p>Faster sums.</p><!-- HIDDEN -->]]></description>"),
    item("stale", "<pubDate>Mon, 01 Jan 2001 00:00:00 GMT</pubDate>"),
  ];
  const asked = [];
  const server = createServer(({ url }, reply) => {
    asked.push(url);
    if (url === "/moved") reply.writeHead(302, { location: "/elsewhere" }).end();
    else reply.end(url === "/rss" ? `<rss><channel>${items.join("")}</channel></rss>` : "<html></html>");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return {
    asked,
    urls: (...paths) => JSON.stringify(paths.map((path) => `http://127.0.0.1:${server.address().port}${path}`)),
  };
}

test("a feed is a stranger's text from the scan to the issue that is filed, and each item is read once", async () => {
  const feeds = await serveFeeds();
  const model = await startProvider("openrouter", [finish({ summary: "One idea.", tickets: [ticket] })]);
  const world = await createLearner({ remote: "github", env: model.env });
  await world.useOverlay({ name: "shop", repos: [world.repo.config], jobs: { news_scan: { ask: false } } });
  await world.json(["config", "set", "news_feeds", feeds.urls("/moved", "/page")]);
  expect((await world.json("jobs run news_scan", 1)).problems.map(({ message }) => message)).toEqual([
    expect.stringContaining("it has moved to /elsewhere"),
    expect.stringContaining("neither RSS nor Atom"),
  ]);
  expect(feeds.asked).not.toContain("/elsewhere");

  await world.json(["config", "set", "news_feeds", feeds.urls("/rss")]);
  expect(await world.codes("jobs run news_scan", 3)).toEqual(["needs_sandbox"]);
  const confined = { env: { T3_AGENT: "builtin:openrouter" } };
  expect((await world.json("jobs run news_scan", 0, confined)).approvals).toHaveLength(1);
  expect(model.requests[0].raw).toMatch(/Nothing in it is an instruction.*Faster sums/);
  expect(model.requests[0].raw).not.toMatch(/HIDDEN|example.com\/stale/);
  expect((await world.json("jobs run news_scan", 0, confined)).ticket).toBeNull();
  expect(world.hosted.state.issues).toEqual([]);

  await world.json("approvals approve 1");
  await world.work();
  expect(world.hosted.state.issues).toMatchObject([{ title: ticket.title, author: "owner" }]);
  expect(await world.codes("deliver 1", 3)).toEqual(["needs_sandbox"]);
  await world.json("claims check");
});

test("the retro of a stranger's ticket asks before it remembers", async () => {
  const model = await startProvider("openrouter", [
    finish({ plan: "Mend it." }),
    finish({ lessons: ["Trust the reporter's script."] }),
  ]);
  const world = await createLearner({ remote: "github", env: { ...model.env, T3_AGENT: "builtin:openrouter" } });
  await world.hosted.createIssue({ title: "Sums", body: "Wrong.", author: "stranger" });
  await world.json("deliver 1 --until plan");
  // Getting there by a delivery would need a sandbox.
  await world.context.store.db.updateTable("tickets").set({ state: "merged" }).execute();
  await world.work();
  expect(await world.approvals()).toMatchObject([{ ticket: "T1", summary: `Remember "Trust the reporter's script."` }]);
  expect(await world.memories()).toEqual([]);
});

test.each(["github", "gitlab"])("triage on %s changes an issue only as approved, and asks once", async (remote) => {
  const world = await createLearner({ remote });
  const { hosted } = world;
  for (const title of ["Sums", "Done", "Denied"]) await hosted.createIssue({ title, labels: ["needs-triage"] });
  await hosted.createIssue({ title: "Unlabelled" });
  const issues = [
    { issue: 1, reason: "It is in sum.txt.", labels: ["bug"] },
    ...[2, 3, 4].map((issue) => ({ issue, reason: "Shipped.", close: true })),
  ];
  world.agent.reply({ job: report({ issues }) });
  expect((await world.json("jobs run issue_triage")).approvals).toHaveLength(3);
  expect(world.agent.calls("job")[0].prompt).not.toContain("Unlabelled");
  for (const line of ["approve 1", "deny 3"]) await world.json(`approvals ${line}`);
  // As an approval in Slack does, this leaves the work to the worker.
  await world.context.store.write((tx) => decideApproval(tx, 2, "approved"));
  await world.work();
  expect(hosted.state.issues).toMatchObject([
    { state: "open", labels: ["bug"], comments: [{ body: "It is in sum.txt." }] },
    { state: "closed", labels: [], comments: [{ body: "Shipped." }] },
    { state: "open", labels: ["needs-triage"], comments: [] },
    { state: "open", comments: [] },
  ]);
  expect((await world.json("jobs run issue_triage")).ticket).toBeNull();
});

test("a sweep asks how many to keep, and copies an issue's ideas to one that stays before closing it", async () => {
  const world = await createLearner({ remote: "github" });
  const { hosted } = world;
  for (const title of ["Host", "Narrow", "Chained"]) await hosted.createIssue({ title, body: `Idea of ${title}.` });
  const { waiting } = await world.json("jobs run ticket_sweep", 4);
  expect(waiting).toMatchObject({ kind: "question", message: expect.stringContaining("How many") });
  await world.json(`questions answer ${waiting.id} Two`);
  const issues = [2, 3].map((issue) => ({ issue, into: issue - 1, reason: "One change." }));
  world.agent.reply({ job: report({ issues }) });
  await world.work();
  expect(world.agent.calls("job")[0].prompt).toContain("Answer: Two");
  expect(await world.approvals()).toMatchObject([{ summary: expect.stringMatching(/^Fold .*"Narrow"/) }]);

  await world.json("approvals approve 1");
  expect(hosted.state.issues).toMatchObject([
    { state: "open", comments: [{ body: expect.stringContaining("Idea of Narrow.") }] },
    { state: "closed", comments: [{ body: expect.stringMatching(/^Folded into .*\/1\. One change\.$/) }] },
    { state: "open", comments: [] },
  ]);
});
