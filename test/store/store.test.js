import { statSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { InvalidTransitionError } from "../../src/core/machines/machine.js";
import { readAttempt, writeOutside } from "../../src/runtime/outside-writes.js";
import { drain } from "../../src/runtime/drain.js";
import { passedAt, recordEvidence } from "../../src/store/evidence.js";
import { withLock } from "../../src/store/locks.js";
import { enqueueTask, fenceOf, LEASE_MS, listTasks, moveTask, wakeAll, wakeTasks } from "../../src/store/tasks.js";
import { moveTicket, readTicket } from "../../src/store/tickets.js";
import { openTestStore } from "../support/store.js";

const task = { kind: "plan", ticket_id: 1, key: "deliver 1", machine: "elsewhere" };
const finish = async () => ({ commit: async () => {} });

test("a move, its ledger event and its task commit together or not at all", async () => {
  const { store, events } = await openTestStore();
  const attempt = store.write(async (tx) => {
    await moveTicket(tx, 1, "scope");
    await enqueueTask(tx, task);
    await moveTicket(tx, 1, "start");
  });
  await expect(attempt).rejects.toThrow(InvalidTransitionError);
  expect([(await readTicket(store, 1)).state, await listTasks(store, 1), events]).toEqual(["not_started", [], []]);
  expect(await store.db.selectFrom("events").select("kind").execute()).toEqual([{ kind: "ticket.added" }]);
});

test("the store is private, and one from a newer t3 is left alone", async () => {
  const { context, store } = await openTestStore();
  expect(statSync(context.home).mode & 0o777).toBe(0o700);
  await store.write(({ db }) => db.updateTable("schema_version").set({ version: 9999 }).execute());
  await expect(readTicket(context.open({}).store, 1)).rejects.toThrow("written by a newer t3");
});

test("the newest evidence about a commit stands, and says nothing of another", async () => {
  const { store } = await openTestStore();
  const commit = { ticket_id: 1, repo: "app", head: "a" };
  const find = (kind, passed) => store.write((tx) => recordEvidence(tx, commit, kind, { passed, message: kind }));
  await find("checks", true);
  await find("review", true);
  await find("checks", false);
  expect(await passedAt(store, commit)).toEqual(new Set(["review"]));
  expect(await passedAt(store, { ...commit, head: "b" })).toEqual(new Set());
});

test("a lock is held by one at a time, and released by a failure", async () => {
  const { context } = await openTestStore();
  const steps = [];
  const hold = () =>
    withLock(context, "name", async () => {
      steps.push("in");
      await setImmediate();
      steps.push("out");
      throw new Error("Failed");
    });
  await Promise.allSettled([hold(), hold()]);
  expect(steps).toEqual(["in", "out", "in", "out"]);
});

describe("tasks", () => {
  async function claimedElsewhere(changes) {
    const opened = await openTestStore();
    const claimed = await opened.store.write(async (tx) => {
      await enqueueTask(tx, task);
      await enqueueTask(tx, task);
      const [pending] = await listTasks(tx, 1);
      return moveTask(tx, pending, "claim", { owner: "1@1", lease_until: tx.now + LEASE_MS, ...changes });
    });
    return { ...opened, claimed };
  }

  test("are left to their holder until the lease runs out, and then the holder is fenced off", async () => {
    const { context, store, clock, claimed } = await claimedElsewhere();
    const handler = vi.fn(finish);
    expect(await drain(context, 1, handler, 0)).toMatchObject({ kind: "other_process" });
    clock.now += LEASE_MS + 1;
    expect(await drain(context, 1, handler, 0)).toBeUndefined();
    expect(handler).toHaveBeenCalledOnce();
    const lateWrite = store.as("worker", fenceOf(claimed)).write((tx) => moveTicket(tx, 1, "scope"));
    await expect(lateWrite).rejects.toMatchObject({ problems: [{ code: "task_lost" }] });
  });

  test("cannot be written by a holder whose lease has run out, even if nobody else has taken them", async () => {
    const { store, clock, claimed } = await claimedElsewhere();
    const fenced = store.as("worker", fenceOf(claimed));
    for (const _ of [1, 2]) {
      clock.now += LEASE_MS;
      await fenced.write(async () => {});
    }
    clock.now += LEASE_MS + 1;
    const lateWrite = fenced.write((tx) => moveTicket(tx, 1, "scope"));
    await expect(lateWrite).rejects.toMatchObject({ problems: [{ code: "task_lost" }] });
    expect((await readTicket(store, 1)).state).toBe("not_started");
  });

  test.each([
    ["approval", true, (tx) => wakeTasks(tx, 1)],
    ["limit", true, (tx) => wakeAll(tx, "limit")],
    ["limit", false, (tx) => wakeAll(tx, "lane")],
    ["retry", false, (tx) => wakeTasks(tx, 1)],
  ])("that are woken just before they park for %s are due at once: %s", async (kind, isDue, wake) => {
    const { context, store, clock } = await openTestStore();
    await store.write((tx) => enqueueTask(tx, task));
    await drain(context, 1, () => store.write(wake).then(() => ({ waiting: { kind } })), 0);
    expect(await listTasks(store, 1)).toMatchObject([{ state: "parked", wake_at: isDue ? clock.now : null }]);
  });

  test("that keep killing their process fail, and say so", async () => {
    const { context, clock } = await claimedElsewhere({ lost_leases: 9 });
    clock.now += LEASE_MS + 1;
    await expect(drain(context, 1, finish, 0)).rejects.toThrow("The plan step was cut short 10 times");
  });
});

describe("an outside write", () => {
  const permit = { ticket: 1, approval: undefined };
  const writeOf = (act, readBack) => ({ key: "post", description: "Post", act: vi.fn(act), readBack });

  test("that landed unseen is found by the next attempt, and not repeated", async () => {
    const { context } = await openTestStore();
    const offline = () => Promise.reject(new Error("Offline"));
    await expect(writeOutside(context, permit, writeOf(offline, offline))).rejects.toThrow("Offline");
    const again = writeOf(
      async () => {},
      async () => "posted",
    );
    expect(await writeOutside(context, permit, again)).toBe("posted");
    expect(again.act).not.toHaveBeenCalled();
  });

  test("that timed out is given its time from then, and not from when it was sent", async () => {
    const { context, clock } = await openTestStore();
    const timeOut = async () => {
      clock.now += 60_000;
      throw new Error("No answer");
    };
    await expect(
      writeOutside(
        context,
        permit,
        writeOf(timeOut, async () => undefined),
      ),
    ).rejects.toThrow("No answer");
    const looks = [undefined, "posted"];
    const again = writeOf(
      async () => {},
      async () => looks.shift(),
    );
    expect(await writeOutside(context, permit, again)).toBe("posted");
    expect(again.act).not.toHaveBeenCalled();
  });

  test("that takes minutes is on record as under way, should its process die", async () => {
    const { context, store, clock } = await openTestStore();
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    onTestFinished(() => void vi.useRealTimers());
    const write = writeOf(
      async () => {
        clock.now += 120_000;
        vi.advanceTimersByTime(5000);
        await expect
          .poll(() => readAttempt(store, write.key), { timeout: 20_000 })
          .toMatchObject({ state: "intended", at: clock.now });
      },
      async () => "posted",
    );
    expect(await writeOutside(context, permit, write)).toBe("posted");
    expect(write.act).toHaveResolved();
  });

  test("that was accepted but cannot be read back is a failure", async () => {
    const { context, events } = await openTestStore();
    const write = writeOf(
      async () => {},
      async () => undefined,
    );
    await expect(writeOutside(context, permit, write)).rejects.toThrow("reading back does not show it");
    expect(events.map(({ kind }) => kind)).toEqual(["write.intended"]);
  });
});
