import fc from "fast-check";
import { expect, test } from "vitest";
import { parseNotionId, parseNotionUrl } from "../../src/core/notion/address.js";
import { toBlocks, toSpans } from "../../src/core/notion/from-markdown.js";
import { plainText, withinLimits } from "../../src/core/notion/spans.js";
import { renderBlocks, renderSpans } from "../../src/core/notion/to-markdown.js";
import { everyKind } from "../support/notion/samples.js";

const id = "0123456789abcdef0123456789abcdef";
const other = "f".repeat(32);

test.each([
  [`https://www.notion.so/team/Face-Cafe-${id}?pvs=4#${other}`, id],
  [`https://www.notion.so/team/Tasks-${other}?v=${other}&p=${id}&pm=s`, id],
  [`https://www.notion.so/${id}?v=${other}`, id],
  [`<https://shop.notion.site/${id.toUpperCase()}/>`, id],
  [`https://app.notion.com/p/01234567-89ab-cdef-0123-456789abcdef`, id],
  [` notion.so/Plan-${id}\n`, id],
  [`notion://www.notion.so/${id}`, id],
  [`https://notion.so.example.com/${id}`, undefined],
  [`https://notion.so@example.com/${id}`, undefined],
  [`https://www.notion.so/${id}0`, undefined],
  [id, undefined],
])("the address %s names %s", (typed, expected) => expect(parseNotionUrl(typed)).toBe(expected));

test("a bare id is an address where only Notion can be meant", () => expect(parseNotionId(id)).toBe(id));

test("every kind of Markdown block comes back as it was", () =>
  expect(renderBlocks(toBlocks(everyKind))).toBe(everyKind));

test.each([
  ["[the guide](docs/guide.md)", "the guide (docs/guide.md)"],
  ["[a][b]\n\n[b]: https://example.com", "[a](https://example.com/)"],
  ["<b>raw</b>", "\\<b>raw\\</b>"],
  ["###### Deep", "#### Deep"],
  ["```ts\na\n```\n\n```cobol\nb\n```", "```typescript\na\n```\n\n```\nb\n```"],
  ["| a |\n| - |\n| b | c |", "| a | |\n| - | - |\n| b | c |"],
  ["A[^1]\n\n[^1]: note", "A\\[^1]\n\n> \\[^1]: note"],
  ["- [^1]: one\n  [^2]: two", "- > \\[^1]: one\n\n  > \\[^2]: two"],
  ["> | a |\n> | - |\n> b | *c* \\| d", "> | a | |\n> | - | - |\n> | b | *c* \\| d |"],
  ["[a file](file:///é)", "a file (file:///é)"],
])("what Notion cannot hold loses no words: %j", (markdown, held) =>
  expect(renderBlocks(toBlocks(markdown))).toBe(held),
);

test("a bare address becomes a link, and a file's name does not", () => {
  const spans = toSpans("See www.example.com/a, (https://example.com/b_c_d), owner@example.com, README.md or //a.org.");
  expect(spans.flatMap(({ link }) => link ?? [])).toEqual([
    "http://www.example.com/a",
    "https://example.com/b_c_d",
    "mailto:owner@example.com",
  ]);
});

test("a comment keeps its styles, and the marks of blocks as text", () => {
  expect(plainText(toSpans("# Done\n\n- **one**\n- two"))).toBe("# Done\n\n- one\n- two");
  expect(renderSpans([{ text: "very ", bold: true }, { text: "good" }])).toBe("**very** good");
});

test("long text is divided between whole characters, and too many styles are refused", () => {
  const texts = fc.array(fc.tuple(fc.constantFrom("a", "😀", "\n", "é"), fc.nat(2500)), { maxLength: 6 });
  const property = fc.property(texts, (runs) => {
    const text = runs.map(([unit, times]) => unit.repeat(times)).join("");
    const pieces = withinLimits([{ text }]);
    expect(plainText(pieces)).toBe(text);
    expect(pieces.filter((piece) => piece.text.length > 2000 || !piece.text.isWellFormed())).toEqual([]);
  });
  fc.assert(property, { seed: 1 });
  expect(() => toBlocks("**a** b ".repeat(51))).toThrow("100 runs");
});

test("a page's own text is never taken for Markdown", () => {
  const words = fc
    .string({ unit: fc.constantFrom(..."a1 *_`[]()<>#-!|~\\&.".split("")), minLength: 1 })
    .map((text) => `${text}a`.trim());
  const property = fc.property(words, (text) => {
    const blocks = toBlocks(renderBlocks([{ type: "paragraph", text: [{ text }], children: [] }]));
    expect(blocks.map((block) => [block.type, plainText(block.text)])).toEqual([["paragraph", text]]);
  });
  fc.assert(property, { seed: 1 });
});
