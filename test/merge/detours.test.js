import { expect, test } from "vitest";
import { theirPull } from "../posts/posting.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";
import { addWeb, approved, BRANCH, noRetro, published } from "./stage.js";

test("pr adopt refuses what it could not work on safely, and brings the user's older branch up to date", async () => {
  const world = await createWorld({ remote: "github" });
  const git = (...args) => world.git(world.repo.path, ...args);
  await theirPull(world);
  const { state } = world.hosted;
  const adopt = (number) => world.why(`pr adopt ${number}`, 3);

  await state.git("branch", "$(id)", "theirs");
  await state.followBranches();
  await world.hosted.createPull({ branch: "$(id)" });
  expect(await adopt(2)).toContain("its branch has an unusual name");
  await world.hosted.closePull(2);
  expect(await adopt(2)).toContain("it is closed");
  expect(await world.codes("review 2", 3)).toEqual(["pull_request_not_open"]);

  const fetch = (flag) => world.gitAsync(world.repo.path, "fetch", flag, world.hosted.pushUrl, "main");
  await world.repo.push("main", { "other.txt": "Other\n" });
  await fetch("--depth=1");
  expect(await adopt(1)).toMatch(/git cannot relate it to main.*git fetch --unshallow/);
  expect(await world.codes("review 1", 1)).toEqual(["pull_not_fetched"]);
  await fetch("--unshallow");

  git("switch", "--quiet", "--create", "theirs");
  expect(await adopt(1)).toContain("theirs is checked out in /app");
  world.commit(world.repo.path, { "mine.txt": "Mine\n" });
  git("switch", "--quiet", "main");
  expect(await adopt(1)).toContain("your own theirs has commits that are not in it. t3 push --branch theirs");

  git("branch", "--force", "theirs", "main");
  await world.useOverlay({ name: "shop", repos: [{ ...world.repo.config, setup: ["test -e ~/mended"] }] });
  expect(await world.codes("pr adopt 1", 1)).toEqual(["setup_failed"]);
  writeFiles(world.home, { mended: "" });
  const { ticket } = await world.json("pr adopt 1");
  expect((await world.json(`ticket show ${ticket}`)).worktrees).toMatchObject([{ head: state.pull(1).head }]);
  expect(git("rev-parse", "theirs")).toBe(state.pull(1).head);
});

test("a review of a pull request does not count if it edits or commits, and may stop to ask", async () => {
  const world = await createWorld({ remote: "github" });
  await theirPull(world);
  const commits = { shell: "git commit --quiet --allow-empty --message Mine" };
  world.agent.reply({ review: [{ files: { "sum.txt": "edited\n" } }, commits, { result: { question: "Why?" } }] });
  expect(await world.why("review 1", 3)).toContain("does not count, because it changed sum.txt.");
  expect(await world.why("review 1", 3)).toContain("does not count, because it changed its head.");
  expect(await world.json("review 1 --post", 4)).toMatchObject({ posted: false, waiting: { kind: "question" } });
});

test("pr sweep passes over a ticket that is paused, queued or has no pull request, and followup sync survives one that fails", async () => {
  const world = await approved();
  const { hosted } = world;
  writeFiles(world.dir, { "later.md": "# Later\n" });
  await world.json("ticket add ../later.md");
  const sweep = async (flags = "") => (await world.json(`pr sweep ${flags}`)).tickets;

  await world.json("ticket pause T1");
  expect(await sweep()).toMatchObject([{ ticket: "T1", outcome: "skipped", detail: "paused" }]);
  await hosted.requireMergeQueue("main");
  world.server.fail(({ body }) => /enqueuePullRequest/.test(body?.query), { drop: "after" });
  await world.json("deliver T1 --wait 0", 4);
  expect(await sweep("--dry-run")).toMatchObject([{ outcome: "skipped", detail: "it is queued" }]);

  expect(await world.why("ticket transition T1 pr:eject", 3)).toContain("still shows it in the merge queue");
  await hosted.ejectFromQueue(1);
  expect((await world.json("ticket transition T1 pr:eject")).pull_requests).toMatchObject([{ state: "open" }]);

  world.server.fail(/^GET .*pulls\/1$/, { status: 401 });
  expect(await world.why("followup sync", 1)).toMatch(/^\w+: T1: /);
  await hosted.closePull(1);
  expect(await sweep()).toMatchObject([{ outcome: "skipped", detail: `${world.url} is closed` }]);
});

test("ticket clear refuses red CI, and says so when the forge has merged a rewritten branch", async () => {
  const world = await published();
  const { hosted } = world;
  await hosted.setCheck(world.head, "ci", "failed");
  expect(await world.codes("ticket clear T1", 3)).toEqual(["checks_failed"]);

  await hosted.review(1, { verdict: "comment", body: "LGTM" });
  await hosted.review(1, { verdict: "changes", body: "" });
  const said = await world.why("ticket merge T1 --dry-run", 3);
  expect(said.match(/wrote ".*"/g)).toEqual(['wrote "Changes were requested, with no reason given."']);

  const rewritten = await hosted.state.git("commit-tree", `${BRANCH}^{tree}`, "-p", "main", "-m", "Reworded");
  await hosted.state.git("branch", "--force", BRANCH, rewritten);
  await hosted.state.followBranches();
  await hosted.state.merge(hosted.state.item(1), "squash", "Merged on the forge");
  expect(await world.codes("ticket clear T1", 3)).toEqual(["already_merged"]);
  expect(await world.why(`ticket clear T1 --sha ${rewritten}`, 3)).toMatch(/is not the head of T1\. /);
});

test("pr create keeps the words that it is not given, and takes in a push from elsewhere before it publishes", async () => {
  const world = await published();
  const words = async () => (await world.hosted.pulls()).map(({ title, body }) => [title, body.split("\n")[0]]);
  const asAgent = { env: { CLAUDECODE: "1" } };
  await world.json("pr create T1 --title Shorter", 0, asAgent);
  expect(await words()).toEqual([["Shorter", "Corrected the sum."]]);
  await world.json("pr create T1 --body Mine");
  expect(await words()).toEqual([["Shorter", "Mine"]]);

  const interactive = { env: { ...asAgent.env, T3_MODE: "interactive" } };
  const head = await world.repo.push(BRANCH, { "extra.txt": "Extra\n" });
  expect((await world.json("pr create T1", 4, interactive)).waiting.kind).toBe("approval");
  expect(await world.why("pr create T1", 3)).toMatch(/^move_diverted: Somebody pushed <sha1> to app/);
  expect(await world.json("ticket show T1")).toMatchObject({ state: "coded", worktrees: [{ head }] });
  expect(await world.codes("ticket merge T1 --dry-run", 3)).toContain("needs_review");
});

test("a pull request's move needs its repository when there are several, and a base that has gone stops the merge", async () => {
  const world = await createWorld({ remote: "path", env: noRetro });
  const web = await addWeb(world);
  expect(await world.json("deliver ../ticket.md", 4)).toMatchObject({ state: "in_review" });
  expect(await world.why("ticket transition T1 pr:approve", 2)).toMatch(/pull requests in app, web\. .* --repo/);
  expect(await world.why("ticket transition T1 pr:approve --repo docs", 2)).toContain("has no pull request in docs.");
  expect(await world.json("review local://web/pull/1")).toMatchObject({ ticket: "T1", verdict: "approve" });

  await world.json("ticket transition T1 recheck");
  expect(await world.why("ticket merge T1 --dry-run", 3)).toBe(
    "wrong_state: Cannot merge T1: it is coded. t3 deliver T1",
  );
  await web.push("main", { "other.txt": "Other\n" });
  expect(await world.json("pr sweep", 0, { env: { T3_MODE: "interactive" } })).toMatchObject({
    tickets: [{ outcome: "waiting", detail: expect.stringContaining("t3 approvals approve") }],
  });
  expect((await world.json("pr sweep")).tickets).toMatchObject([{ outcome: "skipped", detail: "it is reviewed" }]);
  await world.json("ticket transition T1 recheck");
  world.git(web.bare, "branch", "--move", "main", "trunk");
  expect(await world.why("pr sweep --dry-run", 1)).toContain("T1: web no longer has the branch main.");
});
