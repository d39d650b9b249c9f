import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createScratch } from "./scratch.js";

const run = promisify(execFile);

const patience = { timeout: 30_000, interval: 100 };
export const eventually = (read) => expect.poll(read, patience);

/** The one problem that a call fails with. */
export async function problemOf(call) {
  const { problems } = await call.then(
    (value) => expect.unreachable(`It succeeded with ${JSON.stringify(value)}.`),
    (error) => (error.problems ? error : Promise.reject(error)),
  );
  expect(problems).toEqual([{ code: expect.any(String), message: expect.any(String), next: expect.any(String) }]);
  return problems[0];
}

/**
 * A repository with a forge, and a working copy that pushes to it. `connect(scratch, path, options)` publishes the
 * repository at `path` and returns `{ forge, remote }`. Of `remote`, the `Forge` contract uses only `pushUrl`, which
 * may be the path of a bare repository, and `setCheck(sha, name, state, log)`.
 */
export async function openProject(connect, options) {
  const scratch = createScratch();
  const path = scratch.createRepo("project");
  const connected = await connect(scratch, path, options);
  const { forge, remote } = connected;
  const git = async (...args) => (await run("git", args, { cwd: path, env: scratch.env })).stdout.trim();

  /** Adds a commit to a branch, which starts from main if it is new, and returns its SHA. */
  async function push(branch, files = { [`${randomUUID()}.txt`]: "Text\n" }) {
    await git("switch", ...((await git("branch", "--list", branch)) ? [branch] : ["--create", branch, "main"]));
    const sha = scratch.commit(path, files);
    await git("push", remote.pushUrl, branch);
    return sha;
  }

  async function openPull({ branch = "fix/sum", files, title = "Fix the sum", body = "It was off by one." } = {}) {
    await push(branch, files);
    await forge.createPull({ branch, base: "main", title, body });
    return forge.findPull(branch);
  }

  /** Asks again for as long as the forge is not ready, as its callers do. */
  async function merge({ number, head }, request) {
    const attempt = async () => {
      const outcome = await forge.merge(number, {
        sha: head,
        title: "Land the fix",
        body: "With a reason.",
        ...request,
      });
      return outcome.kind !== "not_ready" && outcome;
    };
    return vi.waitUntil(attempt, patience);
  }

  /** The tip of main on the forge. */
  async function fetchBase() {
    await git("fetch", remote.pushUrl, "main");
    return git("rev-parse", "FETCH_HEAD");
  }

  const checksOf = async (pull) => (await forge.readChecks(pull)).map(({ name, state }) => `${name}: ${state}`).sort();

  return { ...connected, git, push, openPull, merge, fetchBase, checksOf };
}

/** A `connect` for `openProject`, given a way to get the running server, and the adapter for its kind. */
export const connectTo = (getServer, createForge) => async (_scratch, path, options) => {
  const server = getServer();
  const remote = await server.createRepo(`project-${randomUUID()}`, { from: path, ...options });
  const forgeWith = ({ token = server.token, signal = new AbortController().signal, cache, reserve, ...address }) =>
    createForge({ kind: server.kind, url: server.url, repo: remote.repo, ...address }, token, signal, {
      cache,
      reserve,
    });
  return { server, remote, forgeWith, forge: forgeWith({}) };
};

/** A project with one open pull request, on a fake that is this test's own. Its list of requests starts out empty. */
export async function openPullOnFake(server, createForge, options) {
  onTestFinished(server.stop);
  const project = await openProject(connectTo(() => server, createForge));
  const pull = await project.openPull(options);
  server.requests.length = 0;
  return { ...project, pull };
}

/** What every `Forge` does, the local one included. */
export function forgeContract(connect) {
  describe("as a forge", () => {
    test("finds a pull request by its branch, and follows the branch", async () => {
      const { forge, openPull, push, git } = await openProject(connect);
      expect(await forge.findPull("fix/sum")).toBeUndefined();
      const pull = await openPull();
      const head = await git("rev-parse", "fix/sum");
      expect(pull).toMatchObject({ state: "open", draft: false, branch: "fix/sum", base: "main", head });
      expect(pull.url).toMatch(new RegExp(`/${pull.number}$`));
      expect(await forge.findPull("fix")).toBeUndefined();
      expect(await forge.findPull("fix", "main")).toBeUndefined();
      expect((await forge.findPull("fix/sum", "main")).number).toBe(pull.number);

      const pushed = await push("fix/sum");
      expect((await forge.readPull(pull.number)).head).toBe(pushed);
      await eventually(() => forge.readPull(pull.number)).toEqual({ ...pull, head: pushed, mergeable: "yes" });
    });

    test("finds the newest pull request of a branch, in any state", async () => {
      const { forge, openPull, merge } = await openProject(connect);
      const first = await openPull();
      await forge.closePull(first.number);
      expect(await forge.findPull("fix/sum")).toMatchObject({ number: first.number, state: "closed" });
      expect((await merge(first)).kind).toBe("blocked");

      const second = await openPull();
      expect(second.state).toBe("open");
      expect(second.number).toBeGreaterThan(first.number);
    });

    test("says that an unknown pull request is not found", async () => {
      const { forge } = await openProject(connect);
      expect((await problemOf(forge.readPull(404))).code).toBe("forge_not_found");
    });

    test("reports the latest result of a check, for that head alone", async () => {
      const { forge, remote, openPull, push, checksOf } = await openProject(connect);
      const pull = await openPull();
      expect(await checksOf(pull)).toEqual([]);

      await remote.setCheck(pull.head, "checks", "failed", "Expected 3, got 4");
      const [check] = await forge.readChecks(pull);
      expect([check.state, await check.readLog()]).toEqual(["failed", "Expected 3, got 4"]);
      await remote.setCheck(pull.head, "checks", "passed", "");
      expect(await checksOf(pull)).toEqual(["checks: passed"]);

      await push("fix/sum");
      expect(await checksOf(await forge.readPull(pull.number))).toEqual([]);
    });

    test.each([
      { method: undefined, parents: 1, subject: /^Land the fix/ },
      { method: "squash", parents: 1, subject: /^Land the fix/ },
      { method: "merge", parents: 2, subject: /^Land the fix/ },
      { method: "rebase", parents: 1, subject: /^Change files/ },
    ])("merges with the method $method", async ({ method, parents, subject }) => {
      const { forge, remote, openPull, merge, fetchBase, git } = await openProject(connect);
      // On GitLab it is the project's settings that decide whether there is a merge commit.
      await remote.allowMergeMethods?.(method ? [method] : ["squash", "rebase"]);
      const pull = await openPull({ files: { "sum.js": "a + b\n" } });
      expect(await merge(pull, { method })).toEqual({ kind: "merged" });

      const tip = await fetchBase();
      expect(await git("show", `${tip}:sum.js`)).toBe("a + b");
      expect((await git("log", "-1", "--format=%P", tip)).split(" ")).toHaveLength(parents);
      expect(await git("log", "-1", "--format=%s", tip)).toMatch(subject);
      expect(await forge.findPull("fix/sum")).toMatchObject({ state: "merged", head: pull.head });
    });

    test("refuses to merge once the head has moved", async () => {
      const { forge, openPull, push, merge, fetchBase } = await openProject(connect);
      const pull = await openPull();
      const before = await fetchBase();
      await push("fix/sum");
      expect(await merge(pull)).toEqual({ kind: "head_moved" });
      expect(await fetchBase()).toBe(before);
      expect((await forge.readPull(pull.number)).state).toBe("open");
    });

    test("tells of a conflict, and does not merge it", async () => {
      const { forge, openPull, push, merge, fetchBase } = await openProject(connect);
      const pull = await openPull({ files: { "README.md": "Ours\n" } });
      const before = await push("main", { "README.md": "Theirs\n" });
      await eventually(async () => (await forge.readPull(pull.number)).mergeable).toBe("conflict");
      expect(await merge(pull)).toEqual({ kind: "blocked", reason: expect.stringContaining("conflicts") });
      expect(await fetchBase()).toBe(before);
    });

    test("keeps what the base gained meanwhile", async () => {
      const { openPull, push, merge, fetchBase, git } = await openProject(connect);
      const pull = await openPull({ files: { "ours.txt": "Ours\n" } });
      await push("main", { "theirs.txt": "Theirs\n" });
      expect(await merge(pull)).toEqual({ kind: "merged" });
      expect(await git("ls-tree", "--name-only", await fetchBase())).toBe("README.md\nours.txt\ntheirs.txt");
    });

    test("merges once, and remembers the merged head whatever becomes of the branch", async () => {
      const { forge, remote, openPull, push, merge, fetchBase, git } = await openProject(connect);
      const pull = await openPull();
      await merge(pull);
      const tip = await fetchBase();
      await merge(pull);
      expect(await fetchBase()).toBe(tip);

      const merged = { number: pull.number, state: "merged", branch: "fix/sum", head: pull.head };
      await push("fix/sum");
      expect(await forge.findPull("fix/sum")).toMatchObject(merged);
      await git("push", remote.pushUrl, ":fix/sum");
      expect(await forge.findPull("fix/sum")).toMatchObject(merged);
    });
  });
}

/** What a `HostedForge` does besides. `connect` comes from `connectTo`. */
export function hostedForgeContract(connect) {
  describe("as a hosted forge", () => {
    test("confirms access only for a token that may push", async () => {
      const { server, forge, forgeWith } = await openProject(connect, { private: false });
      await forge.verifyAccess();
      await forgeWith({ token: server.tokens.reviewer }).verifyAccess();
      const codeWith = async (options) => (await problemOf(forgeWith(options).verifyAccess())).code;
      expect(await codeWith({ token: server.tokens.stranger })).toBe("forge_token_rejected");
      const readOnly = await server.issueToken("owner", { readOnly: true });
      expect(await codeWith({ token: readOnly })).toBe("forge_token_rejected");
      expect(await codeWith({ token: "dummy-unknown" })).toBe("forge_token_rejected");
      expect(await codeWith({ repo: "owner/missing" })).toBe("forge_not_found");
      expect(await codeWith({ url: `${server.url}/wrong/place` })).toBe("forge_error");
    });

    test("hides a private repository from a stranger", async () => {
      const { server, remote, forgeWith, git } = await openProject(connect);
      const forge = forgeWith({ token: server.tokens.stranger });
      expect((await problemOf(forge.verifyAccess())).code).toBe("forge_not_found");
      await expect(git("ls-remote", remote.cloneUrl.replace("//", "//owner:dummy@"))).rejects.toThrow(/Authentication/);
    });

    test("knows who may write", async () => {
      const { forge } = await openProject(connect, { private: false });
      const logins = ["owner", "reviewer", "stranger", "nobody", "ghost", "stranger/../owner"];
      expect(await Promise.all(logins.map(forge.canWrite))).toEqual([true, true, false, false, false, false]);
    });

    test("reads an issue with all its comments, oldest first", async () => {
      const { forge, remote } = await openProject(connect, { private: false });
      const issue = { title: "Sums are wrong ✗", body: "1 + 2 gives `4`", author: "stranger" };
      const { number, url } = await remote.createIssue(issue);
      const comments = Array.from({ length: 105 }, (_, n) => ({
        author: n % 2 ? "owner" : "stranger",
        body: `No. ${n}`,
      }));
      for (const { body, author } of comments) await remote.comment(number, body, author);
      expect(await forge.readIssue(number)).toMatchObject({ ...issue, number, url, open: true, comments });

      const bare = await remote.createIssue({ title: "No body" });
      expect(await forge.readIssue(bare.number)).toMatchObject({ body: "", comments: [] });
    });

    test("takes neither a pull request nor nothing for an issue", async () => {
      const { server, forge, openPull } = await openProject(connect);
      const { number } = await openPull();
      const code = server.kind === "gitlab" ? "forge_not_found" : "not_an_issue";
      expect((await problemOf(forge.readIssue(number))).code).toBe(code);
      expect((await problemOf(forge.readIssue(404))).code).toBe("forge_not_found");
    });

    test("closes the issue that a merged pull request names, however long its text", async () => {
      const { forge, remote, openPull, merge } = await openProject(connect);
      const { number } = await remote.createIssue({ title: "Sums are wrong" });
      await merge(await openPull({ title: "Long ".repeat(100), body: `${"🌳 ".repeat(40_000)}\n\nCloses #${number}` }));
      await eventually(() => remote.issueIsOpen(number)).toBe(false);
      expect((await forge.readIssue(number)).open).toBe(false);
      expect((await remote.pulls())[0].body.isWellFormed()).toBe(true);
    });

    test("creates a branch's pull request once, and edits it", async () => {
      const { forge, remote, openPull } = await openProject(connect);
      const branch = "fix/a+b#1&c%2F";
      const { number, head } = await openPull({ branch, files: { "sum.js": "a + b\n" } });
      await forge.createPull({ branch, base: "main", title: "Again", body: "" });
      const text = { title: 'Fix "sums" ✓', body: "One\n\n<two>" };
      await forge.editPull(number, text);
      expect(await remote.pulls()).toEqual([{ number, state: "open", head, branch, base: "main", ...text }]);
      expect(await remote.branches()).toEqual([branch, "main"]);
      expect(await remote.readFile(head, "sum.js")).toBe("a + b\n");

      await remote.closePull(number);
      expect((await forge.readPull(number)).state).toBe("closed");
    });

    test("fails to create a pull request from a branch that was never pushed", async () => {
      const { forge, remote } = await openProject(connect);
      await problemOf(forge.createPull({ branch: "missing", base: "main", title: "Fix", body: "" }));
      expect(await remote.pulls()).toEqual([]);
    });

    test.each([0, 60, 120])("finds the failure at place %i among 121 checks", async (place) => {
      const { remote, openPull, checksOf } = await openProject(connect);
      const pull = await openPull();
      for (let n = 0; n <= 120; n++) await remote.setCheck(pull.head, `job ${n}`, n === place ? "failed" : "passed");
      const checks = await checksOf(pull);
      expect(checks).toHaveLength(121);
      expect(checks.filter((check) => !check.endsWith("passed"))).toEqual([`job ${place}: failed`]);
    });

    test("keeps a request for changes standing until its reviewer approves", async () => {
      const { forge, remote, openPull, push } = await openProject(connect);
      const { number } = await openPull();
      expect(await forge.changesRequestedBy(number)).toEqual([]);
      await remote.approve(number);
      await remote.requestChanges(number);
      await remote.commentInReview(number);
      await push("fix/sum");
      expect(await forge.changesRequestedBy(number)).toEqual(["reviewer"]);
      await remote.approve(number);
      expect(await forge.changesRequestedBy(number)).toEqual([]);
    });

    test("does not merge a draft, or take it for a conflict", async () => {
      const { forge, remote, openPull, merge } = await openProject(connect);
      const pull = await openPull();
      await remote.markDraft(pull.number);
      const { draft, mergeable } = await forge.readPull(pull.number);
      expect([draft, mergeable === "conflict"]).toEqual([true, false]);
      expect(await merge(pull)).toEqual({ kind: "blocked", reason: expect.stringMatching(/draft|work in progress/i) });
    });

    test("merges only as the repository allows", async () => {
      const { remote, openPull, merge, fetchBase, git } = await openProject(connect);
      await remote.allowMergeMethods(["merge", "rebase"]);
      const pull = await openPull();
      expect((await merge(pull, { method: "squash" })).kind).toBe("blocked");
      expect(await merge(pull)).toEqual({ kind: "merged" });
      expect(await git("rev-parse", `${await fetchBase()}^2`)).toBe(pull.head);
    });

    test("takes a repeated merge for done, and never sends one without a SHA", async () => {
      const { forge, openPull, merge } = await openProject(connect);
      const pull = await openPull();
      await expect(forge.merge(pull.number, { sha: "", title: "Fix", body: "" })).rejects.toThrow();
      expect((await forge.readPull(pull.number)).state).toBe("open");
      expect([await merge(pull), await merge(pull)]).toEqual([{ kind: "merged" }, { kind: "merged" }]);
    });
  });
}

/** What a forge does whose branches can require checks by name, which GitLab's cannot. */
export function requiredChecksContract(connect) {
  test("waits for a required check that has not reported", async () => {
    const { forge, remote, push, merge, checksOf } = await openProject(connect);
    await push("release/1");
    await push("fix/sum");
    await forge.createPull({ branch: "fix/sum", base: "release/1", title: "Fix", body: "" });
    const pull = await forge.findPull("fix/sum");
    await remote.requireChecks("release/1", ["CI / test (push)"]);
    await remote.setCheck(pull.head, "lint", "pending");
    expect(await checksOf(pull)).toEqual(["CI / test (push): pending", "lint: pending"]);
    expect(await merge(pull)).toEqual({ kind: "blocked", reason: expect.stringMatching(/required status check/i) });

    await remote.setCheck(pull.head, "CI / test (push)", "passed");
    expect(await checksOf(pull)).toEqual(["CI / test (push): passed", "lint: pending"]);
    expect(await merge(pull)).toEqual({ kind: "merged" });
  });
}
