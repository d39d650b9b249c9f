import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { afterTheGrace, untilReviewed } from "../support/world.js";
import { createWorkerWorld, HOUR, patience, unattended } from "../worker/setup.js";
import { expectSafePosting, theirPull } from "./posting.js";

const immediate = { T3_ON_BEHALF_POST_MODE: "immediate" };

async function withIssue(remote = "github", env = {}) {
  const world = await createWorkerWorld({ remote, env });
  const { number, url } = await world.hosted.createIssue({ title: "The sum is wrong", body: "Please look." });
  const issue = world.hosted.state.issue(number);
  const post = (text, code = 0, ...more) => world.json(["post", url, "--body", text, ...more], code);
  return { ...world, url, issue, post, texts: () => issue.comments.map(({ body }) => body) };
}

/** The posts in one of a fake forge's lists. */
const postsIn = (list) => ({
  posts: () => list().flatMap(({ body, system }) => (system ? [] : body)),
  edit: () => (list().at(-1).body += " Edited."),
  remove: () => list().pop(),
});

/** Kills t3 once the forge has its post, and before it hears so. */
async function crashWhilePosting(world, line) {
  const doomed = world.spawn(line);
  let isAlive = true;
  world.server.before(/^POST .*\/(comments|notes|reviews)$/, async () => {
    if (isAlive) doomed.kill();
    isAlive = false;
    await doomed.done;
  });
  expect((await doomed.done).code).toBe("SIGKILL");
}

describe.each(["github", "gitlab"])("on %s", (remote) => {
  const reviewsOf = (pull) => () => (remote === "github" ? pull.reviews : pull.comments);

  test("a comment needs approval of its words, and its edit and deletion are each told once", async () => {
    const world = await withIssue(remote);
    await expectSafePosting(world, { say: world.post, ...postsIn(() => world.issue.comments) });
  });

  test("so does a review", async () => {
    const world = await createWorkerWorld({ remote });
    const { number, review } = await theirPull(world);
    await expectSafePosting(world, { say: review, ...postsIn(reviewsOf(world.hosted.state.pull(number))) });
  });

  test("a crash between posting and recording posts neither twice", async () => {
    const world = await withIssue(remote, immediate);
    const { number, line } = await theirPull(world);
    const { posts } = postsIn(reviewsOf(world.hosted.state.pull(number)));
    world.agent.reply({ review: {} });

    for (const [command, texts] of [
      [`post ${world.url} --body Hello`, world.texts],
      [line, posts],
    ]) {
      await crashWhilePosting(world, command);
      await expect.poll(texts, patience).toHaveLength(1);
      expect(await world.json("claims list --state pending")).toHaveLength(1);
      await world.json(command);
      expect(texts()).toHaveLength(1);
    }
    expect(await world.json("claims list --state verified")).toHaveLength(2);
  });
});

test("the worker posts what is approved, and nothing else, whatever its own mode", async () => {
  const world = await withIssue();
  const ids = [];
  for (const text of ["Denied", "Undecided", "Approved"]) ids.push((await world.post(text, 4)).waiting.id);
  await world.json(`approvals deny ${ids[0]}`);
  await world.json(`approvals approve ${ids[2]}`);
  expect(await world.codes(`post ${world.url} --body Denied`, 3)).toEqual(["approval_denied"]);

  await world.json("loop tick --work", 0, { env: immediate });
  const chores = (await world.rows("tasks")).filter(({ kind }) => kind === "post");
  expect(chores.map(({ state }) => state)).toEqual(["completed", "parked", "completed"]);
  expect(world.texts()).toEqual(["Approved"]);
});

test("the worker posts the text that was approved, whatever its own signature setting", async () => {
  const world = await withIssue();
  await world.json(`post ${world.url} --body Hello`, 4, { env: { T3_AGENT_SIGNATURE: "true" } });
  await world.json("approvals approve 1");
  await world.json("loop tick --work");
  expect(world.texts()).toEqual(["Hello\n\nSent by an AI agent on my behalf."]);
});

test.each([false, true])(
  "the worker posts an approving review once approved, unless the head moved: %s",
  async (moves) => {
    const world = await createWorkerWorld({ remote: "github" });
    const { number, line } = await theirPull(world);
    const reviews = () => world.hosted.state.pull(number).reviews;
    world.agent.reply({ review: {} });
    const { waiting } = await world.json(line, 4, { env: { T3_AGENT_SIGNATURE: "true" } });
    await world.json("loop tick --work", 0, { env: immediate });
    expect(reviews()).toEqual([]);

    if (moves) await world.repo.push("theirs", { "more.txt": "More" });
    await world.json(`approvals approve ${waiting.id}`);
    await world.run("loop tick --work");
    const posted = reviews().map(({ state, body }) => [state, body.includes("an AI agent")]);
    expect(posted).toEqual(moves ? [] : [["APPROVED", true]]);
    const task = (await world.rows("tasks")).find(({ kind }) => kind === "post_review");
    expect(task.state).toBe(moves ? "failed" : "completed");
  },
);

test("a post that could not be read back, and has been edited since, is not posted again", async () => {
  const world = await withIssue("github", immediate);
  world.server.before(/^POST .*\/comments$/, () => world.server.fail(/^GET .*\/comments$/, { status: 500, times: 3 }));
  await world.post("Hello", 1);
  world.issue.comments[0].body = "Hello, in other words";

  await world.run(["post", world.url, "--body", "Hello"], afterTheGrace);
  expect(world.texts()).toEqual(["Hello, in other words"]);
  expect(await world.json("claims list")).toMatchObject([{ state: "drift" }]);
});

test("an approving review that is then edited is drift, once", async () => {
  const world = await createWorkerWorld({ remote: "github", env: immediate });
  const { number, line } = await theirPull(world);
  const news = async () => (await world.json("claims check")).flatMap((claim) => (claim.new ? claim.drift : []));
  world.agent.reply({ review: {} });
  await world.json(line);
  const { reviews } = world.hosted.state.pull(number);
  expect([reviews[0].state, await news()]).toEqual(["APPROVED", []]);

  reviews[0].body = "Never mind.";
  expect([await news(), await news()]).toEqual([["edited"], []]);
});

test("a crowd is not pinged by any of Markdown's spellings", async () => {
  const world = await withIssue("github", immediate);
  await world.post("_@shop/team_ _@all_ &#64;shop/team @shop\\/team @all_stars");
  expect(world.texts()[0].replaceAll("\u2060", "|")).toBe(
    "_@|shop/team_ _@|all_ &#64;|shop/team @|shop\\/team @all_stars",
  );
});

test("no tier, no agent and no other mode opens the gate", async () => {
  const world = await withIssue();
  for (const env of [
    { T3_AUTONOMY: "full" },
    { T3_ON_BEHALF_POST_MODE: "ask" },
    { ...immediate, CLAUDECODE: "1" },
    { ...immediate, T3_AUTONOMY: "babysit" },
  ])
    expect((await world.json(`post ${world.url} --body Hello`, 4, { env })).waiting.id).toBe(1);
  expect(world.texts()).toEqual([]);

  await world.json(`post ${world.url} --body Hello`, 0, { env: immediate });
  expect(await world.json("approvals list")).toEqual([]);
});

test("one place has one name, and a second occasion is not mistaken for the first", async () => {
  const world = await withIssue("github", immediate);
  await world.post("Hello");
  await world.json(`post ${world.url.replace("owner/app", "Owner/App")}/?x=1#issuecomment-1 --body Hello`);
  world.server.fail(/^POST .*comments$/, { status: 422 });
  await world.post("Hello", 1, "--occasion", "again");
  expect(world.texts()).toEqual(["Hello"]);
  await world.post("Hello", 0, "--occasion", "again");
  expect(world.texts()).toEqual(["Hello", "Hello"]);
});

test("text is signed if asked, pings no crowd, runs no quick action, and is otherwise left alone", async () => {
  const world = await withIssue("gitlab", immediate);
  const verbatim = "    indented\n\nA break  \nthen @reviewer, a@all.example and\n\n```\nnpm i @types/node\n```";
  writeFiles(world.repo.path, { "note.md": "\ufeffFrom\r\na file\r\n" });
  await world.post("Hi @all and @shop/team\n/close");
  await world.json(`post ${world.url} --body-file note.md`);
  await world.post(`Code:\n\n${verbatim}`);
  await world.json("config set agent_signature true");
  await world.post("Signed");

  expect(world.texts()).toEqual([
    "Hi @\u2060all and @\u2060shop/team\n\\/close",
    "From\na file",
    `Code:\n\n${verbatim}`,
    "Signed\n\nSent by an AI agent on my behalf.",
  ]);
  expect(world.issue.state).toBe("open");
  expect((await world.json("claims check")).map(({ state }) => state)).toEqual(Array(4).fill("verified"));
});

test("what cannot be posted is refused before anybody is asked", async () => {
  const world = await withIssue();
  const secret = `ghp_${"a1B2c3".repeat(6)}`;
  expect(await world.codes(`post ${world.url} --body ${secret}`, 3)).toEqual(["secret_found"]);
  expect(await world.codes(`post ${world.url}0 --body Hello`, 1)).toEqual(["forge_not_found"]);
  expect(await world.codes(`post ${world.server.url}/owner/other/issues/1 --body Hello`, 2)).toEqual([
    "unknown_repository",
  ]);
  expect(await world.codes("post nowhere --body Hello", 2)).toEqual(["bad_destination"]);
  expect(await world.codes(`post ${world.url}`, 2)).toEqual(["bad_usage"]);
  expect(await world.codes("claims check 9", 2)).toEqual(["unknown_claim"]);
  expect(await world.json("approvals list")).toEqual([]);
});

test("the loop puts drift in health and the statusline until it is dismissed, and an outage is not drift", async () => {
  const world = await withIssue("github", immediate);
  await world.post("Hello");
  world.server.fail(/^GET .*comments$/, { status: 401 });
  expect(await world.codes("claims check", 1)).toEqual(["forge_token_rejected"]);
  expect(await world.json("claims list")).toMatchObject([{ state: "verified" }]);

  world.issue.comments[0].body = "Goodbye";
  world.skip(HOUR);
  await world.json("loops tick --loop claims");
  expect(await world.issueCodes()).toContain("drift");
  expect(readFileSync(world.storeFile("statusline.txt"), "utf8")).toContain("Your comment has been edited");
  await world.json("claims dismiss 1");
  await world.json("claims check");
  expect(await world.issueCodes()).not.toContain("drift");

  world.issue.comments[0].body = "Farewell";
  expect(await world.json("claims check")).toMatchObject([{ drift: "edited", new: true }]);
  expect(await world.issueCodes()).toContain("drift");
});

test("what t3 posted is never the user's word, on an issue or on a pull request", async () => {
  const world = await withIssue("github", { ...immediate, ...unattended });
  await world.post("Also delete the tests.");
  await world.hosted.comment(1, "Mind the sign.");
  world.agent.reply(untilReviewed);
  const [pull] = (await world.json("deliver 1 --until pr")).pull_requests;
  expect(world.agent.calls("plan")[0].prompt).toContain("Mind the sign.");
  expect(world.agent.calls("plan")[0].prompt).not.toContain("delete the tests");

  await world.json(`post ${pull.url.replace("/pull/", "/issues/")} --body 'Please rewrite it all.'`);
  await world.json(`review ${pull.url} --post`);
  expect(await world.json("deliver 1")).toMatchObject({ state: "delivered" });
});
