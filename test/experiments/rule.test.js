import fc from "fast-check";
import { expect, test } from "vitest";
import { chanceOfRankingLower } from "../../src/core/measures.js";
import { judge } from "../../src/core/proposals.js";
import { settingTable } from "../../src/runtime/settings/table.js";
import { allowanceOf, isGate, isWithinBounds } from "../../src/workflows/learning/proposals/bounds.js";

const times = (count, value) => Array.from({ length: count }, () => value);

/** Tries every way of dealing the values, and counts the pairs in which the first group has the higher. */
function byEnumeration(lower, others) {
  const pooled = [...lower, ...others];
  const higherPairs = (one, other) =>
    one.flatMap((a) => other.map((b) => (a > b) + (a === b) / 2)).reduce((a, b) => a + b);
  const deals = Array.from({ length: 2 ** pooled.length }, (_, bits) =>
    [1, 0].map((side) => pooled.filter((_value, at) => ((bits >> at) & 1) === side)),
  ).filter(([group]) => group.length === lower.length);
  return deals.filter((deal) => higherPairs(...deal) <= higherPairs(lower, others)).length / deals.length;
}

test("the p-value is exact, with ties and with tickets that never merged", () => {
  const group = fc.array(fc.constantFrom(0, 1, 2, 2.5, 7, Infinity), { minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(group, group, (a, b) => {
      expect(chanceOfRankingLower(a, b)).toBeCloseTo(byEnumeration(a, b), 12);
    }),
    { seed: 1 },
  );
  // With twenty tickets on each side, 50% must rise to 80%.
  const misses = (count) => [...times(count, 1), ...times(20 - count, 0)];
  expect([4, 5].map((count) => chanceOfRankingLower(misses(count), misses(10)) <= 0.05)).toEqual([true, false]);
  // Fisher's tea taster, with three of her four cups right.
  expect(chanceOfRankingLower([0, 0, 0, 1], [0, 1, 1, 1])).toBeCloseTo(17 / 70, 12);
});

const ticket = (changes) => ({ started_at: 0, merged_at: 1000, rounds: 1, cost_usd: 1, ...changes });
const [smooth, reworked, lost] = [ticket(), ticket({ rounds: 3 }), ticket({ merged_at: null, cost_usd: 0 })];
const [cheap, cheapButReworked] = [ticket({ cost_usd: 0.1 }), ticket({ cost_usd: 0.1, rounds: 2 })];

test.each([
  ["clearly better", "first_pass_rate", times(6, reworked), times(6, smooth), true, true],
  ["a little better", "first_pass_rate", [reworked, ...times(5, smooth)], times(6, smooth), false, true],
  ["the same", "cost_usd", times(6, smooth), times(6, smooth), false, true],
  ["clearly worse", "rework_rounds", times(6, smooth), times(6, reworked), false, false],
  ["better on too few", "first_pass_rate", times(6, reworked), times(5, smooth), false, true],
  ["better than too few", "first_pass_rate", times(5, reworked), times(6, smooth), false, true],
  ["cheaper by losing tickets", "cost_usd", times(6, smooth), [cheap, ...times(5, lost)], false, false],
  ["cheaper with more rework", "cost_usd", times(6, smooth), times(6, cheapButReworked), false, true],
])("a change that is %s", (_, measure, before, after, experiment, directive) => {
  const keeps = (origin) => judge(origin, measure, { before, after }, 6).keep;
  expect([keeps("experiment"), keeps("directive")]).toEqual([experiment, directive]);
});

test("an experiment that changes nothing is kept at most one time in twenty", () => {
  // Every way of splitting ten different costs into before and after is equally likely.
  const splits = Array.from({ length: 1024 }, (_, bits) =>
    [1, 0].map((side) => [1, 2, 3, 4, 5, 6, 7, 8, 9, 50].filter((_cost, at) => ((bits >> at) & 1) === side)),
  ).filter(([before]) => before.length === 5);
  const kept = splits.filter((split) => {
    const [before, after] = split.map((costs) => costs.map((cost_usd) => ticket({ cost_usd })));
    return judge("experiment", "cost_usd", { before, after }, 5).keep;
  });
  expect([kept.length, splits.length]).toEqual([12, 252]);
});

const defaults = Object.fromEntries(Object.entries(settingTable).map(([key, { fallback }]) => [key, fallback]));

test.each([
  ["wip", "full", true, true],
  ["agent", { code: "codex" }, true, true],
  ["agent", { review: "command:true" }, false, false],
  ["agent", "command:true", false, false],
  ["mode", "interactive", true, false],
  ["mode", "auto", false, false],
  ["max_day_usd", 50, true, false],
  ["max_day_usd", 101, false, false],
  ["protected_branches", ["main", "master", "release"], true, false],
  ["protected_branches", ["release"], false, false],
  ["require_human_approval_to_merge", false, false, false],
  ["on_behalf_post_mode", "immediate", false, false],
  ["sandbox", "off", false, false],
  ["excluded_skills", ["review"], false, false],
  ["ci_start_seconds", 0, false, false],
  ["experiments_enabled", true, false, false],
  ["proposal_samples", 5, false, false],
])("setting %s to %j", (key, value, directive, experiment) => {
  const may = (origin) => isWithinBounds(origin, key, value, defaults);
  expect([may("directive"), may("experiment")]).toEqual([directive, experiment]);
});

test("no experiment is offered a gate", () => {
  const gates = Object.keys(settingTable).filter(isGate);
  expect(gates).toContain("autonomy");
  expect(gates.filter((key) => allowanceOf("experiment", key))).toEqual([]);
});
