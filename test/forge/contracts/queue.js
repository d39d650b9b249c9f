import { describe, expect, test } from "vitest";
import { openProject } from "../../support/forge-contract.js";

/** What a forge does whose base branch requires a merge queue or train. `by` goes to `requireMergeQueue`. */
export function queueContract(connect, by) {
  async function openQueue() {
    const project = await openProject(connect);
    await project.remote.requireMergeQueue("main", by);
    return { ...project, pull: await project.openPull() };
  }

  describe(`with a merge queue required by ${by}`, () => {
    test("queues once, and has not merged until the queue has run", async () => {
      const { forge, remote, pull, merge, fetchBase } = await openQueue();
      const before = await fetchBase();
      expect(pull.queued).toBe(false);
      expect([await merge(pull), await merge(pull)]).toEqual([{ kind: "queued" }, { kind: "queued" }]);
      expect(await forge.readPull(pull.number)).toMatchObject({ state: "open", queued: true });
      expect([await fetchBase(), remote.state.mergeQueue.length]).toEqual([before, 1]);

      await remote.processQueue();
      expect(await forge.readPull(pull.number)).toMatchObject({ state: "merged", queued: false, head: pull.head });
      expect(await merge(pull)).toEqual({ kind: "merged" });
    });

    test("shows an ejection, and can queue again", async () => {
      const { forge, remote, pull, merge } = await openQueue();
      await merge(pull);
      await remote.ejectFromQueue(pull.number);
      expect(await forge.readPull(pull.number)).toMatchObject({ state: "open", queued: false });
      expect(await merge(pull)).toEqual({ kind: "queued" });
      expect((await forge.findPull(pull.branch)).queued).toBe(true);
    });

    test("takes a pull request out again", async () => {
      const { forge, remote, pull, merge } = await openQueue();
      await merge(pull);
      await forge.dequeue(pull.number);
      await remote.processQueue();
      expect(await forge.readPull(pull.number)).toMatchObject({ state: "open", queued: false });
    });

    test("does not take a merge in the middle of a reading for an ejection", async () => {
      const { server, forge, remote, pull, merge } = await openQueue();
      await merge(pull);
      const isAboutQueue = ({ method, path }) => method === "GET" && /timeline|merge_trains/.test(path);
      server.before(
        (request) => isAboutQueue(request) && remote.state.mergeQueue.includes(remote.state.pull(pull.number)),
        () => remote.processQueue(),
      );
      expect(await forge.readPull(pull.number)).not.toMatchObject({ state: "open", queued: false });
      expect((await forge.readPull(pull.number)).state).toBe("merged");
    });

    test("does not queue a push that lands just before the call", async () => {
      const { server, remote, pull, merge, push } = await openQueue();
      const isOurs = ({ path, body }) =>
        body?.variables?.sha === pull.head || (body?.sha === pull.head && /train/.test(path));
      server.before(isOurs, () => remote.state.pull(pull.number).head === pull.head && push(pull.branch));
      expect(await merge(pull)).toEqual({ kind: "head_moved" });
      expect(remote.state.mergeQueue).toEqual([]);
    });

    test("does not queue a draft", async () => {
      const { remote, pull, merge } = await openQueue();
      await remote.markDraft(pull.number);
      expect(await merge(pull)).toEqual({ kind: "blocked", reason: expect.stringContaining("draft") });
    });
  });
}
