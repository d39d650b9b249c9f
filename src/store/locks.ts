import { hash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isBusy, openSqlite } from "./sqlite.js";

const POLL_MS = 10;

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

/** The same, but gives false instead of waiting for a holder. */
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
