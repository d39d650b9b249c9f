import { setTimeout as sleep } from "node:timers/promises";
import { type Failures, type Reply, reasonOf } from "./failures.js";
import type { Memory } from "./memory.js";

/** A rate limit that ends this soon is waited out. */
const SHORT_PAUSE_MS = 5000;
export const DEFAULT_PAUSE_MS = 60_000;

/** When each token may next write. The forge counts by account, so all of a process's clients share this. */
const nextWrites = new Map<string, number>();

/** GitHub's headers have the prefix, and GitLab's do not. One that is missing is NaN, which fails every comparison. */
function quotaOf({ headers }: Reply) {
  const figure = (name: string) =>
    Number.parseInt(headers.get(`x-ratelimit-${name}`) ?? headers.get(`ratelimit-${name}`) ?? "");
  return { limit: figure("limit"), remaining: figure("remaining"), resetsAt: figure("reset") * 1000 };
}

/** Until when the forge wants to be left alone. Undefined unless the reply is a refusal for a rate limit. */
function pauseAskedBy(reply: Reply): number | undefined {
  const { status, headers } = reply;
  if (status !== 403 && status !== 429) return undefined;
  const now = Date.now();
  const retryAfter = Number.parseInt(headers.get("retry-after") ?? "") * 1000;
  if (retryAfter >= 0) return now + retryAfter;
  const { remaining, resetsAt } = quotaOf(reply);
  if (remaining === 0 && resetsAt > now) return resetsAt;
  const isLimit = remaining === 0 || status === 429 || /rate limit/i.test(reasonOf(reply));
  return isLimit ? now + DEFAULT_PAUSE_MS : undefined;
}

interface Limits {
  reserve: number | undefined;
  writeGapMs: number | undefined;
}

export type Quota = ReturnType<typeof createQuota>;

/** Keeps one token within its rate limits, which outlast the process if its memory does. */
export function createQuota(memory: Memory, failures: Failures, signal: AbortSignal, limits: Limits) {
  const { reserve = 0, writeGapMs = 0 } = limits;
  const reserveName = `reserve of ${reserve}`;

  async function waitUntil(time: number) {
    if (time > Date.now()) await sleep(time - Date.now(), undefined, { signal });
  }

  return {
    /** Returns once a request may be sent, or throws if that is not soon. */
    async awaitTurn(isWrite: boolean): Promise<void> {
      const pausedUntil = await memory.recallDeadline("pause");
      if (pausedUntil > Date.now() + SHORT_PAUSE_MS) throw failures.rateLimited(pausedUntil);
      const reservedUntil = reserve > 0 ? await memory.recallDeadline(reserveName) : 0;
      if (reservedUntil > Date.now()) throw failures.reserveReached(reservedUntil);
      await waitUntil(pausedUntil);
      if (!isWrite || writeGapMs === 0) return;
      const turn = Math.max(Date.now(), nextWrites.get(memory.scope) ?? 0);
      nextWrites.set(memory.scope, turn + writeGapMs);
      await waitUntil(turn);
    },

    /** Takes note of a reply. If it refuses for a rate limit, gives the time at which that ends. */
    async observe(reply: Reply): Promise<number | undefined> {
      const { limit, remaining, resetsAt } = quotaOf(reply);
      // GitHub's GraphQL has a quota of its own, which says nothing about the rest.
      const isMainQuota = (reply.headers.get("x-ratelimit-resource") ?? "core") === "core";
      if (reserve > 0 && isMainQuota && remaining <= limit * reserve) await memory.keepDeadline(reserveName, resetsAt);
      const pausedUntil = pauseAskedBy(reply);
      if (pausedUntil !== undefined) await memory.keepDeadline("pause", pausedUntil);
      return pausedUntil;
    },
  };
}
