import { expect, test } from "vitest";
import { scanForSecrets } from "../../src/adapters/secrets/secretlint.js";
import { toBlocks } from "../../src/core/notion/from-markdown.js";
import { plainText } from "../../src/core/notion/spans.js";
import { renderBlocks } from "../../src/core/notion/to-markdown.js";
import { traceShell } from "../../src/core/shell/trace.js";
import { readsAs } from "../../src/core/slack-text.js";
import { createUser } from "../agent/user.js";
import { call, say } from "../support/providers/server.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

const nested = (levels) => "[".repeat(levels) + "]".repeat(levels);

test.each([101, 50_000])("JSON that is nested %i deep is refused by name", async (levels) => {
  const world = await createWorld();
  writeFiles(world.dir, { "deep.json": nested(levels) });
  for (const line of [
    "overlay add ../deep.json",
    "agent runs --config ../deep.json",
    "agent import ../deep.json",
    "memory import ../deep.json",
  ]) {
    const message = expect.stringMatching(/deep\.json is nested more than 100 levels deep/);
    expect((await world.json(line, 2)).problems).toMatchObject([{ code: "nested_too_deeply", message }]);
  }
});

test("an overlay's module is held to the same depth, whether its value is written out or computed", async () => {
  const world = await createWorld({ overlay: false });
  const overlay = (value) => `export default {
    name: "deep",
    repos: [{ name: "app", path: "app" }],
    notion: { bridge: { database: "${"0".repeat(32)}", filter: { and: ${value} } } },
  };`;
  writeFiles(world.dir, {
    "over.ts": overlay(nested(97)),
    "written.ts": overlay(nested(20_000)),
    "computed.ts": overlay("Array(20_000).fill().reduce((inner) => [inner], [])"),
    "full.ts": overlay(nested(96)),
  });
  for (const file of ["over.ts", "written.ts", "computed.ts"])
    expect(await world.why(`overlay add ../${file}`, 2)).toContain(`${file} is nested more than 100 levels deep`);
  await world.json("overlay add ../full.ts");
});

test("a model's call that is nested too deeply goes back to it", async () => {
  const user = await createUser([call("workspace_read_file", `{"path":${nested(20_000)}}`), say("I gave up.")]);
  await user.json(["agent", "run", "openrouter", "Read the file sum.txt"]);
  expect(user.model.requests[1].raw).toContain("Send the call again.");
});

test("a file is read up to its limit, and no further", async () => {
  const world = await createWorld();
  const ticket = "# Fix\n".padEnd(256 * 1024, "a");
  writeFiles(world.dir, { "full.md": ticket, "over.md": `${ticket}a` });
  await world.json("ticket add ../full.md");
  expect(await world.codes("ticket add ../over.md", 2)).toEqual(["file_too_large"]);
});

test("Markdown for Notion may be nested 100 deep", () => {
  const list = `${"- ".repeat(100)}a`;
  expect(renderBlocks(toBlocks(list))).toBe(list);
  for (const text of [`- ${list}`, ">".repeat(100_000), `${"**".repeat(300)}a${"**".repeat(300)}`])
    expect(() => toBlocks(text)).toThrow("nested more than 100 levels deep");
});

test("a table for Notion may have 100 columns, in its first row or a later one", () => {
  const table = (columns) => `| a |\n| - |\n${"| b |\n".repeat(3)}${"| c ".repeat(columns)}|`;
  expect(toBlocks(table(100))[0].children.map(({ cells }) => cells.length)).toEqual([100, 100, 100, 100, 100]);
  for (const text of [table(101), `${"| a ".repeat(101)}|\n${"| - ".repeat(101)}|`])
    expect(() => toBlocks(text)).toThrow("100 columns, and one has 101");
});

test.each(["[", "![", "[a](", "[^", " *a", "<"])("a long run of %j stays text for Notion", (piece) => {
  const text = `a${piece.repeat(10_000)}`;
  expect(toBlocks(text).map((block) => [block.type, plainText(block.text)])).toEqual([["paragraph", text]]);
});

test("a long run of styles is refused for Notion", () =>
  expect(() => toBlocks("*a".repeat(10_000))).toThrow("100 runs"));

function callsIn(script) {
  const calls = [];
  traceShell(
    script,
    { cwd: "/", env: {} },
    { call: ({ program }) => void calls.push(program), write() {}, unreadable() {} },
  );
  return calls.length;
}

test("the guard follows a long script, and stops at one that multiplies its work", () => {
  expect(callsIn("git add --all src/one.ts && npm test\n".repeat(5000))).toBe(10_000);
  expect(callsIn(`tee notes <<'END'\n${"A line of text.\n".repeat(200_000)}END`)).toBe(1);
  for (const script of [
    `${"for a in 1 2; do ".repeat(40)}ls${"; done".repeat(40)}`,
    `a=a; ${"a=$a$a; ".repeat(40)}`,
    `echo a >f; ${"{ cat f; cat f; } >f; ".repeat(40)}`,
    `echo a ${"| { cat; cat; } ".repeat(40)}`,
    `${"sudo ".repeat(20_000)}ls`,
  ])
    expect(() => callsIn(script), script.slice(0, 40)).toThrow("too long to follow");
  expect(() => callsIn(`${"eval ".repeat(30)}ls`)).toThrow("nested too deeply");
});

test("a scan for secrets leaves nothing behind to slow the next", async () => {
  await scanForSecrets("Plain text", "notes.txt");
  expect(performance.getEntriesByType("mark").filter(({ name }) => name.startsWith("@core"))).toEqual([]);
});

test("a Slack message full of emoji and their names is compared in one pass", () => {
  expect(readsAs(`${":tree::a:".repeat(200)}!`, `${"🌳:a:".repeat(200)}?`)).toBe(false);
});
