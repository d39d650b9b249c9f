import assert from "node:assert/strict";
import { test } from "node:test";
import { splitBill } from "../src/split-bill.js";

test("an even bill is split equally", () => {
  assert.deepEqual(splitBill(900, 3), [300, 300, 300]);
});

test("a bill needs somebody to pay it", () => {
  assert.throws(() => splitBill(900, 0), RangeError);
});
