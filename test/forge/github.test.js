import { describe, expect, test } from "vitest";
import { problemOf } from "../support/forge-contract.js";
import { openGitHubPull } from "../support/github/project.js";
import { startGitHub } from "../support/github/server.js";

const mergeOf = ({ head }) => ({ sha: head, title: "Fix", body: "" });
const otherApp = { id: 7, slug: "other-ci" };

describe("checks", () => {
  test("are the check runs and the statuses together, and an unknown result has failed", async () => {
    const { remote, pull, checksOf } = await openGitHubPull();
    const passing = ["success", "neutral", "skipped"];
    const failing = ["failure", "cancelled", "timed_out", "action_required", "stale", "startup_failure", "novel"];
    for (const conclusion of [...passing, ...failing, null]) {
      remote.addCheckRun(pull.head, { name: String(conclusion), conclusion, app: otherApp });
    }
    remote.addStatus(pull.head, { context: "success", state: "error" });
    remote.addStatus(pull.head, { context: "deploy", state: "pending" });
    const expected = [...passing.map((name) => `${name}: passed`), ...failing.map((name) => `${name}: failed`)];
    expect(await checksOf(pull)).toEqual([...expected, "null: pending", "success: failed", "deploy: pending"].sort());
  });

  test("include a status that arrives behind a full, unchanged page", async () => {
    const { remote, forge, pull } = await openGitHubPull();
    for (let n = 0; n < 100; n++) remote.addStatus(pull.head, { context: `job ${n}`, state: "success" });
    expect(await forge.readChecks(pull)).toHaveLength(100);
    remote.addStatus(pull.head, { context: "last", state: "failure" });
    expect((await forge.readChecks(pull)).at(-1)).toMatchObject({ name: "last", state: "failed" });
  });

  test("leave out a job that its workflow has run again", async () => {
    const { remote, pull, checksOf } = await openGitHubPull();
    remote.addWorkflowRun(pull.head, "ci", { conclusion: "cancelled", jobs: { test: "cancelled" } });
    remote.addWorkflowRun(pull.head, "ci", { conclusion: "success", jobs: { test: "success" } });
    expect(await checksOf(pull)).toEqual(["test: passed"]);
  });

  test.each([
    ["another workflow", "docs", "pull_request"],
    ["another event", "ci", "push"],
  ])("keep a failure beside a newer job of the same name from %s", async (_, workflow, event) => {
    const { remote, pull, checksOf } = await openGitHubPull();
    remote.addWorkflowRun(pull.head, "ci", { conclusion: "failure", jobs: { test: "failure" } });
    remote.addWorkflowRun(pull.head, workflow, { conclusion: "success", event, jobs: { test: "success" } });
    expect(await checksOf(pull)).toEqual(["test: failed", "test: passed"]);
  });

  test("keep every job when the token cannot see workflows", async () => {
    const { server, remote, pull, checksOf } = await openGitHubPull();
    remote.addWorkflowRun(pull.head, "ci", { conclusion: "failure", jobs: { test: "failure" } });
    remote.addWorkflowRun(pull.head, "ci", { conclusion: "success", jobs: { test: "success" } });
    server.fail(/actions\/runs$/, { status: 403 });
    expect(await checksOf(pull)).toEqual(["test: failed", "test: passed"]);
  });

  test("include a workflow that is between jobs or could not start", async () => {
    const { remote, pull, checksOf } = await openGitHubPull();
    remote.addWorkflowRun(pull.head, "ci", { conclusion: null, jobs: { build: "success" } });
    remote.addWorkflowRun(pull.head, "broken", { conclusion: "startup_failure" });
    expect(await checksOf(pull)).toEqual([
      ".github/workflows/broken.yml: failed",
      ".github/workflows/ci.yml: pending",
      "build: passed",
    ]);
  });

  test("await what protection and rulesets require, from the app that they name", async () => {
    const { remote, pull, checksOf } = await openGitHubPull();
    await remote.requireChecks("main", ["build", { context: "scan", app: otherApp.id }]);
    remote.requireChecksByRule("main", ["build", { context: "sign", app: otherApp.id }]);
    await remote.setCheck(pull.head, "scan", "passed");
    expect(await checksOf(pull)).toEqual(["build: pending", "scan: passed", "scan: pending", "sign: pending"]);

    remote.addStatus(pull.head, { context: "build", state: "success" });
    for (const name of ["scan", "sign"]) remote.addCheckRun(pull.head, { name, conclusion: "success", app: otherApp });
    expect(await checksOf(pull)).toEqual(["build: passed", "scan: passed", "scan: passed", "sign: passed"]);
  });

  test.each([/check-runs$/, /status$/, /[^s]\/branches\/main$/, /rules\/branches/])(
    "are unknown, not empty, when %s is forbidden",
    async (pattern) => {
      const { server, forge, pull } = await openGitHubPull();
      server.fail(pattern, { status: 403, message: "Resource not accessible by personal access token" });
      expect((await problemOf(forge.readChecks(pull))).code).toBe("forge_token_rejected");
    },
  );

  test.each([{ status: 404 }, { status: 403, message: "Upgrade to GitHub Pro or make this repository public." }])(
    "need no rulesets where there are none to be had: %o",
    async (fault) => {
      const { server, remote, pull, checksOf } = await openGitHubPull();
      await remote.setCheck(pull.head, "test", "passed");
      server.fail(/rules\/branches/, fault);
      expect(await checksOf(pull)).toEqual(["test: passed"]);
    },
  );

  test("give the end of a long log, or the summary once the log has gone", async () => {
    const { server, remote, forge, pull } = await openGitHubPull();
    const log = `${"Passing line\n".repeat(100_000)}The reason`;
    remote.addCheckRun(pull.head, { name: "test", conclusion: "failure", log, summary: "One failure" });
    const [check] = await forge.readChecks(pull);
    const end = await check.readLog();
    expect([end.endsWith("Passing line\nThe reason"), end.length <= 64_000]).toEqual([true, true]);
    server.fail(/logs$/, { status: 410 });
    expect(await check.readLog()).toBe("One failure");
  });
});

describe("pull requests", () => {
  test("have unknown mergeability while GitHub works it out", async () => {
    const { forge, pull } = await openGitHubPull();
    expect([pull.mergeable, (await forge.readPull(pull.number)).mergeable]).toEqual(["unknown", "yes"]);
  });

  test("from a fork are not ours", async () => {
    const { remote, forge, pull } = await openGitHubPull();
    await remote.state.addPull({ branch: pull.branch, base: "main", title: "Theirs", author: "stranger", forkId: 1 });
    expect((await forge.findPull(pull.branch)).number).toBe(pull.number);
  });

  test("lose a request for changes that is dismissed, and gain one behind a full, unchanged page", async () => {
    const { remote, forge, pull } = await openGitHubPull();
    remote.addReview(pull.number, "DISMISSED");
    for (let n = 1; n < 100; n++) await remote.commentInReview(pull.number);
    expect(await forge.changesRequestedBy(pull.number)).toEqual([]);
    remote.addReview(pull.number, "CHANGES_REQUESTED", null);
    expect(await forge.changesRequestedBy(pull.number)).toEqual(["ghost"]);
  });
});

describe("merging", () => {
  test("is refused by the forge when a push lands just before the call", async () => {
    const { server, forge, pull, push } = await openGitHubPull();
    server.before(/^PUT .*merge$/, () => push(pull.branch));
    expect(await forge.merge(pull.number, mergeOf(pull))).toEqual({ kind: "head_moved" });
  });

  test.each([
    ["Base branch was modified. Review and try the merge again.", { kind: "not_ready" }],
    ["Pull Request is not mergeable", { kind: "not_ready" }],
    ["At least 1 approving review is required", { kind: "blocked", reason: expect.stringContaining("approving") }],
  ])("understands %j", async (message, outcome) => {
    const { server, forge, pull } = await openGitHubPull();
    server.fail(/^PUT/, { status: 405, message });
    expect(await forge.merge(pull.number, mergeOf(pull))).toEqual(outcome);
  });

  test("takes eight requests with its gate when only the repository is in the cache, and two when all is", async () => {
    const { server, remote, forge, pull: earlier, openPull, forgeWith } = await openGitHubPull();
    await remote.requireChecks("main", ["test"]);
    async function gate(client, { number }) {
      await client.verifyAccess();
      await client.visibility();
      const pull = await client.readPull(number);
      await client.canWrite(pull.author);
      await client.readChecks(pull);
      await client.changesRequestedBy(number);
    }
    async function quotaToMerge(client, pull) {
      server.requests.length = 0;
      await gate(client, pull);
      await client.merge(pull.number, mergeOf(pull));
      expect((await client.readPull(pull.number)).state).toBe("merged");
      return server.requests.filter(({ status }) => status !== 304).length;
    }
    const pull = await openPull({ branch: "next" });
    for (const { head } of [earlier, pull]) await remote.setCheck(head, "test", "passed");
    const client = forgeWith({});
    await gate(client, earlier);
    expect(await quotaToMerge(client, pull)).toBe(8);

    await forge.readPull(earlier.number);
    await gate(client, earlier);
    expect(await quotaToMerge(client, earlier)).toBe(2);
  });
});

describe("access", () => {
  test.each([{ fineGrained: true }, { app: true }])("is confirmed through git, once, for a %o token", async (grant) => {
    const { server, forgeWith } = await openGitHubPull();
    const forge = forgeWith({ token: server.issueToken("owner", grant) });
    await forge.verifyAccess();
    await forge.verifyAccess();
    expect(server.requests.filter(({ query }) => query.service === "git-receive-pack")).toHaveLength(1);
    expect(await forge.whoami()).toBe(grant.app ? "app[bot]" : "owner");

    const readOnly = forgeWith({ token: server.issueToken("owner", { ...grant, readOnly: true }) });
    expect((await problemOf(readOnly.verifyAccess())).message).toContain("not push");
  });

  test("to an internal repository is not private", async () => {
    const { forge, remote } = await openGitHubPull();
    await remote.setVisibility("internal");
    expect(await forge.visibility()).toBe("public");
    await remote.setVisibility("novel");
    expect(await forge.visibility()).toBe("unknown");
  });

  test("to a branch is protected by a ruleset too", async () => {
    const { forge, remote } = await openGitHubPull();
    remote.requireChecksByRule("main", ["test"]);
    expect(await forge.isProtected("main")).toBe(true);
  });

  test.each([
    ["required_signatures", /./, false],
    ["non_fast_forward", /./, false],
    ["branch_name_pattern", /^release/, false],
    ["non_fast_forward", /^release/, true],
    ["deletion", /^release/, true],
    ["pull_request", /./, true],
    ["update", /./, true],
  ])("to a branch under the rule %s for %s is protected: %s", async (type, branches, isProtected) => {
    const { forge, remote, push } = await openGitHubPull();
    await push("release/1");
    remote.addRuleset(branches, { type });
    expect(await forge.isProtected("release/1")).toBe(isProtected);
  });
});

describe("the conversation", () => {
  test("tells bots from people, and leaves out a review that is not submitted", async () => {
    const { forge, remote, pull } = await openGitHubPull();
    await remote.commentOnPull(pull.number, "Coverage fell.", "coverage[bot]");
    expect(await forge.listComments({ kind: "pull", number: pull.number })).toMatchObject([{ isBot: true }]);
    for (const state of ["PENDING", "DISMISSED"]) remote.addReview(pull.number, state);
    expect(await forge.listReviews(pull.number)).toMatchObject([{ verdict: "comment", dismissed: true }]);
  });

  test("has no blockers on a server without dependencies", async () => {
    const { server, forge, remote } = await openGitHubPull();
    const { number } = await remote.createIssue({ title: "Sums" });
    server.fail(/blocked_by$/, { status: 404 });
    expect(await forge.blockedBy(number)).toEqual([]);
  });

  test.each([".", ".."])("does not let the label %j change which path is deleted", async (name) => {
    const { server, forge, remote } = await openGitHubPull();
    const { number } = await remote.createIssue({ title: "Sums", labels: [name] });
    expect((await problemOf(forge.removeLabel({ kind: "issue", number }, name))).code).toBe("bad_name");
    expect(server.requests.map(({ method }) => method)).toEqual(["GET"]);
  });

  test.each([
    [{ type: "FORBIDDEN", message: "Not yours" }, "forge_error"],
    [{ type: "RATE_LIMITED", message: "API rate limit exceeded" }, "forge_rate_limited"],
  ])("does not take GraphQL's %o for a success", async (error, code) => {
    const { server, forge, remote, pull } = await openGitHubPull();
    await remote.markDraft(pull.number);
    server.fail(/graphql$/, { status: 200, body: { data: null, errors: [error] } });
    expect((await problemOf(forge.markReady(pull.number))).code).toBe(code);
  });
});

test("an archived repository is read-only", async () => {
  const { remote, forge } = await openGitHubPull();
  remote.state.archived = true;
  expect((await problemOf(forge.verifyAccess())).message).toContain("archived");
});

describe("the fake", () => {
  test("checks each pushed head when asked to", async () => {
    const { remote, pull, push, checksOf } = await openGitHubPull();
    remote.autoCheck(async (sha) => ((await remote.readFile(sha, "sum.js")) === "a + b" ? "passed" : "failed"));
    expect(await checksOf({ ...pull, head: await push(pull.branch, { "sum.js": "a - b" }) })).toEqual(["ci: failed"]);
    expect(await checksOf({ ...pull, head: await push(pull.branch, { "sum.js": "a + b" }) })).toEqual(["ci: passed"]);
  });

  test("fails a test that asked for a route it lacks", async () => {
    const server = await startGitHub();
    await fetch(`${server.url}/api/v3/emojis`);
    await expect(server.stop()).rejects.toThrow("no route for GET /api/v3/emojis");
  });
});

test.each([
  [{ type: "pull_request", parameters: { allowed_merge_methods: ["rebase"] } }, ["squash", "merge", "rebase"]],
  [{ type: "required_linear_history" }, ["merge", "rebase"]],
])("the merge method is one that the rule %j leaves", async (rule, allowed) => {
  const { server, remote, pull, merge } = await openGitHubPull();
  await remote.allowMergeMethods(allowed);
  remote.addRuleset(/^main$/, rule);
  expect(await merge(pull)).toEqual({ kind: "merged" });
  expect(server.requests.find(({ method }) => method === "PUT").body.merge_method).toBe("rebase");
});
