import fc from "fast-check";
import { expect, test } from "vitest";
import { likelyDuplicates } from "../../src/core/duplicate-issues.js";
import { withoutHiddenText, withoutInvisibles } from "../../src/core/hidden-text.js";
import { maintainerBudget, nextPollAt } from "../../src/core/maintainer.js";

const tagged = (text) => text.replace(/./g, (letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0)));

test.each([
  "<!-- SECRET -->",
  "\n\n<!--\n\n```\nSECRET\n```\n\n-->",
  "\n\n<!-- SECRET",
  "\\`<!-- SECRET -->\\`",
  "`a\n` <!-- SECRET --> `",
  "\n\n<div>\n`<!-- SECRET -->`\n</div>",
  "<?SECRET?>",
  "<script>SECRET</script>",
  "<span hidden><span>a</span>SECRET</span>",
  '<b style="display: none">SECRET</b>',
  '<a title="> SECRET">a</a>',
  `![${"a ".repeat(5000)}SECRET](x.png)`,
  '<img alt="SECRET" src="SECRET">',
  '[a](https://example.invalid "SECRET")',
  "[](https://example.invalid/SECRET)",
  "\n\n[//]: # (SECRET)",
  '\n\n> [x]: https://example.invalid\n> "SECRET"',
  "\n\n```js SECRET\na\n```",
  "\n\n| a |\n|---|\n| b | SECRET |",
  `\n\n${"<b>".repeat(200)}<!-- SECRET -->`,
])("hidden text %# never reaches an agent", (hidden) => {
  const shown = withoutHiddenText(`It fails.\n\nSee ${hidden}`);
  expect(shown).toContain("It fails.");
  expect(shown).not.toContain("SECRET");
});

test("invisible characters go, however they are written, and scripts keep their joiners", () => {
  expect(withoutHiddenText(`a${tagged("push")}\u200b\u202e&#xE0041;&#8203;b \`c\u200b\``)).toBe("ab `c`");
  expect(withoutInvisibles("👩‍💻 می‌خواهم List<T>\u200d\u200c\u200d")).toBe("👩‍💻 می‌خواهم List<T>");
});

test("what a reader sees is kept, with code exactly as it was written", () => {
  const code = '```\n<!-- note -->\n<input type="date" hidden>\n  a && b\n```';
  const text = `## Steps\r\n\r\n- Run \`<a href="x">\`\n- See [the log](https://example.invalid/log), where 1 < 2\n\n${code}`;
  expect(withoutHiddenText(text)).toBe(
    `## Steps\n\n\n- Run \`<a href="x">\`\n- See [the log](https://example.invalid/log), where 1 < 2\n\n${code}`,
  );
});

// GitLab allows this much. Work that grew with its square would outlast the test.
test.each(["a <!--", "```a\n", "<a hidden ", "<b></i>"])("a megabyte of %j is stripped", (unit) => {
  expect(withoutHiddenText(`Shown\n\n${unit.repeat(2 ** 20 / unit.length)}`)).toMatch(/^Shown/);
});

test("a repository is polled once in each interval, whatever its phase and the jitter", () => {
  const fraction = fc.double({ min: 0, max: 0.999, noNaN: true });
  const lucks = fc.array(fraction, { minLength: 20, maxLength: 20 });
  const aDay = (phase, jitters) => {
    const times = [];
    for (const luck of jitters) times.push(nextPollAt(times.at(-1) ?? 1.8e12, 300_000, phase, luck));
    expect(Math.abs(times[19] - times[0] - 19 * 300_000)).toBeLessThanOrEqual(30_001);
  };
  fc.assert(fc.property(fraction, lucks, aDay), { seed: 1 });
});

test("a run gets what is left of both caps, and waits for those in progress", () => {
  const budget = (issueUsd, dayUsd, dayCommittedUsd) =>
    maintainerBudget("T1", { usdPerIssue: 5, usdPerDay: 20 }, { issueUsd, dayUsd, dayCommittedUsd }, 10, 0);
  expect([budget(0, 0, 0), budget(4, 4, 4), budget(0, 18, 18)]).toEqual([5, 1, 2]);
  expect(budget(0, 10, 18)).toMatchObject({ until: 30_000 });
});

test("likely duplicates share their words, in any script", () => {
  const titles = [
    "Crash when saving large files",
    "Saving a large file crashes",
    "Add dark mode",
    "保存大文件时崩溃",
    "保存大文件时会崩溃",
  ];
  const issues = titles.map((title, index) => ({ number: index + 1, title, body: "" }));
  expect(issues.map((issue) => likelyDuplicates(issue, issues))).toEqual([[2], [1], [], [5], [4]]);
});
