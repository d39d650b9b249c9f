import { expect, test } from "vitest";
import { addTicket } from "../../src/store/tickets.js";
import { findGaps } from "../../src/workflows/learning/dream/gaps.js";
import { openTestStore } from "../support/store.js";

const check = (log) => `In app, npm test failed:\n\n${log}\nExit code 1.`;
const ci = (log) => `In app, the CI check test failed:\n\n${log}\n##[error]Process completed with exit code 1.`;
const thrice = (text) => [text, text, text];
const unrelated = ["Totals overflow for large sums", "The login button is missing", "Dates lose their zone"];

/** Each row is what sent three tickets back, and the gaps that this makes. */
const rows = [
  [
    "checks",
    thrice(check("Running\nTypeError: total is not a function\nDone")),
    ["TypeError: total is not a function"],
  ],
  ["checks", thrice(check("Running\nThe lockfile is out of date")), ["The lockfile is out of date"]],
  ["checks", unrelated.map(check), []],
  ["ci", thrice(ci("The lockfile is out of date")), ["The lockfile is out of date"]],
  ["ci", unrelated.map(ci), []],
  ["reviewer", thrice("reviewer wrote on the pull request:\nAdd a changelog entry"), ["Add a changelog entry"]],
  ["reviewer", unrelated.map((text) => `reviewer wrote on the pull request:\n${text}`), []],
  ["person", thrice("Keep the old flag\nworking"), ["Keep the old flag working"]],
  ["conflict", thrice("main conflicts in package-lock.json"), []],
  ["review", unrelated.map((text) => `The review found faults:\n- a.ts:1: ${text}`), []],
  ["review", [thrice("- Add a changelog entry").join("\n"), "- Add a changelog entry"], []],
];

test("a gap is the same complaint on three tickets, whatever t3 or CI wraps each complaint in", async () => {
  const { store } = await openTestStore();
  const text = { body: "", author: null, fromStranger: false, comments: [] };
  for (const [index, [source, texts, gaps]] of rows.entries()) {
    const overlay = `overlay-${index}`;
    await store.write(async (tx) => {
      for (const [number, said] of texts.entries()) {
        const key = `${overlay} ${number}`;
        const { id } = await addTicket(tx, { key, overlay, repo: "app", issue: null, source: key, title: key, text });
        await tx.log({ kind: "ticket.moved", ticket: id, message: "", data: { setback: { source, text: said } } });
      }
    });
    const summaries = (await findGaps(store, overlay, 0)).map(({ summary }) => summary);
    expect.soft(summaries, texts[0]).toEqual(gaps);
  }
});
