import { expect, test } from "vitest";
import { addTicket } from "../../src/store/tickets.js";
import { closeOpenRuns, readRun, startRun } from "../../src/store/runs.js";
import { enqueueTask, latestTask, moveTask } from "../../src/store/tasks.js";
import { recordRun } from "../../src/workflows/deliver/run-recorder.js";
import { enterLanes } from "../../src/workflows/merge/lane.js";
import { openTestStore } from "../support/store.js";

test("a run's transcript is capped, and one that was taken over keeps its cost but not its verdict", async () => {
  const { store, ticket } = await openTestStore();
  const account = { account: "key", lane: "metered", budget_usd: 1 };
  const run = await store.write((tx) =>
    startRun(tx, { ticket_id: ticket.id, overlay: "shop", repo: "", phase: "code", runner: "x", ...account }),
  );
  await store.write((tx) => closeOpenRuns(tx, ticket.id));
  const recorder = recordRun(store, run, "The prompt");
  for (let line = 1; line <= 20_001; line++) recorder.note({ kind: "text", text: String(line) });
  recorder.note({
    kind: "usage",
    usage: { costUsd: 2, inputTokens: 0, cacheReadTokens: 0, outputTokens: 0, model: null },
  });
  await recorder.end("finished");

  const last = store.db.selectFrom("transcripts").select("content").orderBy("id", "desc").limit(1);
  expect(await last.execute()).toEqual([{ content: "20000" }]);
  expect(await readRun(store, run)).toMatchObject({ outcome: "interrupted", cost_usd: 2 });
});

test.each([
  ["is due", 14_000, undefined],
  ["is running", 59_000, "claim"],
])("a ticket whose step %s keeps the merge lane, until nobody attends to it", async (_, milliseconds, move) => {
  const { context, store, ticket, clock } = await openTestStore();
  const change = { repo: { hosting: { kind: "local", path: "/app" } }, worktree: { base: "main" } };
  const other = await store.write(async (tx) => {
    await tx.db.updateTable("tickets").set({ state: "in_review" }).execute();
    await enqueueTask(tx, { kind: "merge", ticket_id: ticket.id, key: "deliver 1", machine: context.machine });
    if (move) await moveTask(tx, await latestTask(tx, { key: "deliver 1" }), move, { lease_until: tx.now + 60_000 });
    const { overlay, repo, issue, source, title, text } = ticket;
    return addTicket(tx, { key: "other", overlay, repo, issue, source, title, text });
  });
  const enter = async (who) => (await enterLanes({ context, ticket: who }, [change]))?.waiting.message;
  await enter(ticket);

  clock.now += milliseconds;
  expect(await enter(other)).toBe("T1 is merging first");
  clock.now += 2000;
  expect(await enter(other)).toBeUndefined();
});
