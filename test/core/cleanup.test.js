import { expect, test } from "vitest";
import { lossNames, whatWouldBeLost } from "../../src/core/cleanup.js";

const empty = { changed: [], merging: false, handiwork: [], looseCommits: [], submodules: [], tip: "in_base" };

test.each(["in_base", "merged", "pushed", "salvaged"])("nothing is lost with a clean worktree that is %s", (tip) => {
  expect(whatWouldBeLost({ ...empty, tip })).toEqual([]);
});

const holdings = [
  [{ changed: ["sum.txt"] }, "uncommitted", ["sum.txt"], "uncommitted"],
  [{ merging: true }, "unfinished_merge", [], "merge"],
  [{ handiwork: ["notes.md"] }, "outside_git", ["notes.md"], "git does not have"],
  [{ looseCommits: ["abc"] }, "loose_commits", ["abc"], "no branch"],
  [{ submodules: ["vendor"] }, "submodule", ["vendor"], "submodule"],
  [{ tip: "nowhere" }, "unpushed", [], "pushed"],
];

test.each(holdings)("%j is kept as %s, even when all else has merged", (held, code, items, words) => {
  expect(whatWouldBeLost({ ...empty, tip: "merged", ...held })).toEqual([{ code, items }]);
  expect(lossNames[code]).toContain(words);
});

test("one loss does not hide another", () => {
  const everything = Object.assign({}, ...holdings.map(([held]) => held));
  expect(whatWouldBeLost(everything)).toEqual(holdings.map(([, code, items]) => ({ code, items })));
});
