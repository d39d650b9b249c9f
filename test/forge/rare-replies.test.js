import { describe, expect, test } from "vitest";
import { createGitLab } from "../../src/adapters/forge/gitlab/forge.js";
import { openPullOnFake, problemOf } from "../support/forge-contract.js";
import { openGitHubPull } from "../support/github/project.js";
import { startGitLab } from "../support/gitlab/server.js";

/** Has the fake give the next such request the reply that it gave the last one, as `change` leaves it. */
function repeatChanged(server, pattern, change) {
  const { reply } = server.requests.findLast(
    ({ method, path, status }) => status === 200 && pattern.test(`${method} ${path}`),
  );
  server.fail(pattern, { status: 200, body: change(structuredClone(reply)) });
}

describe("on GitHub", () => {
  test("the log of another app's check, or of a status, is what it says of itself", async () => {
    const { remote, forge, pull } = await openGitHubPull();
    const app = { id: 7, slug: "other-ci" };
    remote.addCheckRun(pull.head, { name: "lint", conclusion: "failure", app, summary: "Two warnings" });
    remote.addStatus(pull.head, { context: "deploy", state: "failure", description: "No capacity" });
    remote.addStatus(pull.head, { context: "silent", state: "failure", description: null });
    const logs = await Promise.all(
      (await forge.readChecks(pull)).map(async ({ name, readLog }) => [name, await readLog()]),
    );
    expect(Object.fromEntries(logs)).toEqual({ lint: "Two warnings", deploy: "No capacity", silent: "" });
  });

  test("a review keeps an outdated comment's line, and an unsubmitted one decides nothing", async () => {
    const { server, remote, forge, pull } = await openGitHubPull();
    const comments = [1, 2].map((line) => ({ path: "a.txt", line, body: "Why?" }));
    await remote.review(pull.number, { verdict: "changes", comments });
    remote.addReview(pull.number, "PENDING");
    await forge.listReviews(pull.number);
    repeatChanged(server, /^GET .*pulls\/1\/comments$/, ([outdated, onTheFile]) => [
      { ...outdated, line: null, original_line: 7 },
      { ...onTheFile, line: null, original_line: null },
    ]);
    expect(await forge.listReviews(pull.number)).toMatchObject([
      { verdict: "changes", comments: [{ line: 7 }, { line: null }] },
    ]);
    expect(await forge.changesRequestedBy(pull.number)).toEqual(["reviewer"]);
  });

  test("what cannot be done is refused with the forge's reason, and never taken for done", async () => {
    const { server, remote, forge, pull, merge } = await openGitHubPull();
    server.fail(/graphql$/, { status: 200, body: { data: null, errors: [{ message: "It is being merged" }] } });
    expect((await problemOf(forge.dequeue(pull.number))).message).toContain("It is being merged");

    server.fail(/\/user$/, { status: 403, message: "Not for this token" });
    server.fail(/graphql$/, { status: 200, body: { data: null, errors: [{ message: "No viewer" }] } });
    expect((await problemOf(forge.whoami())).message).toContain("Not for this token");

    server.fail(/pulls\/1$/, { status: 302 });
    expect((await problemOf(forge.readPull(pull.number))).message).toMatch(/redirects .* to nowhere\.$/);

    await remote.allowMergeMethods(["merge"]);
    remote.addRuleset(/main/, { type: "required_linear_history" });
    expect((await merge(pull)).kind).toBe("blocked");
    expect(server.requests.filter(({ method }) => method === "PUT")).toEqual([]);
  });
});

describe("on GitLab", () => {
  const open = async () => openPullOnFake(await startGitLab(), createGitLab);

  test("an approval is given once, and not if the head moves under it", async () => {
    const { server, forgeWith, pull } = await open();
    const reviewer = forgeWith({ token: server.tokens.reviewer });
    const approve = () => reviewer.postReview(pull.number, { sha: pull.head, verdict: "approve", body: "Good." });
    server.fail(/approve$/, { status: 409 });
    expect((await problemOf(approve())).message).toContain(pull.head.slice(0, 10));
    for (const _ of [1, 2]) await approve();
    expect(server.requests.filter(({ path }) => path.endsWith("approve")).map(({ status }) => status)).toEqual([
      409, 201,
    ]);
  });

  test("a note on a removed line or a whole file, or by a deleted account, is still read", async () => {
    const { server, remote, forge, pull } = await open();
    const comments = [1, 2].map((line) => ({ path: "a.txt", line, body: "Why?" }));
    await remote.review(pull.number, { verdict: "comment", comments });
    await forge.listReviews(pull.number);
    repeatChanged(server, /^GET .*notes$/, (notes) => {
      const [removed, onTheFile] = notes.filter(({ position }) => position).sort((a, b) => a.id - b.id);
      return [
        { ...removed, position: { ...removed.position, new_line: null, old_line: 7 } },
        { ...onTheFile, author: null, resolved: undefined, position: { new_path: "a.txt" } },
        { ...removed, id: 0, system: true, body: "added 1 commit", position: undefined },
      ];
    });
    expect(await forge.listReviews(pull.number)).toMatchObject([
      { author: "reviewer", comments: [{ line: 7 }] },
      { author: "ghost", comments: [{ line: null }], dismissed: false },
    ]);
  });

  test("an archived project is read-only", async () => {
    const { remote, forge } = await open();
    remote.state.archived = true;
    expect((await problemOf(forge.verifyAccess())).message).toContain("archived");
  });
});
