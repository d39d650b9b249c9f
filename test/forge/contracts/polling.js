import { describe, expect, test } from "vitest";
import { RateLimited } from "../../../src/core/ports/rate-limits.js";

function createCache() {
  const entries = new Map();
  return { entries, get: async (key) => entries.get(key), set: async (key, value) => void entries.set(key, value) };
}

/** What a forge with ETags and a quota does. `open` gives a pull request on a fake of the test's own. */
export function pollingContract(open) {
  describe("polling", () => {
    test("costs a later process nothing while nothing changes, and misses no change", async () => {
      const { server, remote, forgeWith, pull } = await open();
      const { number } = await remote.createIssue({ title: "Sums", assignees: ["owner"] });
      await remote.setCheck(pull.head, "test", "passed");
      await remote.approve(pull.number);
      const cache = createCache();
      async function poll() {
        const forge = forgeWith({ cache });
        return JSON.stringify([
          await forge.listIssues({ assignee: await forge.whoami() }),
          await forge.listPulls({ author: "owner" }),
          await forge.readChecks(await forge.readPull(pull.number)),
          await forge.listReviews(pull.number),
          await forge.listComments({ kind: "pull", number: pull.number }),
          await forge.blockedBy(number),
        ]);
      }
      const first = await poll();
      server.requests.length = 0;
      expect(await poll()).toBe(first);
      expect(new Set(server.requests.map(({ status }) => status))).toEqual(new Set([304]));
      await remote.createIssue({ title: "Brand new", assignees: ["owner"] });
      expect(await poll()).toContain("Brand new");
    });

    test("keeps tokens apart in a shared cache, and out of it", async () => {
      const { server, remote, forgeWith } = await open();
      const cache = createCache();
      await remote.createIssue({ title: "Pasted by mistake", body: server.token });
      await forgeWith({ cache }).listIssues();
      await forgeWith({ cache }).listPulls();
      await forgeWith({ cache, token: server.tokens.reviewer }).listPulls();
      expect(server.requests.map(({ headers }) => headers["if-none-match"])).toEqual(Array(3).fill(undefined));
      expect(cache.entries.size).toBe(3);
      expect(JSON.stringify([...cache.entries])).not.toContain("dummy-");
    });

    test("gets past a damaged cache", async () => {
      const { forgeWith } = await open();
      const cache = { get: async () => "{ damaged", set: async () => {} };
      expect(await forgeWith({ cache, reserve: 0.5 }).listPulls()).toHaveLength(1);
    });

    test("lists an issue once when a new one pushes it to the next page", async () => {
      const { server, remote, forge } = await open();
      for (let n = 0; n < 150; n++) await remote.createIssue({ title: `No. ${n}` });
      server.before(
        ({ query }) => query.page === "2",
        () => remote.createIssue({ title: "Late" }),
      );
      expect(await forge.listIssues()).toHaveLength(150);
    });
  });

  describe("the quota", () => {
    const resetsAt = Math.ceil(Date.now() / 1000) * 1000 + 3_600_000;
    const limitOf = (call) => call.catch((error) => error instanceof RateLimited && error.resetsAt);

    test("keeps its reserve from background clients, and for the user", async () => {
      const { server, forgeWith } = await open();
      server.setQuota({ limit: 100, remaining: 12, resetsAt });
      const cache = createCache();
      const background = () => forgeWith({ cache, reserve: 0.1 });
      await background().listPulls();
      await background().listIssues();
      expect(await limitOf(background().whoami())).toBe(resetsAt);
      expect(server.requests).toHaveLength(2);
      expect(await forgeWith({ cache }).whoami()).toBe("owner");
    });

    test("stops later processes too, once it is spent", async () => {
      const { server, forgeWith } = await open();
      server.setQuota({ limit: 100, remaining: 0, resetsAt });
      const cache = createCache();
      expect(await limitOf(forgeWith({ cache }).whoami())).toBe(resetsAt);
      expect(await limitOf(forgeWith({ cache }).closePull(1))).toBe(resetsAt);
      expect(server.requests).toHaveLength(1);
    });
  });
}
