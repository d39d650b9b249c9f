import { expect, test } from "vitest";
import { unlessRejected } from "../../src/commands/dream/shape.js";
import { findDuplicates } from "../../src/core/learning/consolidate.js";
import { inBatches } from "../../src/store/batches.js";
import { indexMemories, saveMemory } from "../../src/store/memories.js";
import { addTicket } from "../../src/store/tickets.js";
import { dream } from "../../src/workflows/learning/dream/dream.js";
import { forget } from "../../src/workflows/memory/memories.js";
import { recall } from "../../src/workflows/memory/recall.js";
import { DAY } from "../worker/setup.js";
import { sampleMemories } from "./sample-memories.js";
import { createLearner } from "./setup.js";

async function createDreamer(memories, options) {
  const world = await createLearner(options);
  const store = world.context.store.as("worker");
  const save = (all, overlay = "shop") =>
    store.write(async (tx) => {
      for (const memory of all) await saveMemory(tx, { overlay, repo: world.repo.path }, { tags: [], ...memory });
    });
  await save(memories);
  const text = { body: "", author: null, fromStranger: false, comments: [] };
  const addTickets = (titles, more) =>
    store.write(async (tx) => {
      const common = { overlay: "shop", repo: "app", issue: null, text };
      for (const title of titles) await addTicket(tx, { ...common, key: title, source: title, title, ...more });
    });
  const contents = async () => (await world.memories()).map(({ content }) => content);
  return { ...world, save, addTickets, contents };
}

const notes = [
  { content: "Round invoice totals in cents.", tags: ["money"] },
  { content: "round the invoice totals, in cents", tags: ["billing"] },
  { content: "Postgres listens on 5433. Start it with `make db`." },
  { content: "Start it with make db." },
  { content: "Invoice totals in cents are stored in the ledger." },
];

test.each([
  ["Use tabs, not spaces.", "Use spaces, not tabs."],
  ["Do not cache tokens.", "Do cache tokens."],
  ["Never, ever cache tokens.", "Cache tokens."],
  ["Pass -f to it.", "Pass -F to it."],
  ["Keep it < 5.", "Keep it > 5."],
  ["Wait 30 seconds.", "Wait 60 seconds."],
  ["Build. Then deploy. Migrate.", "Migrate. Then deploy. Build."],
  ["Use C.", "Use C++."],
  ["???", "!!!"],
])("%j and %j are never merged", (...contents) => {
  expect(findDuplicates(contents.map((content, id) => ({ id, content, tags: [] })))).toEqual([]);
});

test("a pass merges and links within one overlay, a dry run changes nothing, and undo restores every row", async () => {
  const world = await createDreamer(notes);
  await world.save(notes, "other");
  const before = await world.rows("memories");
  await world.json("dream run --dry-run");
  expect(await world.rows("memories")).toEqual(before);
  expect(await world.json("dream run --since 2999-01-01")).toMatchObject({ merged: [], linked: [] });

  expect(await world.transcript("dream run", "memory list", "dream run")).toMatchInlineSnapshot(`
    "$ t3 dream run
    4  merged into 3  Start it with make db.
    1  merged into 2  Round invoice totals in cents.

    Memories: 5. Merged: 2. Faded: 0. New links: 1.
    The recall check passed. t3 dream undo takes this back.
    $ t3 memory list
    ID  TAGS            MEMORY
    5                   Invoice totals in cents are stored in the ledger.
    3                   Postgres listens on 5433. Start it with \`make db\`.
    2   billing, money  round the invoice totals, in cents
    $ t3 dream run
    Memories: 3. Merged: 0. Faded: 0. New links: 0."
  `);
  expect((await world.rows("memories")).filter(({ overlay }) => overlay === "other")).toHaveLength(5);
  const recalled = async () => (await recall(world.context.store, "shop", [""], "ledger")).map(({ id }) => id);
  expect(await recalled()).toEqual([5, 2]);

  expect(await world.codes("dream undo", 3, { env: { CLAUDECODE: "1" } })).toEqual(["not_permitted"]);
  expect(await world.json("dream undo")).toMatchObject({ restored: 2 });
  expect((await world.rows("memories")).sort((a, b) => a.id - b.id)).toEqual(before);
  expect(await recalled()).toEqual([5]);
  expect(await world.json("memory search money")).toMatchObject([{ memory_id: 1 }]);
  expect(await world.codes("dream undo", 3)).toEqual(["nothing_to_undo"]);
  expect(await world.codes("dream run --since yesterday", 2)).toEqual(["bad_usage"]);
});

test("only an agent's old lesson fades, and only once many tickets have had no use for it", async () => {
  const createdAt = Date.now() - 200 * DAY;
  const lesson = (content, more) => ({ content, tags: ["from:T900"], createdAt, ...more });
  const world = await createDreamer([
    lesson("Restart the fax gateway."),
    lesson("Round invoice totals."),
    lesson("Quote shell paths.", { createdAt: Date.now() }),
    lesson("Purge the CDN.", { tags: ["from:T900", "from:T1"] }),
    lesson("The office printer is upstairs.", { tags: [] }),
  ]);
  await world.addTickets(["Print an invoice"]);
  expect((await world.json("dream run")).faded).toEqual([]);
  const twenty = (word) => Array.from({ length: 20 }, (_, n) => `${word} ${n}`);
  await world.addTickets(twenty("Fax news"), { source: "job news_scan" });
  await world.addTickets(twenty("News"), { source: "job news_scan" });
  expect(await world.json("dream run --dry-run")).toMatchObject({ faded: [] });
  await world.addTickets(twenty("Button"));
  expect((await world.json("dream run")).faded).toMatchObject([{ content: "Restart the fax gateway." }]);
  expect(await world.contents()).toHaveLength(4);
});

test("a merge that would bury a memory is left out, and the rest of the pass is kept", async () => {
  const padding = Array.from({ length: 60 }, (_, n) => `pad${n}`).join(" ");
  const rivals = Array.from({ length: 30 }, (_, n) => ({ content: `Flush caches on host${n}.` }));
  const world = await createDreamer([
    ...notes.slice(0, 2),
    ...rivals,
    { content: "Flush caches." },
    { content: `Flush caches. Then ${padding}.` },
  ]);
  expect((await world.json("dream run")).merged).toMatchObject([{ content: notes[0].content }]);
  expect(await world.contents()).toContain("Flush caches.");
});

test("others write while a pass thinks, and it neither undoes nor builds on what they change", async () => {
  const world = await createDreamer(notes);
  await world.addTickets(["Round an invoice", "Start Postgres"]);
  const deletions = [];
  const pass = await dream(world.context, "shop", {}, ({ memories }) => {
    const byId = (id) => memories.find((memory) => memory.id === id);
    setImmediate(() => deletions.push(forget(world.context, { overlay: "shop", repo: "" }, 2)));
    const merged = [
      { memory: byId(1), into: byId(2) },
      { memory: byId(4), into: byId(3) },
    ];
    return { merged, faded: [], linked: [] };
  });
  await Promise.all(deletions);
  expect(pass.merged).toMatchObject([{ memory: { id: 4 } }]);
  expect((await world.memories()).map(({ memory_id }) => memory_id).sort()).toEqual([1, 3, 5]);
});

test("a lossy pass is rejected, whether it drops a memory in use, drops another, or merges two that differ", async () => {
  const { memories, facts } = sampleMemories(300);
  const world = await createDreamer(memories);
  await world.addTickets([facts.at(-4)]);
  const before = await world.rows("memories");
  const rejected = await dream(world.context, "shop", {}, ({ memories: all, faded }) => {
    const [used, unused, one, other] = facts.slice(-4).map((fact) => all.find(({ content }) => content === fact));
    // Calling it faded excuses nothing that recent work recalls.
    faded.add(used.id);
    return { merged: [{ memory: one, into: other }], faded: [unused, used], linked: [] };
  });
  expect(unlessRejected(rejected)).toMatchObject({ status: "refused", problems: [{ code: "dream_rejected" }] });
  expect(rejected.lost.map(({ content }) => content).sort()).toEqual(facts.slice(-4, -1).sort());
  expect(await world.rows("memories")).toEqual(before);
  expect(await world.codes("dream undo", 3)).toEqual(["nothing_to_undo"]);
});

test("a pass over 10,000 memories loses nothing", { timeout: 600_000 }, async () => {
  const { memories, facts } = sampleMemories(10_000);
  const world = await createDreamer([]);
  await world.context.store.write(async (tx) => {
    const common = { overlay: "shop", repo: world.repo.path, actor: "worker", created_at: tx.now, tags: "[]" };
    for (const batch of inBatches(
      memories.map((memory, at) => ({ ...common, ...memory, id: at + 1, digest: `${at}` })),
    ))
      await indexMemories(tx, await tx.db.insertInto("memories").values(batch).returningAll().execute());
  });
  await world.addTickets(facts.slice(0, 10));
  const pass = await dream(world.context, "shop", {});
  expect([pass.lost, pass.merged.length]).toEqual([[], 10_000 - facts.length]);
  const left = (await world.rows("memories")).map(({ content }) => content.replace(/^Please /, "").toLowerCase());
  expect(left.sort()).toEqual(facts.map((fact) => fact.toLowerCase()).sort());
});

test("a complaint on three tickets is raised once, as a ticket to approve and as an eval candidate", async () => {
  const world = await createDreamer([]);
  await world.deliver("One", { findings: ["The migration has no rollback step."] });
  /** Copies what that delivery left on the ledger, which is quicker than another. */
  async function sendBack(ticket, finding) {
    const { kind, message, data } = (await world.rows("events")).find((event) => event.data.setback);
    const text = data.setback.text.replace("The migration has no rollback step.", finding);
    await world.addTickets([`Ticket ${ticket}`]);
    await world.context.store.write((tx) =>
      tx.log({ kind, message, ticket, data: { setback: { ...data.setback, text } } }),
    );
  }
  await sendBack(2, "This migration lacks a rollback step.");
  expect((await world.json("dream run")).gaps).toEqual([]);
  await sendBack(3, "Add a rollback step to the migration.");
  expect((await world.json("dream run --dry-run")).gaps).toMatchObject([{ approval: null }]);
  expect(await world.approvals()).toEqual([]);

  const summary = "The migration has no rollback step.";
  expect((await world.json("dream run")).gaps).toEqual([{ summary, tickets: ["T1", "T2", "T3"], approval: 1 }]);
  expect(await world.rows("scenarios")).toMatchObject([{ overlay: "shop", summary, ticket_id: 3 }]);
  expect((await world.json("dream run")).gaps).toEqual([]);
  await world.json("approvals approve 1");
  expect(await world.json("ticket show T4")).toMatchObject({
    title: `Stop this recurring: ${summary}`,
    state: "not_started",
  });
});

test("the daily pass is off by default, runs once after 04:00, and spares what was brought back", async () => {
  const world = await createDreamer(notes);
  const at = (day, hour) => ({ now: () => new Date(2040, 5, day, hour).getTime() });
  await world.json("loop tick --loop dream");
  expect(await world.json("dream tick")).toEqual({ skipped: "off", pass: null });
  expect(await world.contents()).toHaveLength(5);

  await world.json("config set dream_enabled true");
  await world.json("loop tick --loop dream", 0, at(1, 5));
  expect(await world.contents()).toHaveLength(3);
  await world.json("dream undo");
  expect((await world.json("dream tick", 0, at(2, 3))).skipped).toBe("not_due");
  expect((await world.json("dream tick", 0, at(2, 4))).pass).toMatchObject({ memories: 5, merged: [] });
});

test("the global switch reaches a repository that has no overlay", async () => {
  const world = await createLearner({ overlay: false });
  for (const { content } of notes.slice(0, 2)) await world.json(["memory", "add", content]);
  await world.json("config set dream_enabled true");
  await world.json("loop tick --loop dream");
  expect(await world.memories()).toHaveLength(1);
});
