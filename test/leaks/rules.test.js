import fc from "fast-check";
import { expect, test } from "vitest";
import { privacyRules } from "../../src/core/leaks/privacy.js";
import { findTerm, linesAt } from "../../src/core/leaks/rules.js";

test.each([
  ["for Globex.", true, true],
  ["globex-api", true, true],
  [String.raw`"one\nglobex"`, true, true],
  ["这是globex的", true, true],
  ["wt_777_globex", false, true],
  ["GLOBEX_URL", false, true],
  ["newGlobexClient", false, true],
  ["globexes", false, false],
  ["églobex", false, false],
  ["x9Globex7Q==", false, false],
  ["owner@globex.com", false, false],
  ["<globex.owner@mail.example.com>.", false, false],
  ["owner@globex.com of globex", true, true],
  ["git@globex.com:app.git", true, true],
  ["https://owner@globex.com", true, true],
  ["globex@2x.png", true, true],
  ["globex@1.2.3", true, true],
])("%s has the term: %s, and the brand: %s", (text, ...expected) => {
  expect(["word", "brand"].map((style) => findTerm("globex", style)(text).length > 0)).toEqual(expected);
});

test.each([
  ["c++ (v2)", "word", "in C++\n(v2)", 1],
  ["blue heron", "brand", "t3/7-blue-heron and BLUE_HERON", 2],
  ["a.c", "word", "abc", 0],
  ["Müller", "brand", "MU\u0308LLER_x", 1],
  ["owner@globex.com", "word", "to owner@globex.com", 1],
  ["ibm", "brand", "\0ibm\0", 0],
  ["git.client.invalid", "address", "owner@git.client.invalid", 1],
  ["globex/api", "address", "globex/api-docs", 0],
])("%s as a %s is in %j %i times", (term, style, text, times) => {
  expect(findTerm(term, style)(text)).toHaveLength(times);
});

test("any term is found on the line where it stands alone", () => {
  const terms = fc.string({ minLength: 1 }).filter((term) => term.trim() === term);
  const isFound = (term, before) => {
    const text = `${"\n".repeat(before)}${term}\n`;
    expect(linesAt(text, findTerm(term, "word")(text))).toEqual([before + 1]);
  };
  fc.assert(fc.property(terms, fc.nat(5), isFound), { seed: 1 });
});

test.each([
  ["/home/owner/src", "relaxed"],
  [String.raw`C:\\Users\\owner\\src`, "relaxed"],
  ["host 192.168.1.20:80", "relaxed"],
  ["postgres://app@db.prod.internal/x", "relaxed"],
  ["write to owner@globex.com", "strict"],
  ["/home/user/src, pages/home/list/x and GET /users/7/", undefined],
  ["10.0.0.0/8, v10.1.2.3, numpy==10.1.2.3 and 127.0.0.1", undefined],
  ["options.internal, .env.local and http://host.docker.internal", undefined],
  ["owner@example.com, noreply@globex.com and owner@listed.org", undefined],
])("%s is first stopped by the profile %s", (text, profile) => {
  const stops = (name) => privacyRules(name, ["*@listed.org"]).some((rule) => rule.find(text).length > 0);
  expect(["", "relaxed", "strict"].find(stops)).toBe(profile);
});
