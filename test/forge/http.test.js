import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createGitea } from "../../src/adapters/forge/gitea/forge.js";
import { createGitHub } from "../../src/adapters/forge/github/forge.js";
import { createGitLab } from "../../src/adapters/forge/gitlab/forge.js";
import { problemOf } from "../support/forge-contract.js";
import { openGitHubPull } from "../support/github/project.js";
import { startGitHub } from "../support/github/server.js";

const text = { title: "Fix", body: "" };
const html = { headers: { "content-type": "text/html" }, body: "<html>Sign in</html>" };
const mergeOf = ({ head }) => ({ ...text, sha: head, method: "squash" });

function spyOn(object, method) {
  const spy = vi.spyOn(object, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

async function startOtherOrigin() {
  const other = await startGitHub();
  onTestFinished(other.stop);
  return other;
}

test.each([
  [createGitHub, "https://github.com", "https://api.github.com/repos/owner/name"],
  [createGitHub, "https://www.github.com", "https://api.github.com/repos/owner/name"],
  [createGitHub, "https://example.ghe.com", "https://api.example.ghe.com/repos/owner/name"],
  [createGitHub, "https://github.com.example.invalid", "https://github.com.example.invalid/api/v3/repos/owner/name"],
  [createGitea, "https://example.invalid:3000/git", "https://example.invalid:3000/git/api/v1/repos/owner/name"],
  [createGitLab, "https://example.invalid/git", "https://example.invalid/git/api/v4/projects/owner%2Fname"],
])("finds the API of forge %#", async (create, url, expected) => {
  const facts = { owner: { login: "owner" }, archived: false, merge_method: "merge" };
  const fetch = spyOn(globalThis, "fetch").mockResolvedValue(Response.json(facts));
  await create({ url, repo: "owner/name" }, "dummy", new AbortController().signal).visibility();
  expect(fetch.mock.calls.map(([address]) => address)).toEqual([expected]);
});

test("writes to GitHub wait their turn, across the clients of one token", async () => {
  spyOn(Date, "now").mockReturnValue(Date.now());
  const fetch = spyOn(globalThis, "fetch");
  for (let n = 0; n < 3; n++) fetch.mockResolvedValueOnce(Response.json({}, { status: 422 }));
  const controller = new AbortController();
  const clientOf = (repo) => createGitHub({ url: "https://example.invalid", repo }, "dummy-paced", controller.signal);
  await problemOf(clientOf("owner/one").closePull(1));
  const second = clientOf("owner/two").closePull(1);
  await problemOf(clientOf("owner/two").whoami());
  controller.abort();
  await expect(second).rejects.toMatchObject({ name: "AbortError" });
  expect(fetch.mock.calls.map(([, { method }]) => method)).toEqual(["PATCH", "GET"]);
});

describe("retries", () => {
  test.each([{ status: 502 }, { status: 500 }, { drop: "before" }, { status: 429, headers: { "retry-after": "0" } }])(
    "a read gets past %o",
    async (fault) => {
      const { server, forge, pull } = await openGitHubPull();
      server.fail(/^GET/, fault);
      expect(await forge.listPulls()).toMatchObject([{ head: pull.head }]);
      expect(server.requests).toHaveLength(2);
    },
  );

  test("a read gives up after three tries", async () => {
    const { server, forge, pull } = await openGitHubPull();
    server.fail(/^GET/, { status: 503, ...html, times: Infinity });
    expect((await problemOf(forge.readPull(pull.number))).code).toBe("forge_unreachable");
    expect(server.requests).toHaveLength(3);
  });

  test.each([
    [{ drop: "after" }, "forge_unreachable", "merged"],
    [{ drop: "before" }, "forge_unreachable", "open"],
    [{ status: 500 }, "forge_error", "open"],
    [{ status: 429, headers: { "retry-after": "0" } }, "forge_rate_limited", "open"],
  ])("a write that meets %o is sent once", async (fault, code, state) => {
    const { server, forge, pull } = await openGitHubPull();
    server.fail(/^PUT/, fault);
    expect((await problemOf(forge.merge(pull.number, mergeOf(pull)))).code).toBe(code);
    expect(server.requests.filter(({ method }) => method !== "GET")).toHaveLength(1);
    expect((await forge.readPull(pull.number)).state).toBe(state);
  });
});

describe("a server that does not answer", () => {
  const never = () => new Promise(() => {});

  test("is named when it is down", async () => {
    const { forgeWith } = await openGitHubPull();
    const gone = await startGitHub();
    await gone.stop();
    expect(await problemOf(forgeWith({ url: gone.url }).closePull(1))).toMatchObject({
      code: "forge_unreachable",
      message: `Could not reach ${gone.url}: connect ECONNREFUSED ${new URL(gone.url).host}.`,
    });
  });

  test("times out", async () => {
    const { server, forge, pull } = await openGitHubPull();
    const clock = new AbortController();
    spyOn(AbortSignal, "timeout").mockReturnValue(clock.signal);
    server.before(/^PATCH/, () => never(clock.abort()));
    expect((await problemOf(forge.closePull(pull.number))).message).toContain("no answer in 30 seconds");
  });

  test("can be interrupted", async () => {
    const { server, forgeWith, pull } = await openGitHubPull();
    const controller = new AbortController();
    server.before(/^GET/, () => never(controller.abort()));
    const reading = forgeWith({ signal: controller.signal }).readPull(pull.number);
    await expect(reading).rejects.toMatchObject({ name: "AbortError" });
    expect(server.requests).toHaveLength(1);
  });
});

describe("rate limits", () => {
  const inAnHour = String(Math.round(Date.now() / 1000) + 3570);

  test.each([
    [{ status: 403, headers: { "x-ratelimit-remaining": "0", "x-ratelimit-reset": inAnHour } }, /in (5\d|60) min/],
    [{ status: 403, headers: { "retry-after": "120" } }, /in 2 min/],
    [{ status: 403, message: "You have exceeded a secondary rate limit." }, /in 1 min/],
    [{ status: 429, body: "Slow down" }, /in 1 min/],
  ])("%o stops every request until it ends", async (fault, when) => {
    const { server, forge, pull } = await openGitHubPull();
    server.fail(/^GET/, fault);
    const limited = { code: "forge_rate_limited", next: expect.stringMatching(when) };
    expect(await problemOf(forge.canWrite("reviewer"))).toMatchObject(limited);
    expect(await problemOf(forge.closePull(pull.number))).toMatchObject(limited);
    expect(server.requests).toHaveLength(1);
  });

  test("a 403 with quota left is about access", async () => {
    const { server, forge, pull } = await openGitHubPull();
    const headers = { "x-ratelimit-remaining": "4999" };
    server.fail(/^GET/, { status: 403, message: "Resource not accessible by personal access token", headers });
    expect(await problemOf(forge.readPull(pull.number))).toMatchObject({
      code: "forge_token_rejected",
      message: expect.stringContaining("Resource not accessible"),
    });
  });
});

describe("the token", () => {
  test.each([301, 302, 303, 307, 308])("follows no %i, for a write or a read", async (status) => {
    const { server, forge, pull } = await openGitHubPull();
    const other = await startOtherOrigin();
    server.fail(/^PATCH/, { status, headers: { location: `${server.url}/api/v3/repositories/1/pulls/1` } });
    server.fail(/^GET/, { status, headers: { location: `${other.url}/sign-in?session=1` } });
    expect((await problemOf(forge.editPull(pull.number, text))).code).toBe("forge_not_found");
    expect((await problemOf(forge.readIssue(1))).message).toMatch(/redirects GET .* to .*\/sign-in\.$/);
    expect([server.requests.length, other.requests.length]).toEqual([2, 0]);
  });

  test("follows no link to another origin, yet every page is read", async () => {
    const { server, remote, forge, pull } = await openGitHubPull();
    const other = await startOtherOrigin();
    for (let n = 0; n < 100; n++) await remote.commentInReview(pull.number);
    await remote.requestChanges(pull.number);
    server.fail(/reviews$/, { status: 200, body: [], headers: { link: `<${other.url}/more>; rel="next"` } });
    expect(await forge.changesRequestedBy(pull.number)).toEqual(["reviewer"]);
    expect(other.requests).toEqual([]);
  });

  test("is in no error, even when the server repeats it or it is malformed", async () => {
    const { server, forge, forgeWith, pull } = await openGitHubPull();
    server.fail(/^GET/, { status: 401, message: `Bad \u001b[31mtoken\n${server.token}` });
    expect((await problemOf(forge.readPull(pull.number))).message).toMatch(
      /rejected the token: Bad token \[TOKEN\]\.$/,
    );

    const problem = await problemOf(forgeWith({ token: `${server.token}\nnote` }).verifyAccess());
    expect(problem.code).toBe("forge_token_rejected");
    expect(JSON.stringify(problem)).not.toContain(server.token);
  });
});

describe("an answer that is not the API's", () => {
  test.each([
    [{ status: 200, ...html }, "a page that is not JSON"],
    [{ status: 404, ...html }, "a page that is not JSON"],
    [{ status: 200, body: "" }, "an unexpected body"],
    [{ status: 200, body: { merged: false } }, "an unexpected"],
  ])("%o passes for neither a read nor a merge", async (fault, words) => {
    const { server, forge, pull } = await openGitHubPull();
    server.fail(/^GET/, fault);
    server.fail(/^PUT/, fault);
    const problem = { code: "forge_error", message: expect.stringContaining(words) };
    expect(await problemOf(forge.readPull(pull.number))).toMatchObject(problem);
    expect(await problemOf(forge.merge(pull.number, mergeOf(pull)))).toMatchObject(problem);
  });
});
