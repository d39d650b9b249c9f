import { hash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isBusy, openSqlite } from "./sqlite.js";
import type { Store } from "./store.js";
import { LEASE_MS } from "./tasks.js";

const POLL_MS = 10;
const SHARED_POLL_MS = 250;
const RENEW_MS = 10_000;
/** A task renews its own lease with each write. This outlasts that, so a task whose lock has lapsed is fenced off. */
export const LOCK_LEASE_MS = LEASE_MS + 2 * RENEW_MS;

/** A lock is an exclusive transaction on an empty file, so the operating system releases it when its holder dies. */
function openLock(home: string, name: string) {
  mkdirSync(join(home, "locks"), { recursive: true, mode: 0o700 });
  const file = openSqlite(join(home, "locks", hash("sha1", name)), 0);
  return {
    release: () => file.close(),
    take() {
      try {
        file.exec("pragma journal_mode = off; begin exclusive");
        return true;
      } catch (error) {
        if (isBusy(error)) return false;
        throw error;
      }
    },
  };
}

/** Runs `work` while no other process or call on this machine holds the named lock. */
export async function withLock<T>(
  { home, signal }: { home: string; signal: AbortSignal },
  name: string,
  work: () => Promise<T>,
): Promise<T> {
  const lock = openLock(home, name);
  try {
    while (!lock.take()) await sleep(POLL_MS, undefined, { signal });
    return await work();
  } finally {
    lock.release();
  }
}

/**
 * The same for every machine of a shared store. Between machines it is a lease, so that one which is lost or frozen
 * holds the others up for little longer than its tasks would.
 */
export function withGlobalLock<T>(
  context: { home: string; signal: AbortSignal; machine: string; store: Store },
  name: string,
  work: () => Promise<T>,
): Promise<T> {
  const { signal, machine } = context;
  if (!context.store.isShared) return withLock(context, name, work);
  // Unfenced, so that a task which has been taken away still gives the lock back.
  const store = context.store.as("worker");
  const key = { name: hash("sha1", name), machine };
  const take = () =>
    store.write(({ db, now }) =>
      db
        .insertInto("locks")
        .values({ ...key, lease_until: now + LOCK_LEASE_MS })
        .onConflict((conflict) =>
          conflict
            .column("name")
            .doUpdateSet({ machine, lease_until: now + LOCK_LEASE_MS })
            .where((eb) => eb("locks.machine", "=", machine).or("locks.lease_until", "<", now)),
        )
        .returning("name")
        .executeTakeFirst(),
    );
  // Should this fail, the lease runs out by itself.
  const giveBack = () =>
    store
      .write(({ db }) =>
        db
          .deleteFrom("locks")
          .where((eb) => eb.and(key))
          .execute(),
      )
      .catch(() => {});

  return withLock(context, name, async () => {
    while (!(await take())) await sleep(SHARED_POLL_MS, undefined, { signal });
    const renewal = setInterval(() => void take().catch(() => {}), RENEW_MS);
    return work().finally(() => {
      clearInterval(renewal);
      return giveBack();
    });
  });
}

/** Like `withLock`, but gives false instead of waiting for a holder. */
export async function withLockIfFree(
  { home }: { home: string },
  name: string,
  work: () => Promise<void>,
): Promise<boolean> {
  const lock = openLock(home, name);
  try {
    // Two that try at the same instant can both be turned away, so each tries a few times.
    for (let tries = 1; !lock.take(); tries++) {
      if (tries === 5) return false;
      await sleep(POLL_MS * (1 + Math.random()));
    }
    await work();
    return true;
  } finally {
    lock.release();
  }
}
