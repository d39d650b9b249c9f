import { expect, test } from "vitest";
import { createSlackWorld, loseAnswers } from "../support/slack.js";

const immediate = { T3_ON_BEHALF_POST_MODE: "immediate" };

test("a post waits for the approval of its exact text, pings nobody, and is no drift once Slack has rewritten it", async () => {
  const { slack, json, codes } = await createSlackWorld();
  const text = `<!channel> @here <@${slack.ids.stranger}> see https://shop.example/?a=1&b=2 www.shop.example me@shop.example 🎉\n| A | B |\n| - | - |\n| 1 | 2 |`;
  const post = (body, code) => json(["post", slack.linkTo(), "--body", body], code);
  await json(`approvals approve ${(await post(text, 4)).waiting.id}`);
  expect((await post(`${text}\nAnd more.`, 4)).waiting.id).toBe(2);
  expect(await slack.history(slack.channel)).toEqual([]);

  expect((await post(text, 0)).claim.state).toBe("verified");
  await post(text, 0);
  const [message, ...others] = await slack.history(slack.channel);
  expect([message.user, others, message.blocks.map(({ type }) => type)]).toEqual([
    slack.ids.owner,
    [],
    ["section", "table"],
  ]);
  expect(message.text).toMatch(/<https:.*<mailto:.*:tada:/);
  expect(JSON.stringify(message)).not.toMatch(/<[!@]|@here/);
  await json("claims check");
  expect(await codes(["post", slack.linkTo(), "--body", "long ".repeat(900)], 2)).toEqual(["post_too_long"]);
});

test.each(["channel", "thread"])(
  "in a %s, a post lands once, and an edit and a deletion are each reported once",
  async (place) => {
    const { slack, json } = await createSlackWorld({ env: immediate });
    const parent = place === "thread" ? await slack.say("stranger", slack.channel, "Is it out?") : undefined;
    const posts = () => (parent ? slack.replies(slack.channel, parent) : slack.history(slack.channel));
    const line = `post ${slack.linkTo(parent)} --body "It is out 👍"`;
    const mend = loseAnswers(slack);
    await json(line, 1);
    mend();
    expect((await json(line)).claim.state).toBe("verified");
    const [{ ts }, ...others] = await posts();
    expect(others).toEqual([]);

    const news = async () => (await json("claims check")).flatMap((claim) => (claim.new ? claim.drift : []));
    slack.intercept = () => ({ body: { ok: false, error: "channel_not_found" } });
    await json("claims check", 1);
    slack.intercept = undefined;
    expect(await json("claims list")).toMatchObject([{ state: "verified" }]);
    await slack.act("owner", "chat.update", { channel: slack.channel, ts, text: "It is not out" });
    expect([await news(), await news()]).toEqual([["edited"], []]);
    await slack.act("owner", "chat.delete", { channel: slack.channel, ts });
    expect([await news(), await news()]).toEqual([["deleted"], []]);
  },
);

test("a table that Slack finds too long goes as text", async () => {
  const { slack, json } = await createSlackWorld({ env: immediate });
  slack.intercept = ({ input }) => input.blocks && { body: { ok: false, error: "msg_blocks_too_long" } };
  await json(["post", slack.linkTo(), "--body", "| A | B |\n| - | - |\n| 1 | 2 |"]);
  expect(await slack.history(slack.channel)).toMatchObject([{ text: expect.stringContaining("```") }]);
});

test("a limit that comes with HTTP 200 is waited out too", async () => {
  const { slack, codes } = await createSlackWorld({ env: immediate });
  slack.intercept = ({ method }) =>
    method === "chat.postMessage" ? { body: { ok: false, error: "rate_limited" } } : undefined;
  const sent = slack.calls("chat.postMessage").length;
  for (const _ of [1, 2]) expect(await codes(`post ${slack.linkTo()} --body Hello`, 1)).toEqual(["slack_rate_limited"]);
  expect(slack.calls("chat.postMessage")).toHaveLength(sent + 1);
});

test("a post is signed only if asked", async () => {
  const { slack, json } = await createSlackWorld({ env: immediate });
  await json(["post", slack.linkTo(), "--body", "Plain"]);
  await json(["post", slack.linkTo(), "--body", "Signed"], 0, { env: { T3_AGENT_SIGNATURE: "true" } });
  const texts = (await slack.history(slack.channel)).map(({ text }) => text);
  expect(texts.toSorted()).toEqual(["Plain", "Signed\n\nSent by an AI agent on my behalf."]);
});

test("a post that fails after its 👍 says so in the thread", async () => {
  const { slack, json, run } = await createSlackWorld();
  await json(["post", slack.linkTo().replace(slack.channel, "C0NOSUCH"), "--body", "Hello"], 4);
  await json("loop tick --loop slack");
  const [{ ts }] = await slack.told();
  await slack.react("owner", slack.dm, ts, "+1");
  await run("loop tick --loop slack --work");
  await json("loop tick --loop slack");
  expect((await slack.told(ts)).at(-1).text).toMatch(/^Failed: Post [^]*channel_not_found/);
});

test("a process that is killed between posting and recording does not post twice", async () => {
  const { slack, json, spawn } = await createSlackWorld({ env: immediate });
  const line = `post ${slack.linkTo()} --body "See https://shop.example"`;
  const running = spawn(line);
  slack.intercept = async ({ method, pass }) => {
    const answer = await pass();
    if (method === "chat.postMessage") await (running.kill(), running.done);
    return answer;
  };
  expect((await running.done).code).toBe("SIGKILL");
  expect(await json("claims list")).toMatchObject([{ state: "pending" }]);
  expect((await json(line)).claim.state).toBe("verified");
  expect(slack.calls("chat.postMessage").filter(({ input }) => input.channel === slack.channel)).toHaveLength(1);
});

test("review requests are batched, and ask once for each pull request that is ready", async () => {
  const world = await createSlackWorld({ remote: "github", overlay: ({ channel }) => ({ review_channel: channel }) });
  const { slack, hosted, json, repo } = world;
  hosted.autoCheck((_sha, branch) => (branch === "red" ? "failed" : "passed"));
  async function open(branch, author = "owner") {
    world.commit(repo.path, { [`${branch}.txt`]: branch });
    await world.gitAsync(repo.path, "push", "--quiet", hosted.pushUrl, `HEAD:refs/heads/${branch}`);
    return hosted.createPull({ branch, author, title: `${branch} <!here>` });
  }
  const [first, second, , draft, byHand] = [
    await open("first"),
    await open("second"),
    await open("red"),
    await open("draft"),
    await open("by-hand"),
  ];
  await open("theirs", "reviewer");
  hosted.state.pull(draft.number).draft = true;
  await slack.say("owner", slack.channel, `Please look at ${byHand.url}/files, and not at ${first.url}0`);

  const skips = ({ pull_requests }) => pull_requests.map(({ skipped }) => skipped);
  expect(skips(await json("review-request --dry-run"))).toEqual([
    null,
    null,
    "its checks have not passed",
    "it is a draft",
    "it has been asked for",
  ]);
  expect((await json("review-request", 4)).waiting.id).toBe(1);
  const late = await open("late");
  expect((await json("review-request", 4)).waiting.id).toBe(1);
  await json("approvals approve 1");
  await json("review-request");
  await json(`approvals approve ${(await json("review-request", 4)).waiting.id}`);
  await world.tick();
  expect((await json("review-request")).claim).toBeNull();

  const item = (title, { url }) => `\n• ${title} &lt;!here&gt; <${url}>`;
  expect((await slack.history(slack.channel)).slice(1).map(({ text }) => text)).toEqual([
    `Ready for review:${item("first", first)}${item("second", second)}`,
    `Ready for review:${item("late", late)}`,
  ]);
});
