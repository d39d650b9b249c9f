import { describe, expect, test } from "vitest";
import { everyKind, everyProperty, everyValue } from "../support/notion/samples.js";
import { createNotionWorld, immediately } from "../support/notion/server.js";
import { richText } from "../support/notion/workspace.js";
import { writeFiles } from "../support/scratch.js";
import { afterTheGrace } from "../support/world.js";

const WORK = "loops tick --loop task_queue --work";

async function createPlan(options) {
  const { world, notion } = await createNotionWorld(options);
  const page = notion.addPage("Plan", { properties: everyProperty() });
  const add = (type, text, more) => notion.addBlock(page, type, text, more);
  const [intro, heading, old] = [add("paragraph", "Intro"), add("heading_2", "Status"), add("paragraph", "Old")];
  const after = [add("heading_2", "Risks"), add("paragraph", "None")];
  const replace = (text) => ["notion", "section", "replace", page, "Status", "--body", text];
  return { world, notion, page, intro, heading, old, after, replace };
}

/** Notion takes the nth write, and t3 is stopped before it hears so. */
async function crashAtWrite({ world, notion }, n, line) {
  notion.atWrite(n, (answer) => {
    answer();
    running.kill();
  });
  const running = world.start(line);
  expect((await running.done).stderr).toContain("Interrupted");
}

const botBlocks = (notion, page) => notion.childrenOf(page).filter(({ createdBy }) => createdBy === "bot");

const blockWrite = {
  said: (notion, page) => botBlocks(notion, page).map(({ content }) => content.rich_text[0].plain_text),
  edit: (notion, page) => notion.edit(botBlocks(notion, page)[0].id, "Edited"),
  remove: (notion, page) => notion.trash(botBlocks(notion, page)[0].id),
};

const commentWrite = {
  said: (notion) => notion.comments.map(({ text }) => text[0].plain_text),
  edit: (notion) => (notion.comments[0].text = richText("Edited")),
  remove: (notion) => (notion.comments[0].deleted = true),
};

describe.each([
  { kind: "append", line: (page) => `notion append ${page} --body`, ...blockWrite },
  { kind: "section", line: (page) => `notion section replace ${page} Status --body`, ...blockWrite },
  { kind: "comment", line: (page) => `notion comment post ${page} --body`, ...commentWrite },
  { kind: "t3 post", line: (page) => `post https://www.notion.so/Plan-${page}?pvs=4 --body`, ...commentWrite },
  {
    kind: "property",
    line: (page) => `notion property set ${page} Notes`,
    said: (notion, page) => notion.node(page).properties.Notes.rich_text.map(({ plain_text }) => plain_text),
    edit: (notion, page) => (notion.node(page).properties.Notes.rich_text = richText("Edited")),
    remove: (notion, page) => delete notion.node(page).properties.Notes,
  },
])("$kind", ({ line, said, edit, remove }) => {
  test("sends only the approved text, once across a crash, and reports an edit and a deletion once each", async () => {
    const plan = await createPlan();
    const { world, notion, page } = plan;
    const { waiting } = await world.json(`${line(page)} Shipped`, 4);
    const shown = await world.json(`approvals show ${waiting.id}`);
    expect(shown).toMatchObject({
      summary: expect.stringContaining(page),
      detail: expect.stringMatching(/\nShipped$/),
    });
    await world.json(`approvals approve ${waiting.id}`);
    expect((await world.json(`${line(page)} Slipped`, 4)).waiting.id).not.toBe(waiting.id);
    expect(notion.writes()).toEqual([]);

    await crashAtWrite(plan, 1, `${line(page)} Shipped`);
    expect(await world.json("claims list")).toMatchObject([{ state: "pending" }]);
    for (const _ of [1, 2])
      expect((await world.json(`${line(page)} Shipped`, 0, afterTheGrace)).claim).toMatchObject({
        id: 1,
        state: "verified",
      });
    await world.json(WORK);
    expect(said(notion, page)).toEqual(["Shipped"]);
    expect(notion.writes().filter(({ method }) => method !== "DELETE")).toHaveLength(1);

    const news = async () =>
      JSON.parse((await world.run("claims check --json")).stdout)
        .filter((claim) => claim.new)
        .map(({ drift }) => drift);
    expect(await news()).toEqual([]);
    edit(notion, page);
    expect([await news(), await news()]).toEqual([["edited"], []]);
    remove(notion, page);
    expect([await news(), await news()]).toEqual([["deleted"], []]);
  });

  test("fails if Notion accepts the write and does not make it", async () => {
    const { world, notion, page, old } = await createPlan(immediately);
    notion.atWrite(1, () => ({ status: 200, body: { id: "0".repeat(32), results: [{ id: "0".repeat(32) }] } }));
    const { code } = await world.run(`${line(page)} Shipped`);
    expect([code, notion.node(old).trashed]).toEqual([line(page).startsWith("post") ? 1 : 16, undefined]);
    await world.json(`${line(page)} Shipped`, 0, afterTheGrace);
    expect(said(notion, page)).toEqual(["Shipped"]);
  });
});

describe("replacing a section", () => {
  test("leaves every other block, their comments, and the section's subpages in place", async () => {
    const { world, notion, page, intro, heading, old, after, replace } = await createPlan(immediately);
    const moved = notion.node(page).children.splice(-2);
    notion.addBlock(page, "heading_3", "Detail");
    const toggle = notion.addBlock(page, "toggle", "Archive");
    const kept = [
      toggle,
      notion.addPage("Minutes", { parent: toggle }),
      notion.addBlock(page, "child_database", undefined, { title: "Tasks" }),
    ];
    notion.node(page).children.push(...moved);
    const others = [intro, heading, ...after, ...kept];
    for (const id of [page, intro, heading, ...after]) notion.comment(id, `On ${id}`);
    const snapshot = async () => [
      structuredClone(others.map(notion.node)),
      await world.json(`notion comments ${page}`),
    ];
    const before = await snapshot();

    await world.json(replace("New\n\n### Next\n\n- Ship"));
    expect(notion.lines(page)).toEqual([
      "Intro",
      "Status",
      "New",
      "Next",
      "Ship",
      "Archive",
      "  Minutes",
      "Tasks",
      "Risks",
      "None",
    ]);
    expect(await snapshot()).toEqual(before);
    expect([before[1].length, notion.node(old).trashed]).toEqual([5, true]);
    expect(await world.codes(replace("## Status\n\nNew"), 2)).toEqual(["notion_heading_in_section"]);
  });

  test.each([1, 2, 3, 4])("loses nothing and doubles nothing if it dies at write %i", async (n) => {
    const plan = await createPlan(immediately);
    const { world, notion, page, replace } = plan;
    const items = Array.from({ length: 101 }, (_, index) => `Item ${index}`);
    const line = replace(`- a\n  - b\n    - c\n${items.map((item) => `- ${item}`).join("\n")}`);
    await crashAtWrite(plan, n, line);
    expect(notion.lines(page)).toContain(n < 4 ? "Old" : "Item 100");
    await world.json(line, 0, afterTheGrace);
    expect(notion.lines(page)).toEqual(["Intro", "Status", "a", "  b", "    c", ...items, "Risks", "None"]);
  });

  test("does not clobber an edit made after the approval, or during the write", async () => {
    const { world, notion, page, old, replace } = await createPlan();
    await world.json(`approvals approve ${(await world.json(replace("New"), 4)).waiting.id}`);
    notion.edit(old, "Theirs");
    await world.json(WORK);
    const { waiting } = await world.json(replace("New"), 4);
    expect([waiting.id, waiting.message, notion.writes()]).toEqual([
      2,
      expect.stringContaining('in place of 1 block ("Theirs")'),
      [],
    ]);

    await world.json("approvals approve 2");
    notion.atWrite(1, (answer) => (notion.edit(old, "Theirs again"), answer()));
    expect(await world.codes(replace("New"), 3)).toEqual(["notion_changed"]);
    expect(notion.lines(page).slice(2, 4)).toEqual(["New", "Theirs again"]);

    await world.json(`approvals approve ${(await world.json(replace("New"), 4)).waiting.id}`);
    await world.json(WORK);
    expect(notion.lines(page)).toEqual(["Intro", "Status", "New", "Risks", "None"]);
  });

  test("can put earlier words back, under a folding heading too, and t3's own changes are not drift", async () => {
    const { world, notion, page, replace } = await createPlan(immediately);
    expect(await world.json(replace("Old"))).toMatchObject({ changed: false, claim: null });
    for (const text of ["A", "B", "A"]) expect((await world.json(replace(text))).changed).toBe(true);
    notion.addBlock(notion.addBlock(page, "heading_1", "Log", { is_toggleable: true }), "paragraph", "Folded");
    await world.json(`notion section replace ${page} Log --body Entry`);
    await world.json(`notion append ${page} --body End`);
    expect(notion.lines(page)).toEqual(["Intro", "Status", "A", "Risks", "None", "Log", "  Entry", "End"]);
    expect((await world.json("claims check")).map(({ state }) => state)).toEqual(Array(5).fill("verified"));
  });
});

test("5,000 nested blocks, and a text too big for one request, round-trip within the limits", async () => {
  const { world, notion } = await createNotionWorld(immediately);
  const times = (length, make) => Array.from({ length }, (_, n) => make(n)).join("\n");
  const wide = times(20, (a) => `- wide ${a}\n${times(119, (b) => `  - ${a}.${b}`)}`);
  const deep = times(
    10,
    (a) => `- deep ${a}\n  - two\n    - three\n      - four\n${times(106, (b) => `        - ${b}`)}`,
  );
  const nested = `${wide}\n${deep}\n${times(1500, (n) => `- flat ${n}`)}`;
  const styled = times(70, () => `${times(49, () => "**a** b").replaceAll("\n", " ")}\n`);
  const big = `${everyKind}\n\n${styled}\n${"😀".repeat(1500)}\n\n| n |\n| - |\n${times(150, (n) => `| ${n} |`)}`;
  writeFiles(world.dir, { "nested.md": nested, "big.md": big });

  const pages = { "nested.md": notion.addPage("Nested"), "big.md": notion.addPage("Big") };
  for (const [file, page] of Object.entries(pages)) await world.json(`notion append ${page} --body-file ../${file}`);
  expect(notion.lines(pages["nested.md"])).toHaveLength(5000);
  expect((await world.json(`notion fetch ${pages["nested.md"]}`)).markdown).toBe(nested);
  expect((await world.json(`notion fetch ${pages["big.md"]}`)).markdown).toBe(big);
  expect(notion.requests.filter(({ reply }) => !reply)).toEqual([]);
});

test("a marker posts once, whatever the words, even after its comment is resolved", async () => {
  const plan = await createPlan({ env: { ...immediately.env, T3_AGENT_SIGNATURE: "true" } });
  const { world, notion, page } = plan;
  const post = (text, marker, more = "") => `notion comment post ${page} --body ${text} --marker ${marker} ${more}`;
  await crashAtWrite(plan, 1, post("First", "week-1"));
  expect(await world.json(post("Second", "week-1"))).toMatchObject({ changed: false, claim: { state: "verified" } });
  notion.comments[0].resolved = true;
  expect((await world.json(post("Third", "week-1"))).changed).toBe(false);
  expect(await world.json("claims check")).toMatchObject([{ state: "verified" }]);

  notion.comment(page, "From another machine (t3:week-2)", "bot");
  notion.comment(page, "Quoting (t3:week-3)", "stranger");
  const changes = [];
  for (const line of [post("Text", "week-2"), post("Text", "week-3"), post("Text", "week-3", "--occasion again")])
    changes.push((await world.json(line)).changed);
  expect(changes).toEqual([false, true, true]);
  expect(notion.comments[0].text[0].plain_text).toBe("First\n\n(t3:week-1)\n\nSent by an AI agent on my behalf.");
});

test("each type of property is set and read back, and a bad value is refused", async () => {
  const { world, notion, page } = await createPlan(immediately);
  const set = (name, text) => ["notion", "property", "set", page, name, text];
  for (const [name, text, value] of everyValue) {
    expect((await world.json(set(name, text))).claim.state).toBe("verified");
    expect((await world.json(["notion", "property", "get", page, name])).value).toEqual(value);
  }
  for (const [name, text] of Object.entries({
    Points: "many",
    Due: "2027-02-30",
    Done: "maybe",
    Owner: "owner",
    Late: "true",
  }))
    await world.json(set(name, text), 2);
  expect(notion.writes()).toHaveLength(everyValue.length);

  notion.node(page).properties.Done.checkbox = false;
  expect((await world.json(set("Done", "yes"))).changed).toBe(true);
});

test("the worker finishes an approved write, but not one that was denied or has been done by hand", async () => {
  const { world, notion, page } = await createPlan();
  const set = (name, value) => `notion property set ${page} ${name} ${value}`;
  for (const line of [set("Size", "Large"), set("Points", "3"), set("Status", "Done")]) await world.json(line, 4);
  for (const line of ["approve 1", "deny 2", "approve 3"]) await world.json(`approvals ${line}`);
  await world.json(set("Status", "Done"));
  await world.json(set("Status", "Shipped"), 0, immediately);
  await world.json(WORK, 0, immediately);
  expect(notion.node(page).properties).toMatchObject({
    Size: { select: { name: "Large" } },
    Points: { number: null },
    Status: { status: { name: "Shipped" } },
  });
  expect(await world.json("approvals list")).toEqual([]);
});
