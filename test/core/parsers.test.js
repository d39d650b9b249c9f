import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { inDependencyOrder } from "../../src/core/order.js";
import { parseIssueUrl, parseRemote } from "../../src/core/remotes.js";
import { parseAgentChoice } from "../../src/core/runner-spec.js";
import { clip, fenced, inert, shellWord, slug, tail } from "../../src/core/text.js";
import { harmless } from "../../src/workflows/publish/pull-text.js";

const github = { host: "github.com", url: "https://github.com", repo: "owner/app", hasCredential: false };

test.each([
  ["https://github.com/owner/app.git", { kind: "http", ...github }],
  ["https://owner@github.com/owner/app/", { kind: "http", ...github }],
  ["https://owner:dummy@github.com/owner/app", { kind: "http", ...github, hasCredential: true }],
  ["git@github.com:owner/app.git", { kind: "ssh", ...github }],
  ["GitHub.com:/owner/app", { kind: "ssh", ...github }],
  ["ssh://git@ssh.github.com:443/owner/app.git", { kind: "ssh", ...github }],
  ["../app.git", { kind: "path", path: "../app.git" }],
  ["/srv/a:b/app", { kind: "path", path: "/srv/a:b/app" }],
  ["file:///srv/my%20app", { kind: "path", path: "/srv/my app" }],
  ["codecommit::region://app", undefined],
  ["git://example.com/app", undefined],
])("the remote %s", (remote, address) => expect(parseRemote(remote)).toEqual(address));

const issue = { page: "github.com/owner/app", number: 12 };

test.each([
  ["https://github.com/owner/app/issues/12", issue],
  ["https://www.github.com/Owner/App/issues/12/?tab=a#issuecomment-3", issue],
  ["http://example.com:3000/git/owner/app/issues/12", { ...issue, page: "example.com:3000/git/owner/app" }],
  ["https://github.com/owner/app/pull/12", undefined],
  ["https://github.com/owner/app/issues/0", undefined],
  ["https://github.com/owner/app/issues/12x", undefined],
  ["owner/app", undefined],
])("the issue at %s", (url, address) => expect(parseIssueUrl(url)).toEqual(address));

test("agents are chosen for all phases or for one", () => {
  expect(parseAgentChoice(["command:A=1 agent", "review=claude:opus"])).toEqual({
    default: "command:A=1 agent",
    review: "claude:opus",
  });
  for (const text of ["", "clod", "command:", "claude:--help", "testing=claude"])
    expect(() => parseAgentChoice([text])).toThrow("does not name an agent");
});

test("repositories are ordered by what they come after", () => {
  const order = (...items) =>
    inDependencyOrder(
      items.map(([name, ...after]) => ({ name, after })),
      "repos",
    ).map(({ name }) => name);
  expect(order(["web", "api"], ["api", "db"], ["db"])).toEqual(["db", "api", "web"]);
  expect(() => order(["a", "b"], ["b", "a"])).toThrow("a → b → a");
  expect(() => order(["a", "b"])).toThrow("unknown b");
  expect(() => order(["a"], ["a"])).toThrow("two are named a");
});

describe("somebody else's text", () => {
  const awkward = fc.constantFrom("\u001b", "[", "]", "2J", "\u009b", "\u202e", "\r", "\n", "`", "'", "$(", " ", "🌳");
  const texts = fc.string({ unit: fc.oneof(awkward, fc.string({ unit: "grapheme", maxLength: 3 })), maxLength: 40 });
  const always = (holds) => fc.sample(texts, { seed: 1, numRuns: 200 }).forEach(holds);

  test("cannot control a terminal", () => {
    always((text) => expect(inert(text).replace(/[\t\n]/g, "")).not.toMatch(/[\p{Cc}\u202e]/u));
  });

  test("makes a safe name for a branch or folder", () => {
    always((text) => expect(slug(text)).toMatch(/^(?!.{41})([a-z0-9]+(-[a-z0-9]+)*)?$/));
    expect(["Café: ../fix $(it)", "修复总和"].map(slug)).toEqual(["cafe-fix-it", ""]);
  });

  test("is never cut inside a character", () => {
    always((text) => expect([clip(text, 6), tail(text, 5)].map((cut) => cut.isWellFormed())).toEqual([true, true]));
  });

  test("cannot close its code block", () => {
    always((text) => expect(text).not.toContain(fenced(text).split("\n")[0]));
  });

  test("is one word to a shell", () => {
    const words = ["", ...fc.sample(texts, { seed: 1, numRuns: 100 })].filter((word) => !word.includes("\0"));
    const printed = execFileSync("sh", ["-c", `printf '%s\\0' ${words.map(shellWord).join(" ")}`], {
      encoding: "utf8",
    });
    expect(printed.split("\0").slice(0, -1)).toEqual(words);
  });

  test.each([
    ["Fixes #9, thanks @owner", "F|ixes #9, thanks @|owner"],
    ["closes: owner/app#9", "c|loses: owner/app#9"],
    ["Fix the sum for a@example.com with `@decorator`", "Fix the sum for a@example.com with `@decorator`"],
  ])("%j mentions nobody and closes nothing", (text, shown) => {
    expect(harmless(text).replaceAll("\u2060", "|")).toBe(shown);
  });
});
