import { cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { dispatch } from "../../src/core/signals.js";
import { recordPull } from "../../src/store/pull-requests.js";
import { openSqlite } from "../../src/store/sqlite.js";
import { addTicket } from "../../src/store/tickets.js";
import { writeFiles } from "../support/scratch.js";
import { fix, untilReviewed } from "../support/world.js";
import { createWorkerWorld, DAY, HOUR, unattended } from "./setup.js";

const mine = { title: "Fix the sum", body: "It is wrong.", assignees: ["owner"] };
const pickingUp = { ...unattended, T3_PICK_UP_ASSIGNED: "true" };

const tick = async (world, loop, code) => (await world.json(`loops tick --loop ${loop}`, code)).loops[0];

test("dispatch gives one chore or notice for each thing, however often it is signalled", () => {
  const pull = { kind: "review_requested", overlay: "shop", url: "pull", title: "Theirs", head: "a" };
  const signals = [
    { kind: "issue_assigned", overlay: "shop", url: "issue", day: "1" },
    { ...pull, wanted: true },
    { ...pull, wanted: true, head: "b" },
    { ...pull, wanted: false },
    { kind: "pull_changed", ticket: 1, fingerprint: "a" },
    { kind: "pull_changed", ticket: 2, fingerprint: "a" },
    { kind: "ticket_unqueued", ticket: 1, state: "merged", since: 0 },
    { kind: "ticket_stale", ticket: 1, days: 4, activity: "paused" },
    { kind: "workspace_finished", ticket: 1, day: "1" },
    { kind: "housekeeping_due", day: "1" },
    { kind: "backup_due", day: "1" },
  ];
  const { chores, notices } = dispatch([...signals, ...signals]);
  expect(chores.map(({ chore }) => chore.kind).join(" ")).toBe(
    "admit review_pull review_pull sync sync requeue tidy housekeep backup",
  );
  expect(notices).toEqual(["Review requested: pull Theirs", "T1 has not moved for 4 days: paused"]);
});

describe("assigned issues", () => {
  test("are taken only where that is turned on, and once, though ticks race and the issue stays open", async () => {
    const world = await createWorkerWorld({ remote: "github", env: unattended });
    const { hosted } = world;
    world.agent.reply(untilReviewed);
    const { number } = await hosted.createIssue(mine);
    await hosted.createIssue({ ...mine, assignees: ["reviewer"] });
    await tick(world, "assigned_issues");
    expect(world.server.requests).toEqual([]);

    await world.json("config set pick_up_assigned true --overlay shop");
    const racing = await Promise.all([1, 2].map(() => world.spawn("loop tick --work").done));
    expect(racing.map(({ code }) => code)).toEqual([0, 0]);
    hosted.state.change(hosted.state.issue(number), { state: "open" });
    world.skip(40 * DAY);
    for (const _ of [1, 2]) await world.work();
    expect([await world.states(), await hosted.pulls()]).toMatchObject([["delivered"], [{ state: "merged" }]]);
  });

  test("that cannot be admitted are reported, and tried again the next day", async () => {
    const world = await createWorkerWorld({ remote: "github", env: pickingUp });
    await world.hosted.createIssue({ ...mine, body: "Blocked by #2" });
    await world.hosted.createIssue({ title: "Other" });
    await world.json("loop tick --work", 0, { env: { T3_AGENT: "command:no-such-agent" } });
    await world.work();
    expect([await world.states(), await world.issueCodes()]).toEqual([[], ["task_failed"]]);
    world.skip(DAY);
    await world.work();
    expect([await world.states(), await world.issueCodes()]).toEqual([["not_started"], []]);
  });

  test("that close before their turn are dropped without complaint", async () => {
    const world = await createWorkerWorld({ remote: "github", env: pickingUp });
    await world.hosted.createIssue(mine);
    expect(await tick(world, "assigned_issues")).toMatchObject({ signals: 1, queued: 1 });
    await world.hosted.closeIssue(1);
    await world.work();
    expect([await world.states(), await world.issueCodes()]).toEqual([[], []]);
  });

  test("that close while they wait are neither started nor given a pull request", async () => {
    const world = await createWorkerWorld({ remote: "github", env: pickingUp });
    const { hosted, agent } = world;
    await hosted.createIssue(mine);
    await hosted.createIssue({ ...mine, body: "Blocked by #1" });
    agent.reply({ ...untilReviewed, plan: [{ result: { question: "Up or down?" } }, {}] });
    await world.work();
    for (const number of [1, 2]) await hosted.closeIssue(number);
    await world.json("questions answer 1 Up");
    world.skip(HOUR);
    await world.work();
    expect([await world.states(), await hosted.pulls()]).toEqual([["ignored", "ignored"], []]);
  });
});

describe("my pull requests", () => {
  test("go back to the agent for red CI and for a conflict, even while they wait for approval", async () => {
    const world = await createWorkerWorld({ remote: "github" });
    const edit = (text) => ({ files: { "sum.txt": text } });
    world.agent.reply({ plan: {}, code: [fix, edit("righter\n"), edit("both\n")], review: [{}, {}, {}] });
    const { pull_requests } = await world.json("deliver ../ticket.md", 4);
    await world.hosted.setCheck(pull_requests[0].head, "ci", "failed", "The nightly run is red.");
    await world.work();
    await world.repo.push("main", { "sum.txt": "theirs\n" });
    await world.work();
    const prompts = world.agent.calls("code").map(({ prompt }) => prompt);
    expect(prompts.slice(1)).toEqual(["nightly run", "conflict"].map((words) => expect.stringContaining(words)));
    expect((await world.taskOf()).parked_for.kind).toBe("approval");
  });

  test("that somebody else merges are tidied up", async () => {
    const world = await createWorkerWorld({ remote: "github", env: unattended });
    world.agent.reply(untilReviewed);
    const { pull_requests } = await world.json("deliver ../ticket.md --until pr");
    await world.work();
    expect(await world.states()).toEqual(["shipped"]);
    const { server, hosted } = world;
    await fetch(`${server.url}/api/v3/repos/${hosted.repo}/pulls/1/merge`, {
      method: "PUT",
      headers: { authorization: `Bearer ${server.token}`, "content-type": "application/json" },
      body: JSON.stringify({ sha: pull_requests[0].head, merge_method: "squash" }),
    });
    await world.work();
    expect(await world.states()).toEqual(["delivered"]);
  });
});

test("a request for my review is pointed out inertly, and drafted only if I ask for that", async () => {
  const world = await createWorkerWorld({ remote: "github" });
  const { hosted, repo } = world;
  await world.gitAsync(repo.path, "push", "--quiet", hosted.pushUrl, "main:refs/heads/theirs");
  await repo.push("theirs", { "new.txt": "new\n" });
  await hosted.createPull({ branch: "theirs", title: "\u001b[2J\u202e\r\n$(id)" });
  await hosted.requestReview(1, ["owner"]);
  const { statusline } = await world.work();
  expect(statusline.split("\n")[1]).toMatch(/^needs you: Review requested: \S+pull\/1 \$\(id\)$/);

  world.agent.reply({ review: {} });
  await world.json("config set review_requested_prs true");
  for (const _ of [1, 2]) await world.work();
  expect(await world.states()).toEqual(["review_posted"]);
  expect(world.server.requests.filter(({ body }) => body)).toEqual([]);
});

describe("a failure", () => {
  test("of one overlay or repository costs only its own signals, and clears itself", async () => {
    const world = await createWorkerWorld({ remote: "github", env: pickingUp });
    const api = await world.addRepo("api");
    await world.useOverlay({ name: "shop", repos: [world.repo.config, api.config] });
    const broken = await world.useOverlay({ name: "broken", repos: [(await world.addRepo("web")).config] });
    rmSync(broken);
    await api.hosted.createIssue(mine);
    world.server.fail(/app\/issues$/, { status: 401, times: 3 });

    const { loops, problems } = await world.json("loop tick", 1);
    expect(loops.find(({ loop }) => loop === "assigned_issues")).toMatchObject({ ok: false, queued: 1 });
    expect(loops.find(({ loop }) => loop === "store_backup")).toMatchObject({ ok: true, queued: 1 });
    expect(new Set(problems.map(({ message }) => message.split(":")[0]))).toEqual(new Set(["broken", "shop/app"]));
    expect((await world.json("health", 1)).health).toBe("red");
    await world.json("overlay remove broken");
    await world.json("loop tick", 1);
    expect((await world.json("health")).health).toBe("yellow");
    await world.json("loop tick", 1);
    expect((await world.json("health", 1)).health).toBe("red");
    await world.json("loop tick");
    expect(await world.issueCodes()).toEqual(["no_worker"]);
  });

  test("for a rate limit pauses polling until the reset, and is never taken for a lack of access", async () => {
    const world = await createWorkerWorld({ remote: "github", env: pickingUp });
    const reset = Math.ceil((Date.now() + HOUR) / 1000);
    const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(reset) };
    world.server.fail(/^GET/, { status: 403, message: "API rate limit exceeded", headers });
    for (const _ of [1, 2, 3]) await world.work(1);
    expect(world.server.requests).toHaveLength(1);
    const { health, issues } = await world.json("health");
    expect([health, new Set(issues.map(({ code }) => code))]).toEqual(["yellow", new Set(["forge_rate_limited"])]);
  });

  test("at the quota's reserve parks the worker's step without a retry, and not the user's command", async () => {
    const world = await createWorkerWorld({ remote: "github", env: unattended });
    world.agent.reply(untilReviewed);
    const resetsAt = Math.ceil((Date.now() + HOUR) / 1000) * 1000;
    world.server.setQuota({ limit: 1000, remaining: 201, resetsAt });
    await world.queue();
    await world.work(1);
    const parked = { attempts: 0, parked_for: { kind: "limit" }, wake_at: new Date(resetsAt).toISOString() };
    expect(await world.taskOf()).toMatchObject(parked);
    expect(await world.json("deliver T1")).toMatchObject({ state: "delivered" });
  });
});

describe("locally", () => {
  test("a merged ticket with no task gets its last steps, and a stale one is pointed out", async () => {
    const world = await createWorkerWorld({ env: { T3_RETRO: "false" } });
    world.agent.reply(untilReviewed);
    await world.json("deliver ../ticket.md", 4);
    world.skip(4 * DAY);
    expect((await world.work()).statusline).toContain("T1 has not moved for 4 days: waiting for approval 1");
    world.git(world.repo.path, "merge", "--quiet", (await world.rows("tickets"))[0].branch);
    await world.json("ticket transition T1 reconcile_merged");
    expect(await tick(world, "task_queue")).toMatchObject({ queued: 1 });
    await world.work();
    expect(await world.states()).toEqual(["delivered"]);
    expect((await world.work()).statusline).toContain("needs you: nothing");
  });

  test("cleanup keeps work, the ledger and what was spent, and prunes the rest", async () => {
    const world = await createWorkerWorld();
    world.agent.reply({ plan: [{}, {}] });
    for (const _ of [1, 2]) await world.queue({ until: "plan" });
    await world.work();
    const path = await world.worktree();
    writeFiles(path, { "notes.md": "mine" });
    await world.json("ticket cancel T1");
    const ticketsIn = async (table) => new Set((await world.rows(table)).flatMap(({ ticket_id }) => ticket_id ?? []));

    world.skip(31 * DAY);
    await world.work();
    expect(existsSync(join(path, "notes.md"))).toBe(true);
    expect(await Promise.all(["tasks", "runs", "events"].map(ticketsIn))).toEqual(
      [[2], [1, 2], [1, 2]].map((ids) => new Set(ids)),
    );
    const kept = (await world.rows("runs")).find(({ ticket_id }) => ticket_id === 2);
    expect(await world.rows("transcripts")).toMatchObject([{ run_id: kept.id }]);
    rmSync(join(path, "notes.md"));
    world.skip(DAY);
    await world.work();
    expect(existsSync(path)).toBe(false);
  });

  test("the store is copied once a day, and a week of copies kept", async () => {
    const world = await createWorkerWorld();
    for (let day = 0; day < 9; day++) {
      world.skip(DAY);
      await world.json("loops tick --loop store_backup --work");
    }
    expect(await tick(world, "store_backup")).toMatchObject({ signals: 1, queued: 0 });
    const copies = readdirSync(world.storeFile("backups"));
    expect(copies).toHaveLength(7);
    const copy = openSqlite(world.storeFile(`backups/${copies[6]}`), 0);
    expect(copy.prepare("select name from overlays").all([])).toEqual([{ name: "shop" }]);
    copy.close();
  });
});

test("50 repositories and 50 pull requests cost no quota after the first poll", async () => {
  const world = await createWorkerWorld({ remote: "github", overlay: false, env: { T3_PICK_UP_ASSIGNED: "true" } });
  const { server, repo, context } = world;
  world.git(repo.path, "switch", "--quiet", "--create", "change");
  const head = world.commit(repo.path, fix.files);
  world.git(repo.path, "switch", "--quiet", "main");

  async function addRepo(name) {
    const hosted = await server.createRepo(name, { from: repo.path });
    const { number, url } = await hosted.createPull({ branch: "change", author: "owner" });
    await hosted.setCheck(head, "ci", "passed");
    hosted.state.pull(number).mergeable = true;
    const path = join(world.dir, name);
    cpSync(join(repo.path, ".git"), join(path, ".git"), { recursive: true });
    await world.gitAsync(path, "remote", "set-url", "origin", hosted.cloneUrl);
    await context.store.write(async (tx) => {
      const text = { body: "", author: "owner", fromStranger: false, comments: [] };
      const { id } = await addTicket(tx, {
        key: url,
        overlay: "shop",
        repo: name,
        issue: null,
        source: url,
        title: name,
        text,
      });
      await tx.db.updateTable("tickets").set({ state: "in_review" }).where("id", "=", id).execute();
      await recordPull(tx, id, name, { number, url, head, state: "open" });
    });
    return { name, path, forge: { kind: "github", url: server.url, repo: hosted.repo } };
  }
  const repos = await Promise.all(Array.from({ length: 50 }, (_, index) => addRepo(`repo-${index}`)));
  await world.useOverlay({ name: "shop", repos });

  const { loops } = await world.json("loop tick");
  expect(loops.find(({ loop }) => loop === "my_prs")).toMatchObject({ signals: 50, queued: 50 });
  server.requests.length = 0;
  expect((await world.json("loop tick")).loops.filter(({ queued }) => queued > 0)).toEqual([]);
  expect(server.requests.length).toBeGreaterThan(200);
  expect(server.requests.filter(({ status }) => status !== 304).map(({ url }) => url)).toEqual([]);
});
