import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { createGitea } from "../../src/adapters/forge/gitea/forge.js";
import { connectTo, openProject, problemOf } from "../support/forge-contract.js";
import { startGitea } from "../support/gitea.js";

let server;
beforeAll(async () => (server = await startGitea({ subPath: "/git" })));
afterAll(() => server?.stop());

async function open(options) {
  const project = await openProject(
    connectTo(() => server, createGitea),
    options,
  );
  const api = (method, path, ...rest) => server.api(method, `/repos/${project.remote.repo}${path}`, ...rest);
  return { ...project, api };
}

/** Speaks Gitea's runner protocol: takes each job as it comes, and fails it with a log that names it. */
async function failJobs(registrationToken, jobs) {
  const headers = { "content-type": "application/json" };
  async function call(method, message) {
    const url = `${server.url}/api/actions/runner.v1.RunnerService/${method}`;
    return (await fetch(url, { method: "POST", headers, body: JSON.stringify(message) })).json();
  }
  const { runner } = await call("Register", { name: "runner", token: registrationToken, labels: ["linux"] });
  Object.assign(headers, { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token });
  for (let job = 0; job < jobs; job++) {
    const task = await vi.waitUntil(async () => (await call("FetchTask", {})).task, { timeout: 30_000 });
    const time = new Date().toISOString();
    await call("UpdateLog", { taskId: task.id, rows: [{ time, content: `${task.context.job} broke` }], noMore: true });
    await call("UpdateTask", { state: { id: task.id, result: "RESULT_FAILURE", stoppedAt: time } });
  }
}

test("merges on a server that lives under a path, straight after a push", async () => {
  const { forge, remote, openPull, push, merge } = await open();
  const pull = await openPull();
  expect(pull.url).toBe(`${server.url}/${remote.repo}/pulls/1`);
  const head = await push("fix/sum");
  expect(await merge({ ...pull, head })).toEqual({ kind: "merged" });
  expect(await forge.readPull(pull.number)).toMatchObject({ state: "merged", head });
});

test("reads the log of each Actions job", async () => {
  const { forge, remote, api, openPull } = await open();
  const job = { "runs-on": "linux", steps: [{ run: "exit 1" }] };
  const workflow = JSON.stringify({ name: "CI", on: "push", jobs: { lint: job, test: job } });
  const pull = await openPull({ files: { ".gitea/workflows/ci.yml": workflow } });
  await failJobs((await api("POST", "/actions/runners/registration-token")).token, 2);

  const checks = (await forge.readChecks(pull)).toSorted((a, b) => a.name.localeCompare(b.name));
  expect(await Promise.all(checks.map(async (check) => [check.name, check.state, await check.readLog()]))).toEqual([
    ["CI / lint (push)", "failed", "lint broke\n"],
    ["CI / test (push)", "failed", "test broke\n"],
  ]);
  expect(checks[0].url).toBe(`${server.url}/${remote.repo}/actions/runs/1/jobs/0`);
});

test("matches required checks as Gitea's globs do, and fails on a warning", async () => {
  const { remote, api, openPull, merge, checksOf } = await open();
  const pull = await openPull();
  await remote.requireChecks("main", ["CI*", "* / {unit,e2e} (pus?)", "node-1.[2-4]"]);
  await remote.setCheck(pull.head, "CI / unit (push)", "passed");
  await remote.setCheck(pull.head, "node-1x3", "passed");
  expect(await checksOf(pull)).toEqual(["CI / unit (push): passed", "node-1.[2-4]: pending", "node-1x3: passed"]);
  expect((await merge(pull)).kind).toBe("blocked");

  await remote.setCheck(pull.head, "node-1.3", "passed");
  expect((await checksOf(pull)).filter((check) => !check.endsWith("passed"))).toEqual([]);
  expect(await merge(pull)).toEqual({ kind: "merged" });

  await api("POST", `/statuses/${pull.head}`, { context: "audit", state: "warning" });
  expect(await checksOf(pull)).toContain("audit: failed");
});

test("does not take what a reader pushed for review for a branch of ours", async () => {
  const { forge, remote, git, push } = await open({ private: false });
  await push("fix/sum");
  const theirUrl = remote.cloneUrl.replace("//", `//stranger:${server.tokens.stranger}@`);
  await git("push", theirUrl, "fix/sum:refs/for/main/fix/sum");
  expect(await forge.listPulls()).toMatchObject([{ author: "stranger", fromFork: true }]);
  expect(await forge.findPull("fix/sum")).toBeUndefined();
});

test("opens a pull request from a fork, once", async () => {
  const { remote, api, push } = await open({ private: false });
  const head = await push("fix/sum");
  const { full_name: fork } = await api("POST", "/forks", {}, "stranger");
  const theirs = createGitea(
    { kind: "gitea", url: server.url, repo: remote.repo },
    server.tokens.stranger,
    new AbortController().signal,
  );
  const pull = { branch: "fix/sum", base: "main", title: "Fix", body: "", fork };
  await theirs.createPull(pull);
  await theirs.createPull(pull);
  expect(await theirs.listPulls({ author: "stranger" })).toMatchObject([{ branch: "fix/sum", head, fromFork: true }]);
});

test("finds an old pull request, and proves a miss in two requests", async () => {
  const { forge, remote, git, push, merge } = await open();
  await push("release/1");
  const branch = "fix/a+b#1";
  await push(branch);
  await forge.createPull({ branch, base: "release/1", title: "Fix", body: "" });
  const old = await forge.findPull(branch);
  await merge(old);
  await git("push", remote.pushUrl, `:${branch}`);
  await push("later");
  for (let n = 0; n < 31; n++) await remote.closePull((await remote.createPull({ branch: "later" })).number);
  expect(await forge.findPull(branch, "release/1")).toMatchObject({ number: old.number, state: "merged" });

  const fetch = vi.spyOn(globalThis, "fetch");
  onTestFinished(() => fetch.mockRestore());
  expect(await forge.findPull("never/pushed", "main")).toBeUndefined();
  expect(fetch.mock.calls.map(([address]) => new URL(address).searchParams.get("page"))).toEqual([null, "1"]);
});

test("fails to add a label that the repository lacks", async () => {
  const { forge, remote } = await open();
  const { number } = await remote.createIssue({ title: "Sums" });
  expect((await problemOf(forge.addLabels({ kind: "issue", number }, ["novel"]))).code).toBe("label_not_changed");
});

test("has no blockers where dependencies are turned off", async () => {
  const { forge, remote, api } = await open();
  const [blocked, blocker] = [await remote.createIssue({ title: "B" }), await remote.createIssue({ title: "A" })];
  await remote.blockIssue(blocked.number, blocker.number);
  await api("PATCH", "", { has_issues: true, internal_tracker: { enable_issue_dependencies: false } });
  expect(await forge.blockedBy(blocked.number)).toEqual([]);
});

test("forgets a dismissed request for changes", async () => {
  const { forge, remote, api, openPull } = await open();
  const { number } = await openPull();
  const review = await remote.requestChanges(number);
  await api("POST", `/pulls/${number}/reviews/${review.id}/dismissals`, { message: "Settled." });
  expect(await forge.changesRequestedBy(number)).toEqual([]);
  expect(await forge.listReviews(number)).toMatchObject([{ verdict: "changes", dismissed: true }]);
});

test("trusts only itself and the owner when the token is no administrator's", async () => {
  const { forgeWith } = await open({ private: false });
  const { canWrite } = forgeWith({ token: server.tokens.reviewer });
  expect(await Promise.all(["owner", "reviewer", "stranger"].map(canWrite))).toEqual([true, true, false]);
});

test("says that a renamed repository has moved, and writes nothing", async () => {
  const { forge, remote, api, push } = await open();
  await push("fix/sum");
  await api("PATCH", "", { name: "renamed" });
  const problem = await problemOf(forge.createPull({ branch: "fix/sum", base: "main", title: "Fix", body: "" }));
  expect(problem).toMatchObject({ code: "forge_not_found", message: expect.stringContaining("owner/renamed") });
  expect(problem.next).toContain(remote.repo);
  expect(await server.api("GET", "/repos/owner/renamed/pulls")).toEqual([]);
});
