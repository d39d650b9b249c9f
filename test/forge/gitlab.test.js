import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createGitLab } from "../../src/adapters/forge/gitlab/forge.js";
import { escapeCommands, unescapeCommands } from "../../src/adapters/forge/gitlab/quick-actions.js";
import { openPullOnFake, problemOf } from "../support/forge-contract.js";
import { startGitLab } from "../support/gitlab/server.js";

const open = async (options) => openPullOnFake(await startGitLab(), createGitLab, options);
const mergeOf = ({ head }) => ({ sha: head, title: "Fix", body: "" });
const job = (name, status, more) => ({ name, status, ...more });
const writesTo = ({ requests }) => requests.filter(({ method, route }) => route && method !== "GET");

describe("quick actions", () => {
  const hostile = "/merge\nText\r\n/APPROVE\n\r/close\n/la\rbel ~bug\n```\n/ready\n```\n/assign @stranger";

  test("run from a note that is sent as it is", async () => {
    const { server, remote } = await open();
    const headers = { authorization: `Bearer ${server.token}`, "content-type": "application/json" };
    const notes = `${server.url}/api/v4/projects/${encodeURIComponent(remote.repo)}/merge_requests/1/notes`;
    await fetch(notes, { method: "POST", headers, body: JSON.stringify({ body: hostile }) });
    expect(remote.state.quickActions).toHaveLength(6);
  });

  test("run from nothing that t3 sends", async () => {
    const { server, forge, forgeWith, remote, pull, merge, git, fetchBase } = await open({ body: hostile });
    const { number, head: sha } = pull;
    await forge.editPull(number, { title: "Fix", body: hostile });
    await forge.postComment({ kind: "issue", ...(await remote.createIssue({ title: "Sums" })) }, hostile);
    await forge.postComment({ kind: "pull", number }, "/merge");
    await forgeWith({ token: server.tokens.reviewer }).postReview(number, { sha, verdict: "approve", body: hostile });
    await merge(pull, { title: "/close", body: hostile });
    expect(remote.state.quickActions).toEqual([]);
    expect(await git("log", "--format=%B", await fetchBase())).not.toMatch(/^\//m);
    expect((await forge.readPull(number)).body).toBe(hostile.replaceAll("\r", ""));
  });

  test("are escaped in any text, reversibly", () => {
    const piece = fc.constantFrom("/", "/merge", "/Close", "\\", "\n", "\r", " ", "\t", "`", "```", ">", "x", "é");
    const holds = (pieces) => {
      const escaped = escapeCommands(pieces.join(""));
      expect(escaped).not.toMatch(/^\s*\/\w+(\s|$)|\r/m);
      expect(unescapeCommands(escaped)).toBe(pieces.join("").replaceAll("\r", ""));
    };
    fc.assert(fc.property(fc.array(piece, { maxLength: 12 }), holds), { seed: 1, numRuns: 2000 });
  });

  test("are not confused with paths and comments", () => {
    const code = "/usr/bin/env\n// a note\n/* another */\na /merge";
    expect(escapeCommands(code)).toBe(code);
  });
});

describe("pipelines", () => {
  test.each([
    [
      [job("a", "success"), job("b", "failed", { allowFailure: true })],
      ["a: passed", "b: passed"],
    ],
    [
      [job("a", "success"), job("b", "canceled", { allowFailure: true })],
      ["a: passed", "b: passed"],
    ],
    [[job("a", "success"), job("deploy", "manual", { allowFailure: true })], ["a: passed"]],
    [
      [job("a", "success"), job("gate", "manual")],
      ["a: passed", "gate: pending"],
    ],
    [[job("a", "failed"), job("b", "skipped")], ["a: failed"]],
    [
      [job("a", "canceled"), job("b", "novel"), job("c", "created")],
      ["a: failed", "b: failed", "c: pending"],
    ],
  ])("with the jobs %j have the checks %j", async (jobs, checks) => {
    const { remote, pull, checksOf } = await open();
    remote.addPipeline(pull.head, { jobs });
    expect(await checksOf(pull)).toEqual(checks);
  });

  test.each([
    ["failed", "failed"],
    ["skipped", "pending"],
    ["manual", "pending"],
    ["running", "pending"],
  ])("that are %s count as %s, whatever their jobs say", async (status, state) => {
    const { remote, pull, checksOf } = await open();
    remote.addPipeline(pull.head, { status, jobs: [job("a", "success")] });
    expect(await checksOf(pull)).toEqual(["a: passed", `pipeline: ${state}`]);
  });

  test("are superseded only by a newer one of the same ref and source", async () => {
    const { remote, pull, checksOf } = await open();
    remote.addPipeline(pull.head, { source: "external", jobs: [job("scan", "failed")] });
    remote.addPipeline(pull.head, { jobs: [job("test", "failed")] });
    remote.addPipeline(pull.head, { jobs: [job("test", "success")] });
    expect(await checksOf(pull)).toEqual(["scan: failed", "test: passed"]);
  });

  test("on a trial merge count for the head that was merged, and not for a later one", async () => {
    const { forge, remote, pull, push, checksOf } = await open();
    await remote.addMergedResultsPipeline(pull.number, { jobs: [job("test", "success")] });
    expect(await checksOf(pull)).toEqual(["test: passed"]);
    await push(pull.branch);
    expect(await checksOf(await forge.readPull(pull.number))).toEqual([]);
  });

  test.each([
    ["canceled", "test: passed"],
    ["failed", "test: failed"],
  ])("of a train that were %s leave the check %j", async (status, check) => {
    const { remote, pull, checksOf } = await open();
    await remote.addMergedResultsPipeline(pull.number, { jobs: [job("test", "success")] });
    const ref = `refs/merge-requests/${pull.number}/train`;
    await remote.addMergedResultsPipeline(pull.number, { ref, jobs: [job("test", status)] });
    expect(await checksOf(pull)).toEqual([check]);
  });

  test("of another system still count where GitLab's own CI is turned off", async () => {
    const { remote, pull, checksOf } = await open();
    remote.state.settings.builds_access_level = "disabled";
    expect(await checksOf(pull)).toEqual([]);
    remote.addPipeline(pull.head, { source: "external", jobs: [job("scan", "failed")] });
    expect(await checksOf(pull)).toEqual(["scan: failed"]);
  });

  test("are read from the fork that ran them", async () => {
    const { forge, remote, pull } = await open();
    const { number } = await remote.createPull({ branch: pull.branch, fork: true });
    const projectId = remote.state.pull(number).forkId;
    remote.addPipeline(pull.head, { projectId, jobs: [job("test", "failed", { log: "Theirs broke" })] });
    const [check] = await forge.readChecks(await forge.readPull(number));
    expect([check.state, await check.readLog()]).toEqual(["failed", "Theirs broke"]);
  });

  test("are awaited where the project requires one", async () => {
    const { forge, remote, pull, checksOf } = await open();
    await remote.requireChecks();
    const attempt = () => forge.merge(pull.number, mergeOf(pull));
    expect(await checksOf(pull)).toEqual(["pipeline: pending"]);
    expect(await attempt()).toEqual({ kind: "blocked", reason: "A pipeline must succeed first" });
    await remote.setCheck(pull.head, "test", "pending");
    expect(await attempt()).toEqual({ kind: "not_ready" });
    await remote.setCheck(pull.head, "test", "passed");
    expect(await attempt()).toEqual({ kind: "merged" });
  });

  test.each([/pipelines$/, /statuses$/])("are unknown, not absent, when %s is forbidden", async (pattern) => {
    const { server, forge, remote, pull } = await open();
    await remote.setCheck(pull.head, "test", "failed");
    server.fail(pattern, { status: 403 });
    expect((await problemOf(forge.readChecks(pull))).code).toBe("forge_token_rejected");
  });

  test("give a job's log as plain text, and the description of a status that has none", async () => {
    const { forge, remote, pull } = await open();
    const log = [
      "\u001b[0Ksection_start:1700000000:step_script[collapsed=true]\r\u001b[0K\u001b[36;1mRunning\u001b[0;m",
      "2025-01-01T00:00:00.000000Z 01E Expected 3",
      "section_end:1700000001:step_script\r\u001b[0K",
    ].join("\n");
    const jobs = [job("test", "failed", { log }), job("scan", "failed", { description: "Two findings" })];
    remote.addPipeline(pull.head, { jobs });
    const logs = await Promise.all((await forge.readChecks(pull)).map((check) => check.readLog()));
    expect(logs).toEqual(["Running\nExpected 3\n", "Two findings"]);
  });
});

describe("merging", () => {
  test.each([
    ...["unchecked", "checking", "preparing", "approvals_syncing", "ci_still_running"].map((s) => [s, "not_ready"]),
    ...["need_rebase", "not_approved", "requested_changes", "discussions_not_resolved", "novel"].map((s) => [
      s,
      "blocked",
    ]),
  ])("is not asked for while the status is %s", async (status, kind) => {
    const { server, forge, remote, pull } = await open();
    remote.state.pull(pull.number).forcedStatus = status;
    expect((await forge.merge(pull.number, mergeOf(pull))).kind).toBe(kind);
    expect(writesTo(server)).toEqual([]);
  });

  test("is refused by the forge when a push lands just before the call", async () => {
    const { server, forge, pull, push } = await open();
    server.before(/^PUT .*merge$/, () => push(pull.branch));
    expect(await forge.merge(pull.number, mergeOf(pull))).toEqual({ kind: "head_moved" });
    expect(writesTo(server).map(({ status }) => status)).toEqual([409]);
  });

  test("takes a 401 for a missing right, not a bad token", async () => {
    const { server, forgeWith, remote, pull } = await open();
    await remote.protectBranch("main");
    const outcome = await forgeWith({ token: server.tokens.reviewer }).merge(pull.number, mergeOf(pull));
    expect(outcome).toEqual({ kind: "blocked", reason: expect.stringContaining("may not merge") });
  });

  test.each([405, 406, 422])("reports a %i in the forge's words", async (status) => {
    const { server, forge, pull } = await open();
    server.fail(/^PUT/, { status, message: "Branch cannot be merged" });
    expect(await forge.merge(pull.number, mergeOf(pull))).toEqual({
      kind: "blocked",
      reason: "Branch cannot be merged",
    });
  });

  test("names the push rule that a bare 422 stands for", async () => {
    const { forge, remote, pull } = await open();
    remote.state.pushRuleError = "Commit message does not follow the pattern 'JIRA-\\d+'";
    expect(await forge.merge(pull.number, mergeOf(pull))).toEqual({
      kind: "blocked",
      reason: `Branch cannot be merged: ${remote.state.pushRuleError}`,
    });
  });

  test("keeps the commits when asked to, though the project encourages squashing", async () => {
    const { remote, openPull, merge, fetchBase } = await open();
    remote.state.settings.squash_option = "default_on";
    const pull = await openPull({ branch: "kept" });
    expect(await merge(pull, { method: "merge" })).toEqual({ kind: "merged" });
    expect(await remote.state.contains(await fetchBase(), pull.head)).toBe(true);
  });

  test.each([false, true])("leaves no auto-merge armed (merge trains: %s)", async (trains) => {
    const { server, forge, remote, pull } = await open();
    remote.state.settings.merge_trains_enabled = trains;
    const record = Object.assign(remote.state.pull(pull.number), { armsAutoMerge: true });
    expect(await forge.merge(pull.number, mergeOf(pull))).toEqual({ kind: "not_ready" });
    expect(record).toMatchObject({ state: "open", autoMerge: false });

    server.fail(/cancel/, { status: 201, body: { status: "error", message: "Can't cancel the automatic merge" } });
    expect((await problemOf(forge.merge(pull.number, mergeOf(pull)))).message).toContain("cancel the auto-merge");
  });

  test("sees a conflict behind another obstacle", async () => {
    const { forge, remote, pull, push } = await open({ files: { "README.md": "Ours\n" } });
    await push("main", { "README.md": "Theirs\n" });
    await remote.requestChanges(pull.number);
    expect((await forge.readPull(pull.number)).mergeable).toBe("unknown");
    expect((await forge.readPull(pull.number)).mergeable).toBe("conflict");
  });
});

describe("trust", () => {
  test("takes a fine-grained token, which has no scope named api", async () => {
    const { server, forgeWith } = await open();
    const token = server.issueToken("owner", { fineGrained: true });
    await expect(forgeWith({ token }).verifyAccess()).resolves.toBeUndefined();
  });

  test("does not take an internal project for a private one, or a reporter for a developer", async () => {
    const { forge, remote } = await open();
    await remote.setVisibility("internal");
    remote.state.roles.set("stranger", 20);
    expect([await forge.visibility(), await forge.canWrite("stranger")]).toEqual(["public", false]);
    await remote.setVisibility("novel");
    expect(await forge.visibility()).toBe("unknown");
  });

  test("leaves out system and internal notes, and marks bots and imports", async () => {
    const { forge, remote, pull } = await open();
    const note = (fields) =>
      remote.state.addComment(remote.state.pull(1), { author: "owner", body: "Text", ...fields });
    for (const fields of [{ system: true }, { internal: true }, { imported: true }, { author: "project_7_bot_a1" }])
      note(fields);
    expect(await forge.listComments({ kind: "pull", number: pull.number })).toMatchObject([
      { author: "owner (imported)", isBot: false },
      { author: "project_7_bot_a1", isBot: true },
    ]);
  });

  test("dismisses a verdict that is only claimed, or has been reset", async () => {
    const { forge, remote, pull } = await open();
    await remote.commentOnPull(pull.number, "<!-- review: approve -->\n\nFine.", "stranger");
    await remote.commentOnPull(pull.number, "approved this merge request", "stranger");
    await remote.approve(pull.number);
    const standing = async () =>
      (await forge.listReviews(pull.number)).map((review) => [review.author, !review.dismissed]);
    expect(await standing()).toEqual([
      ["stranger", false],
      ["reviewer", true],
    ]);
    remote.state.pull(pull.number).verdicts.clear();
    expect(await standing()).toEqual([
      ["stranger", false],
      ["reviewer", false],
    ]);
  });

  test("posts no text for a request for changes that the server cannot take", async () => {
    const { server, forge, pull } = await open();
    server.fail(/graphql/, { status: 200, body: { errors: [{ message: "Field doesn't exist on type 'Mutation'" }] } });
    const problem = await problemOf(forge.postReview(pull.number, { sha: pull.head, verdict: "changes", body: "No." }));
    expect(problem.message).toContain("doesn't exist");
    expect(await forge.listReviews(pull.number)).toEqual([]);
  });
});

test("a short page is not the last while another is announced", async () => {
  const { server, forge, remote } = await open();
  for (let n = 0; n < 101; n++) await remote.createIssue({ title: `No. ${n}` });
  server.fail(/issues$/, { status: 200, body: [], headers: { "x-next-page": "2" } });
  expect(await forge.listIssues()).toMatchObject([{ number: 1 }]);
});

test("a label with a comma is refused rather than split", async () => {
  const { server, forge, pull } = await open();
  expect((await problemOf(forge.addLabels({ kind: "pull", number: pull.number }, ["a,b"]))).code).toBe("bad_name");
  expect(writesTo(server)).toEqual([]);
});

test("a moved project is reported, and nothing is merged", async () => {
  const { server, forge, pull } = await open();
  server.fail(/^GET/, { status: 301, headers: { location: `${server.url}/api/v4/projects/7` } });
  expect((await problemOf(forge.merge(pull.number, mergeOf(pull)))).next).toContain("may have moved");
  expect(writesTo(server)).toEqual([]);
});
