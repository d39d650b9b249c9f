import fc from "fast-check";
import { expect, test } from "vitest";
import { reasonToTrip } from "../../src/core/breaker.js";
import {
  decodeText,
  escapeText,
  pipeTable,
  readsAs,
  splitText,
  tableBlocks,
  withMonospaceTables,
} from "../../src/core/slack-text.js";
import { parseSlackUrl } from "../../src/core/slack-urls.js";

const seeded = { seed: 8, numRuns: 200 };
const tricky = fc.string({
  unit: fc.constantFrom("<", ">", "&", "&lt;", "|", "!channel", "@U1", " ", "\n", "a", "👍", "`", "(", "\\"),
});

test("escaped text holds no markup, and reads back as it was", () => {
  fc.assert(
    fc.property(tricky, (text) => {
      expect(escapeText(text)).not.toMatch(/[<>]/);
      expect(decodeText(escapeText(text))).toBe(text);
      expect(readsAs(withMonospaceTables(text).replaceAll("👍", ":+1:"), text)).toBe(true);
    }),
    seeded,
  );
});

test.each([
  ["See <https://a.example/?x=1&amp;y=2>", "See https://a.example/?x=1&y=2", true],
  ["<http://a.example|a.example> <mailto:me@a.example|me@a.example>", "a.example me@a.example", true],
  ["at 10:30:+1::skin-tone-3: :one:", "at 10:30👍🏼 1️⃣", true],
  ["one two", "one\ntwo", true],
  ["<https://other.example|a.example>", "a.example", false],
  ["Ship it", "Ship it 👍", false],
  ["at 10:31:00", "at 10:30:00", false],
])("%s holds %s: %s", (stored, sent, holds) => {
  expect(readsAs(decodeText(stored), sent)).toBe(holds);
});

test("a long text is split with nothing lost", () => {
  fc.assert(
    fc.property(tricky, fc.integer({ min: 1, max: 900 }), (piece, times) => {
      const parts = splitText(piece.repeat(times));
      expect(parts.join("")).toBe(piece.repeat(times));
      expect(parts.every((part) => part.isWellFormed() && Array.from(part).length <= 3000)).toBe(true);
    }),
    seeded,
  );
});

test("a table becomes Slack's own, or aligned text, and no cell breaks out", () => {
  const text = `Before <!here>\n${pipeTable([
    ["Name", "Note"],
    ["a|b", ""],
    ["```", "x\ny"],
  ])}\nAfter`;
  const [before, table, after] = tableBlocks(text);
  expect([before.text, after.text.text]).toEqual([
    { type: "mrkdwn", text: "Before &lt;!here&gt;", verbatim: true },
    "After",
  ]);
  expect(table.rows.map((row) => row.map((cell) => cell.text))).toEqual([
    ["Name", "Note"],
    ["a|b", "-"],
    ["```", "x y"],
  ]);
  expect(withMonospaceTables(text)).toBe("Before <!here>\n```\nName  Note\na|b\n`\u2060`\u2060`   x y\n```\nAfter");
  expect(tableBlocks(pipeTable(Array.from({ length: 101 }, () => ["row"])))).toBeUndefined();
  expect(tableBlocks(`\`\`\`\n${pipeTable([["in"], ["code"]])}\n\`\`\``)).toBeUndefined();
});

test.each([
  ["https://shop.slack.com/archives/C1", { workspace: "https://shop.slack.com", channel: "C1" }],
  ["https://shop.slack.com/archives/C1/p1700000000000100", { channel: "C1", thread: "1700000000.000100" }],
  [
    "https://shop.slack.com/archives/C1/p1700000009000000?thread_ts=1700000000.000100&cid=C1",
    { thread: "1700000000.000100" },
  ],
  ["https://app.slack.com/client/T1/C1", { workspace: "T1", channel: "C1" }],
])("%s is a place in Slack", (url, address) => {
  expect(parseSlackUrl(url)).toMatchObject(address);
});

test.each(["https://slack.com.example/archives/C1", "https://shop.slack.com/archives/U1", "slack"])(
  "%s is not",
  (url) => {
    expect(parseSlackUrl(url)).toBeUndefined();
  },
);

test("the breaker counts a thread's answers over a day, and an author's over an hour", () => {
  const hours = (number) => number * 3600_000;
  const inThread = ["a", "b", "c"].map((author) => ({ thread: "one", author, at: 0 }));
  const byAuthor = ["1", "2", "3", "4", "5", "6"].map((thread) => ({ thread, author: "bot", at: 0 }));
  const trips = (earlier, thread, author, at) => Boolean(reasonToTrip(earlier, { thread, author, at }));
  expect([trips(inThread, "one", "d", hours(23)), trips(byAuthor, "7", "bot", hours(0.9))]).toEqual([true, true]);
  expect([
    trips(inThread.slice(1), "one", "d", 1),
    trips(inThread, "two", "a", 1),
    trips(inThread, "one", "d", hours(25)),
    trips(byAuthor, "7", "bot", hours(1.1)),
  ]).toEqual([false, false, false, false]);
});
