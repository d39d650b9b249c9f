import { expect, test } from "vitest";
import { localDay } from "../../src/core/time.js";
import { addTicket } from "../../src/store/tickets.js";
import { complex, createMaintained, declined } from "../maintainer/setup.js";
import { onPostgres } from "../support/database.js";
import { writeFiles } from "../support/scratch.js";
import { untilReviewed } from "../support/world.js";
import { createWorkerWorld, DAY, planCosting } from "../worker/setup.js";
import { MARKUP, openDashboard } from "./setup.js";

const addTickets = (world, total, describe = () => ({})) =>
  world.context.store.write(async (tx) => {
    const text = { body: "", author: null, fromStranger: false, comments: [] };
    const usual = { overlay: "shop", repo: "app", issue: null, source: "javascript:0", title: "Chore", text };
    for (let id = 1; id <= total; id++) await addTicket(tx, { ...usual, key: `${id}`, ...describe(id) });
  });

test("an approval shows every file's change with line numbers, beside the checks and the findings", async () => {
  const world = await createWorkerWorld();
  const files = { "sum.txt": "right\n", "long.txt": "line\n".repeat(2000), "trick.txt": "a\u202eb\n-- a/x\n++ b/x\n" };
  const review = { verdict: "approve", findings: [{ path: "sum.txt", line: 1, message: "See [this](hidden words)." }] };
  world.agent.reply({ plan: {}, code: { files, shell: "printf '\\0' >data.bin" }, review: { result: review } });
  await world.json("deliver ../ticket.md", 4);
  const { text, run } = await openDashboard(world);

  expect(await text("/")).toMatch(/1 thing for you to decide.*No worker is running.*Approval T1 Fix the sum Merge/);
  const page = await text("/approvals/1");
  expect(page).toContain("sum.txt +1 −1 @@ -1 +1 @@ 1 -wrong 1 +right");
  expect(page).toContain("1 +a\\u202eb 2 +-- a/x 3 +++ b/x");
  expect(page).toContain("Binary files /dev/null and b/data.bin differ");
  expect(page).toContain("long.txt +2000 −0 Show its 2002 lines");
  expect(page).toMatch(/Checks passed in app sh check.sh Review passed in app sum.txt:1: See \[this\]\(hidden words\)/);
  expect(await text("/approvals/1?file=long.txt")).toContain("2000 +line");

  await run("approvals deny", { id: 1, feedback: "Leave out the data." });
  expect(await text("/approvals/1")).toMatch(/Your decision denied(?!.*Approve the merge)/);
  expect(await text("/tickets/T1")).toContain("Feedback for the agent: Leave out the data.");
});

test("markup from a ticket, an agent, a diff, a prompt or the address is text on every page", async () => {
  const world = await createWorkerWorld();
  writeFiles(world.dir, { "ticket.md": `# ${MARKUP}\n\nIt is wrong.\n` });
  world.agent.reply({
    plan: [{ result: { question: MARKUP } }, { result: { plan: `${MARKUP}\n\n\`\`\`${MARKUP}\n\`\`\`` } }],
    code: { files: { "<img src=x>": MARKUP } },
    review: { shell: "cat '<img src=x>'", result: { verdict: "approve", findings: [{ message: MARKUP }] } },
  });
  const { html, run } = await openDashboard(world);
  async function expectText(path) {
    expect(await html(path), path).toContain("&lt;img src=x");
    expect(await html(path), path).not.toMatch(/<img src=x|<script/);
  }
  await world.json("deliver ../ticket.md", 4);
  await expectText("/");
  await run("questions answer", { id: 1, answer: MARKUP });
  await world.json("deliver T1", 4);
  await run("prompts save", { name: "notes", template: `${MARKUP} {{a}}`, description: MARKUP });
  await run("config set", { key: "workspace_dir", value: `/${MARKUP}` });
  const typed = encodeURIComponent(MARKUP);
  for (const path of ["/", "/approvals/1", "/board", "/tickets", "/tickets/T1", "/prompts", "/settings"])
    await expectText(path);
  for (const path of ["/tickets?q=", "/cost?since=", "/settings?find=", "/prompts/notes?arg.a="])
    await expectText(path + typed);
});

test("tickets are searched, filtered and paged, and an overlay's dashboard shows only its own", async () => {
  const world = await createWorkerWorld();
  await addTickets(world, 60, (id) => ({
    title: { 7: "Über 100% of the sum", 8: "1000 of the sum" }[id] ?? `Chore ${id}`,
    overlay: id === 60 ? "other" : "shop",
  }));
  const names = async (flags) => (await world.json(`ticket list ${flags}`)).map(({ ticket }) => ticket);
  expect(await names("--search 'SUM 100'")).toEqual(["T8", "T7"]);
  for (const words of ["100%", "Über", "t7"]) expect(await names(`--search ${words}`)).toEqual(["T7"]);
  for (const words of ["c_ore", "!", `"'"`]) expect(await names(`--search ${words}`)).toEqual([]);
  expect(await names("--before T3")).toEqual(["T2", "T1"]);

  const { html, text } = await openDashboard(world, { line: "shop admin" });
  const listed = async (path) => (await text(path)).match(/\bT\d+/g) ?? [];
  expect(await text("/board")).toMatch(/Queued 59 T59 .* 51 more Building 0/);
  expect(await listed("/tickets")).toHaveLength(50);
  expect(await html("/tickets")).toContain('href="/tickets?before=T10"');
  expect(await listed("/tickets?before=T10")).toHaveLength(9);
  expect(await listed("/tickets?q=sum&stage=Queued")).toEqual(["T8", "T7"]);
  expect(await listed("/tickets?q=sum&stage=Merged")).toEqual([]);
  expect(await html("/tickets/T1")).not.toContain('href="javascript');
  expect((await world.json("shop activity --limit 2")).map(({ ticket }) => ticket)).toEqual(["T59", "T58"]);
});

test("a plan waits in the inbox, and a ticket shows each run's output and its latest events", async () => {
  const world = await createWorkerWorld();
  world.agent.reply({ ...untilReviewed, plan: { shell: "echo first; printf '\\033[31msecond\\n'" } });
  await world.json("deliver ../ticket.md --until plan");
  const { text } = await openDashboard(world);
  expect(await text("/")).toContain("Plan T1 Fix the sum");
  expect(await text("/tickets/T1")).toMatch(
    /Correct the sum. Accept the plan.*Output of the plan run finished first second /,
  );
  expect(await world.json("ticket output T1 --lines 1")).toMatchObject([{ text: expect.stringContaining("second") }]);

  await world.json("deliver T1", 4);
  expect((await world.json("status")).plans).toEqual([]);
  expect(await text("/tickets/T1")).toContain("Output of the review run finished No output");
  expect(await text("/tickets/T1?run=1")).toContain("first second");
  const { timeline } = await world.json("ticket show T1");
  expect((await world.json("ticket show T1 --events 2")).timeline).toEqual(timeline.slice(-2));
  expect(await text("/tickets/T1?events=2")).toContain("Show earlier events");
});

test("a ticket that has stopped needs you however many newer ones there are, until it is held", async () => {
  const world = await createWorkerWorld();
  world.agent.reply({ plan: { shell: "echo No; exit 1" } });
  await world.json("deliver ../ticket.md", 1);
  await addTickets(world, 25);
  const { text } = await openDashboard(world);
  expect(await text("/")).toMatch(
    /1 thing for you to decide.*Stopped T1 Fix the sum stopped: The agent command exited/,
  );
  expect((await world.run("status")).stdout).toMatch(/^Needs you\nT1 +t3 ticket show T1 +stopped: /);

  await world.useOverlay({ name: "bank", repos: [(await world.addRepo("other")).config] });
  expect((await world.json("bank status")).stopped).toEqual([]);
  await world.json("ticket pause T1");
  expect((await world.json("status")).stopped).toEqual([]);
});

test("the maintainer's plan is accepted, and its reply is approved word for word", async () => {
  const world = await createMaintained();
  const { text, run } = await openDashboard(world);
  for (const triage of [complex, declined]) {
    await world.file();
    world.agent.reply({ triage });
    await world.tick();
  }
  expect(await text("/")).toMatch(/T1 A plan for #1.*T2 A drafted reply for #2/);
  expect(await text("/offers/T1")).toMatch(/It is complex. Plan Redesign the sum.*Accept the plan/);
  expect(await run("maintainer accept", { issue: "T1" })).toEqual({
    message: expect.stringContaining("ordinary ticket T1"),
  });
  expect(await text("/offers/T1")).toContain("Your decision accepted");

  await run("maintainer accept", { issue: "T2" });
  expect(await text("/offers/T2")).toContain("Approve its words");
  expect(await text("/approvals/1")).toMatch(/That is how it is meant to work.*Approve the post/);
});

test("cost is charted by the day on which each run started", async () => {
  const world = await createWorkerWorld();
  for (const cost of [1.5, 2]) {
    world.skip(3 * DAY);
    world.agent.reply({ plan: planCosting(cost) });
    writeFiles(world.dir, { [`${cost}.md`]: `# Spend ${cost}\n\nPlease.\n` });
    await world.json(`deliver ../${cost}.md --until plan`);
  }
  const [first, second] = (await world.rows("runs")).map(({ started_at }) => localDay(new Date(started_at)));
  expect((await world.json("cost --since 7d --top 1")).by_ticket).toMatchObject([{ name: "T2", cost_usd: 2 }]);
  const page = await (await openDashboard(world)).text("/cost?since=7d");
  expect(page).toContain("Metered $3.50");
  for (const part of [`${first}: $1.50, 1 run`, `${second}: $2.00, 1 run`, "Dearest tickets T2 $2.00 T1 $1.50"])
    expect(page).toContain(part);

  world.skip(8 * DAY);
  world.agent.reply({ plan: planCosting(0) });
  await world.json("deliver ../ticket.md --until plan");
  expect(await (await openDashboard(world)).text("/cost?since=7d")).toMatch(/\$0\.02 ?\$0\.01 ?\$0\.00/);

  world.skip(400 * DAY);
  expect(await world.json("cost --since 500d")).toMatchObject({ totals: [{ cost_usd: 3.5 }], by_day: [] });
});

test("the machines that share the store are listed, and a worker on any of them counts", async () => {
  const world = await createWorkerWorld();
  const elsewhere = { machine: "elsewhere", process: "0", started_at: world.now(), seen_at: world.now() + DAY };
  await world.context.store.write(({ db }) => db.insertInto("workers").values(elsewhere).execute());
  const { text } = await openDashboard(world);
  expect(await text("/system")).toContain(`${world.context.machine} this one`);
  expect((await text("/system")).includes("elsewhere running")).toBe(onPostgres);
  expect((await text("/")).includes("No worker is running")).toBe(!onPostgres);
});

test("the stream of events tells of a write by another process, and ends on signing out", async () => {
  const world = await createWorkerWorld();
  const { get, url, headers } = await openDashboard(world);
  const stream = (await get("events")).body.pipeThrough(new TextDecoderStream()).getReader();
  const newest = async () => `data: ${(await world.json("activity --all"))[0].id}\n\n`;
  expect((await stream.read()).value).toBe(await newest());
  await world.json("config set max_day_usd 5");
  expect((await stream.read()).value).toBe(await newest());
  await fetch(`${url}api/session`, { method: "DELETE", headers });
  expect((await stream.read()).done).toBe(true);
});
