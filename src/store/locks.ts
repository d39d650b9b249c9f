import { hash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isBusy, openSqlite } from "./sqlite.js";

const POLL_MS = 10;

/**
 * Runs `work` while no other process or call on this machine holds the named lock. The lock is an exclusive
 * transaction on an empty file, so the operating system releases it when its holder dies.
 */
export async function withLock<T>(
  { home, signal }: { home: string; signal: AbortSignal },
  name: string,
  work: () => Promise<T>,
): Promise<T> {
  mkdirSync(join(home, "locks"), { recursive: true, mode: 0o700 });
  const file = openSqlite(join(home, "locks", hash("sha1", name)), 0);
  const tryLock = () => {
    try {
      file.exec("pragma journal_mode = off; begin exclusive");
      return true;
    } catch (error) {
      if (isBusy(error)) return false;
      throw error;
    }
  };
  try {
    while (!tryLock()) await sleep(POLL_MS, undefined, { signal });
    return await work();
  } finally {
    file.close();
  }
}
