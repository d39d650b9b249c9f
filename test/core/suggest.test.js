import { expect, test } from "vitest";
import { suggest } from "../../src/core/suggest.js";

test.each([
  ["stauts", "Did you mean status? Look."],
  ["cots", "Did you mean cost? Look."],
  ["cst", "Did you mean cost? Look."],
  ["list", "Did you mean ticket list? Look."],
  ["-v", "Look."],
])("the suggestion for %s is: %s", (word, expected) => {
  expect(suggest(word, ["stats", "status", "cost", "pr", "ticket list"], "Look.")).toBe(expected);
});
