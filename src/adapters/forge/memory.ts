import { hash } from "node:crypto";
import * as z from "zod";
import type { ResponseCache } from "../../core/ports/rate-limits.js";
import { jsonOf, type Reply } from "./failures.js";

const KEPT_ENTRIES = 200;
const KEPT_HEADERS = ["etag", "link", "x-next-page", "x-oauth-scopes"];

const storedSchema = z.object({ headers: z.record(z.string(), z.string()), text: z.string() });

function createRecentCache(): ResponseCache {
  const entries = new Map<string, string>();
  async function set(key: string, value: string) {
    entries.delete(key);
    entries.set(key, value);
    const [oldest] = entries.keys();
    if (oldest !== undefined && entries.size > KEPT_ENTRIES) entries.delete(oldest);
  }
  return {
    set,
    async get(key) {
      const value = entries.get(key);
      if (value !== undefined) await set(key, value);
      return value;
    },
  };
}

export type Memory = ReturnType<typeof createMemory>;

/** What one token has learnt from one server. Another token, which may see less, shares none of it. */
export function createMemory(server: string, token: string, cache = createRecentCache()) {
  const scope = hash("sha256", `${server} ${token}`).slice(0, 32);
  return {
    scope,

    async recallReply(url: string) {
      return storedSchema.safeParse(jsonOf((await cache.get(`${scope} ${url}`)) ?? "")).data;
    },

    async keepReply(url: string, { status, headers, text }: Reply): Promise<void> {
      if (status !== 200 || !headers.has("etag")) return;
      const kept = Object.fromEntries([...headers].filter(([name]) => KEPT_HEADERS.includes(name)));
      await cache.set(`${scope} ${url}`, JSON.stringify({ headers: kept, text }));
    },

    /** The time until which a named fact holds, or zero. */
    recallDeadline: async (name: string) => Number(await cache.get(`${scope} ${name}`)) || 0,
    keepDeadline: (name: string, time: number) => cache.set(`${scope} ${name}`, String(time)),
  };
}
