import { describe, expect, test } from "vitest";
import { decideAllowance, effectiveTokens, startOfCycle, startOfDay } from "../../src/core/budget.js";
import { retryDelay } from "../../src/core/retries.js";
import { namedBlockers } from "../../src/workflows/deliver/blockers.js";
import { fix, untilReviewed } from "../support/world.js";
import { createWorkerWorld, DAY, held, HOUR, MINUTE, patience, planCosting, SECOND, unattended } from "./setup.js";

const crash = { shell: "exit 1" };

test("an agent that changes nothing gets its few rounds in all, however often the worker starts", async () => {
  const world = await createWorkerWorld({ env: { T3_MAX_ROUNDS: "3" } });
  world.agent.reply({ plan: {}, code: [{}, { hang: true }, {}, {}] });
  await world.queue();
  const worker = await world.startWorker();
  await world.agent.hanging();
  worker.kill();
  await worker.done;
  await world.work();
  const { id, state, error } = await world.taskOf();
  expect([state, error]).toEqual(["failed", expect.stringContaining("has had its 3 coding rounds")]);

  await world.json(`tasks retry ${id}`);
  await world.work();
  expect(await world.issueCodes()).toEqual(["task_failed"]);
  await world.json(`tasks cancel ${id}`);
  expect(await world.issueCodes()).toEqual([]);
});

test("a bot that answers every push trips the breaker, which only a person resets", async () => {
  const world = await createWorkerWorld({ remote: "github", env: { T3_MAX_ROUNDS: "2" } });
  const { hosted } = world;
  const edit = (text) => ({ files: { "sum.txt": text } });
  world.agent.reply({ plan: {}, code: [edit("one"), edit("two"), edit("three")], review: [{}, {}, {}] });
  const nag = async () => {
    await hosted.commentOnPull(1, "Please rework this once more.", "reviewer");
    await world.work();
  };
  await world.queue();
  await world.work();
  for (let comments = 0; comments < 3; comments++) await nag();
  expect(await world.taskOf()).toMatchObject({ state: "failed", error: expect.stringContaining("max_rounds") });
  expect(world.agent.calls("code")).toHaveLength(2);

  const asAgent = { env: { T3_ACTOR: "agent" } };
  expect(await world.codes("deliver T1 --feedback Again", 3, asAgent)).toEqual(["not_permitted"]);
  await world.run("deliver T1 --feedback Again --until pr");
  expect(world.agent.calls("code")).toHaveLength(3);
});

describe("a step that fails", () => {
  test("is tried again after a growing pause, a few times in all, and then left for a person", async () => {
    const world = await createWorkerWorld();
    world.agent.reply({ plan: [crash, crash, crash, {}] });
    await world.queue({ until: "plan" });
    await world.work();
    expect(await world.taskOf()).toMatchObject({ state: "parked", attempts: 1, parked_for: { kind: "retry" } });
    expect((await world.json("recover")).stranded).toMatchObject([{ kind: "interrupted" }]);
    for (const pause of [5 * SECOND, 15 * SECOND, DAY]) {
      world.skip(pause);
      await world.work();
    }
    const { id, state } = await world.taskOf();
    expect([state, world.agent.calls().length]).toEqual(["failed", 3]);
    expect(await world.json("recover")).toEqual({ stranded: [] });
    expect((await world.run(`tasks show ${id}`)).stdout).toContain(`t3 tasks retry ${id}`);

    expect(await world.json(`tasks retry ${id}`)).toMatchObject({ state: "pending", attempts: 0 });
    await world.work();
    expect([await world.states(), await world.issueCodes()]).toEqual([["planned"], []]);
    expect(await world.codes(`tasks retry ${id}`, 3)).toEqual(["nothing_to_retry"]);
    expect(await world.codes("tasks show 999", 2)).toEqual(["unknown_task"]);
  });

  test("because its agent fell silent is stopped and counted, while one that talks goes on", async () => {
    const world = await createWorkerWorld({ env: { T3_AGENT_STALL_SECONDS: "1" } });
    const talks = { shell: "for n in 1 2 3 4 5 6 7 8; do echo $n; sleep 0.2; done" };
    world.agent.reply({ plan: [{ hang: true }, talks] });
    for (const _ of [1, 2]) await world.queue({ until: "plan" });
    await world.work();
    expect((await world.states()).sort()).toEqual(["planned", "started"]);
    const [task] = await world.json("tasks list");
    expect(task).toMatchObject({ attempts: 1, parked_for: { message: expect.stringContaining("no sign of life") } });
  });

  test("in an outage is found by recover, which hands it to the running worker", async () => {
    const world = await createWorkerWorld({ remote: "github", env: unattended });
    world.agent.reply(untilReviewed);
    world.server.fail(/GET .*pulls$/, { drop: "before", times: 3 });
    expect(await world.codes("deliver ../ticket.md", 1)).toEqual(["forge_unreachable"]);
    const worker = await world.startWorker();
    const { stranded } = await world.json("recover --apply");
    expect(stranded).toMatchObject([{ outcome: "fixed", remedy: expect.stringContaining("t3 tasks retry") }]);
    await expect.poll(() => worker.output.stdout, patience).toContain("T1 Delivered");
  });

  test.each([
    ["agent_failed", [5 * SECOND, 15 * SECOND, undefined, undefined]],
    ["forge_unreachable", [5 * SECOND, 15 * SECOND, 45 * SECOND, 15 * MINUTE]],
    ["checks_failed", [undefined, undefined, undefined, undefined]],
  ])("with %s waits as the table says", (code, delays) => {
    expect([1, 2, 3, 50].map((failures) => retryDelay(code, failures, 3))).toEqual(delays);
  });
});

test("a task that is cancelled loses its agent, and can be brought back", async () => {
  const world = await createWorkerWorld();
  world.agent.reply({ plan: [{ hang: true }, {}] });
  await world.queue({ until: "plan" });
  await world.startWorker();
  await world.agent.hanging();
  const { id } = await world.taskOf();
  await world.json(`tasks cancel ${id}`);
  await world.json(`tasks retry ${id}`);
  await world.untilStates("planned");
  expect((await world.rows("runs")).map(({ outcome }) => outcome)).toEqual(["interrupted", "finished"]);
});

describe("spending", () => {
  test("stops at a ticket's cap until a person raises it", async () => {
    const world = await createWorkerWorld({ env: unattended });
    world.agent.reply({ ...untilReviewed, plan: planCosting(20) });
    await world.queue();
    await world.work();
    world.skip(2 * DAY);
    await world.work();
    expect([world.agent.phases(), await world.issueCodes()]).toEqual([["plan"], ["at_limit"]]);
    expect((await world.json("checking")).needs_you).toMatchObject([{ next: "t3 config set max_ticket_usd 40" }]);
    await world.json("config set max_ticket_usd 40");
    await world.work();
    expect([await world.states(), await world.issueCodes()]).toEqual([["delivered"], []]);
  });

  test("by runs in parallel cannot pass the day's cap, and goes on the next day", async () => {
    const world = await createWorkerWorld({ env: { T3_MAX_DAY_USD: "20", T3_WIP: "full" } });
    // Early in the day, so that midnight does not fall inside the test.
    world.skip(new Date().setHours(25, 0, 0, 0) - Date.now());
    world.agent.reply({ plan: [{ ...held, ...planCosting(10) }, { ...held, ...planCosting(10) }, {}] });
    for (const _ of [1, 2, 3]) await world.queue({ until: "plan" });
    const working = world.work();
    const reasons = async () => (await world.json("tasks list --state parked")).map((task) => task.parked_for.message);
    await expect.poll(reasons, patience).toEqual([expect.stringContaining("claimed what is left")]);
    world.release();
    await working;
    world.skip(HOUR);
    await world.work();
    expect(await reasons()).toEqual(["Today's runs have spent $20.00 of the $20.00 daily cap"]);
    expect(await world.issueCodes()).toEqual(["day_cap"]);
    world.skip(DAY);
    await world.work();
    expect([await world.states(), await world.issueCodes()]).toEqual([Array(3).fill("planned"), []]);
  });
});

describe("an allowance", () => {
  const now = new Date(2027, 0, 15, 12).getTime();
  const caps = {
    max_run_usd: 10,
    max_ticket_usd: 20,
    max_day_usd: 100,
    subscription_window_tokens: 1000,
    subscription_window_hours: 5,
    subscription_reserve: 0.3,
  };
  const run = (input_tokens, hoursAgo) => ({
    model: "claude-opus-5",
    input_tokens,
    cache_read_tokens: 0,
    output_tokens: 0,
    started_at: now - hoursAgo * HOUR,
  });
  const until = (time) => ({ limit: { until: time } });

  test.each([
    ["metered", {}, { usd: 10 }],
    ["metered", { ticketUsd: 17 }, { usd: 3 }],
    ["metered", { ticketUsd: 20 }, { limit: { next: "t3 config set max_ticket_usd 40" } }],
    ["metered", { dayUsd: 96, dayCommittedUsd: 96 }, { usd: 4 }],
    ["metered", { dayUsd: 50, dayCommittedUsd: 96 }, until(now + 30 * SECOND)],
    ["metered", { dayUsd: 100, dayCommittedUsd: 100 }, until(new Date(2027, 0, 16).getTime())],
    ["metered", { heldUntil: now + 1 }, until(now + 1)],
    ["metered", { heldUntil: now }, { usd: 10 }],
    ["subscription", { dayUsd: 100, dayCommittedUsd: 100, window: [run(699, 1)] }, { usd: 10 }],
    ["subscription", { window: [run(50, 4), run(100, 3), run(650, 1)] }, until(now + 2 * HOUR + 1)],
  ])("in the %s lane after %j", (lane, spent, expected) => {
    const spending = { ticketUsd: 0, dayUsd: 0, dayCommittedUsd: 0, window: [], ...spent };
    expect(decideAllowance("T1", { id: "account", lane }, spending, caps, now)).toMatchObject(expected);
  });

  test.each([
    ["claude-opus-5", 600],
    ["claude-sonnet-5", 120],
    ["claude-haiku-4-5", 30],
  ])("is used by %s at its weight", (model, expected) => {
    const use = { model, input_tokens: 100, cache_read_tokens: 1000, output_tokens: 100 };
    expect(effectiveTokens(use)).toBeCloseTo(expected);
  });

  test.each([
    ["Asia/Tokyo", "2027-01-15T14:59:59.999Z", "2027-01-14T15:00Z", "2027-01-15T15:00Z"],
    ["Asia/Tokyo", "2027-01-15T15:00Z", "2027-01-15T15:00Z", "2027-01-16T15:00Z"],
    ["Europe/Vienna", "2025-03-30T12:00Z", "2025-03-29T23:00Z", "2025-03-30T22:00Z"],
    ["America/Santiago", "2024-09-08T12:00Z", "2024-09-08T04:00Z", "2024-09-09T03:00Z"],
    ["America/Santiago", "2024-04-07T03:30Z", "2024-04-06T03:00Z", "2024-04-07T04:00Z"],
  ])("has days that begin at midnight in %s, as at %s", (time_zone, time, start, end) => {
    const at = Date.parse(time);
    const spending = { ticketUsd: 0, dayUsd: 100, dayCommittedUsd: 100, window: [] };
    const { limit } = decideAllowance("T1", { id: "account", lane: "metered" }, spending, { ...caps, time_zone }, at);
    expect([startOfDay(at, time_zone), limit.until]).toEqual([start, end].map(Date.parse));
  });

  test("has a cycle that may have begun last year", () => {
    expect([15, 16].map((day) => new Date(startOfCycle(now, day)))).toEqual([
      new Date(2027, 0, 15),
      new Date(2026, 11, 16),
    ]);
  });
});

test("wip says how many tickets are written at once, and takes effect at once", async () => {
  const world = await createWorkerWorld({ env: { T3_BOOST_CONCURRENCY: "3" } });
  world.agent.reply({ plan: Array(4).fill(held) });
  for (const _ of [1, 2, 3, 4]) await world.queue({ until: "plan" });
  await world.json("wip slow");
  await world.startWorker();
  for (const [level, slots] of [
    ["slow", 1],
    ["medium", 2],
    ["boost", 3],
  ]) {
    expect(await world.json(`wip ${level}`)).toEqual({ wip: level, writing_slots: slots });
    await world.untilCalls(slots);
    expect(await world.states()).toEqual([...Array(slots).fill("started"), ...Array(4 - slots).fill("not_started")]);
  }
  expect(await world.codes("wip full", 3, { env: { T3_ACTOR: "agent" } })).toEqual(["not_permitted"]);
  world.release();
  await world.untilStates(...Array(4).fill("planned"));
});

describe("a ticket that is blocked", () => {
  test("by another starts from a base that has it, as soon as it merges", async () => {
    const world = await createWorkerWorld({ env: unattended });
    world.agent.reply({ plan: [{}, { shell: 'cp sum.txt "$HOME/seen"' }], code: fix, review: {} });
    await world.queue({ body: "Blocked by T2.", until: "plan" });
    await world.queue();
    await world.work();
    expect([await world.states(), world.readHome("seen")]).toEqual([["planned", "delivered"], "right\n"]);
  });

  test("on the forge, or in its text, waits until those issues close or a person overrules", async () => {
    const world = await createWorkerWorld({ remote: "github" });
    const { hosted } = world;
    world.agent.reply({ plan: [{}, {}] });
    for (const body of ["First.", "Second.", "Depends on #2 and #99.", "Blocked by #2"])
      await hosted.createIssue({ title: "Sums", body });
    await hosted.blockIssue(3, 1);
    const { waiting } = await world.json("deliver 3 --until plan", 4);
    expect(waiting).toMatchObject({ kind: "blocked", message: expect.stringMatching(/by \S+issues\/1, #2$/) });
    await world.json("deliver 4 --until plan", 4);
    await world.json("ticket transition T2 scope");
    await world.json("deliver T2 --until plan");

    for (const [number, state] of [
      [2, "not_started"],
      [1, "planned"],
    ]) {
      await hosted.closeIssue(number);
      world.skip(HOUR);
      await world.work();
      expect((await world.states())[0]).toBe(state);
    }
  });

  test.each([
    ["Blocked by #1, #2 and shop/api#3. See #4.", ["#1", "#2", "shop/api#3"]],
    ["**Depends on:**\n- [ ] #5\n- [x] T6\n\nFixes #7", ["#5", "T6"]],
    ["blocked-by <https://example.com/a/b/issues/8>.", ["https://example.com/a/b/issues/8"]],
    ["Blocked by [#9](https://example.com/a/b/issues/9)", ["#9", "https://example.com/a/b/issues/9"]],
    ["It depends on t3, and depends on the weather in #10.", []],
    ["blocked-by-".repeat(6000), []],
  ])("is told from its text %#", (text, blockers) => expect(namedBlockers(text)).toEqual(blockers));
});
