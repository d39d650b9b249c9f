import { expect, test } from "vitest";
import { lossNames, whatWouldBeLost } from "../../src/core/cleanup.js";

const empty = { changed: [], merging: false, handiwork: [], looseCommits: [], submodules: [], tip: "in_base" };

test.each(["in_base", "merged", "pushed", "salvaged"])("nothing is lost with a clean worktree that is %s", (tip) => {
  expect(whatWouldBeLost({ ...empty, tip })).toEqual([]);
});

const holdings = [
  { held: { changed: ["sum.txt"] }, code: "uncommitted", items: ["sum.txt"], words: "uncommitted" },
  { held: { merging: true }, code: "unfinished_merge", items: [], words: "merge" },
  { held: { handiwork: ["notes.md"] }, code: "outside_git", items: ["notes.md"], words: "git does not have" },
  { held: { looseCommits: ["abc"] }, code: "loose_commits", items: ["abc"], words: "no branch" },
  { held: { submodules: ["vendor"] }, code: "submodule", items: ["vendor"], words: "submodule" },
  { held: { tip: "nowhere" }, code: "unpushed", items: [], words: "pushed" },
];

test.each(holdings)("$held is kept as $code, even when all else has merged", ({ held, code, items, words }) => {
  expect(whatWouldBeLost({ ...empty, tip: "merged", ...held })).toEqual([{ code, items }]);
  expect(lossNames[code]).toContain(words);
});

test("one loss does not hide another", () => {
  const everything = Object.assign({}, ...holdings.map(({ held }) => held));
  expect(whatWouldBeLost(everything)).toEqual(holdings.map(({ code, items }) => ({ code, items })));
});
