import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { askQuestion } from "../../src/store/questions.js";
import { addTicket } from "../../src/store/tickets.js";
import { call, httpError, startProvider } from "../support/providers/server.js";
import { createSlackWorld, tokens } from "../support/slack.js";
import { openStoreOf } from "../support/store.js";

test("a token that has gone, been mangled or become somebody else's is named, and nothing is posted", async () => {
  const world = await createSlackWorld({ setUp: false, env: { T3_ON_BEHALF_POST_MODE: "immediate" } });
  const { slack, json, codes, run } = world;
  const doctor = async (env) =>
    JSON.stringify((await run("--json doctor", { env })).json.checks.find(({ name }) => name === "slack"));
  expect(await doctor({ T3_SLACK_ENABLED: "true" })).toContain("not set up here: t3 slack setup");
  await json("slack setup");

  slack.grants.theirs = { ...slack.grants[tokens.user], who: "stranger" };
  const post = async (SLACK_USER_TOKEN) =>
    (await json(`post ${slack.linkTo()} --body Hello`, 1, { env: { SLACK_USER_TOKEN } })).problems[0].message;
  expect(await post("")).toBe("There is no user token for Slack.");
  expect(await post("two words")).toBe("Slack's user_token has spaces or odd characters.");
  expect(await post("theirs")).toContain(`The user token is not ${slack.ids.owner}'s`);
  expect(await slack.history(slack.channel)).toEqual([]);
  const elsewhere = `post ${slack.linkTo().replace("shop", "other")} --body Hello`;
  expect((await json(elsewhere, 2, { cwd: world.dir })).problems[0].message).toContain("the Slack of your environment");

  slack.intercept = async ({ pass }) => {
    const { headers, body } = await pass();
    return { headers, body: { ...body, team_id: "T0OTHER", url: "https://other.slack.com/" } };
  };
  expect(await doctor()).toContain("The bot token is for https://other.slack.com");
  slack.intercept = undefined;

  const overlay = { name: "shop", repos: [world.repo.config], slack: { bot_token: { env: "SHOP_BOT" } } };
  await world.useOverlay(overlay);
  const setUp = `slack setup --overlay shop --user ${slack.ids.owner}`;
  expect((await run(setUp)).screen).toContain("slack.bot_token in the overlay shop");
  expect(await codes(setUp, 2, { env: { SHOP_BOT: tokens.bot } })).toEqual(["slack_app_in_use"]);
});

test("the DM takes a question that is no ticket's, a second denial and a long status, and outlives a deletion", async () => {
  const world = await createSlackWorld();
  const { slack, json, tick } = world;
  const store = openStoreOf(world);
  await store.write(async (tx) => {
    await askQuestion(tx, null, "Directive 1", "Quicker at what?");
    const common = { overlay: "shop", repo: "app", issue: null, text: { body: "", comments: [] } };
    for (let key = 1; key <= 17; key++) await addTicket(tx, { ...common, key: `${key}`, source: "", title: "Fix" });
  });
  for (const body of ["One", "Two"]) await json(`post ${slack.linkTo()} --body ${body}`, 4);
  await tick();
  const [question, first, second] = await slack.told();
  await slack.act("app", "chat.delete", { channel: slack.dm, ts: second.ts });
  for (const [text, thread] of [[" ", question.ts], ["no", first.ts], ["no", first.ts], ["status"], ["reset"]])
    await slack.say("owner", slack.dm, text, thread);
  await tick();

  const texts = async (thread) => (await slack.told(thread)).map(({ text }) => text);
  expect(await texts(question.ts)).toEqual(["t3 can only read words. Type your answer."]);
  expect(await texts(first.ts)).toEqual([expect.stringMatching(/^Denied: /)]);
  expect((await texts()).slice(2)).toEqual([
    expect.stringMatching(/^Waiting for you: question 1, approval 2\.[^]*and 2 more$/),
    "The answerer's breaker had not tripped.",
  ]);
  expect((await json("loop status")).statusline).toContain("question 1");
});

test("a review request leaves out a bad title, a conflict and what CI has not started on", async () => {
  const world = await createSlackWorld({ remote: "github" });
  const { slack, hosted, json, repo } = world;
  expect(await world.codes("review-request", 2)).toEqual(["no_review_channel"]);
  const configure = (more) =>
    world.useOverlay({
      name: "shop",
      repos: [{ ...repo.config, pull_request: { title_pattern: "^Fix" }, ...more }],
      slack: { review_channel: slack.channel },
    });
  async function open(title, files) {
    world.commit(repo.path, files);
    await world.gitAsync(repo.path, "push", "--quiet", hosted.pushUrl, `HEAD:refs/heads/${title}`);
    await hosted.createPull({ branch: title, author: "owner", title });
  }
  hosted.autoCheck(() => undefined);
  await open("Wip", { "a.txt": "a" });
  await open("Fix-b", { "b.txt": "b" });
  await open("Fix-sum", { "sum.txt": "ours\n" });
  await repo.push("main", { "sum.txt": "theirs\n" });
  await slack.say("stranger", slack.channel, "Good morning");
  await slack.say("stranger", slack.channel, "See https://example.com/posts/2");

  const skips = async () => (await json("review-request --dry-run")).pull_requests.map(({ skipped }) => skipped);
  await configure();
  expect(await skips()).toEqual([
    "its title does not match title_pattern",
    "it has no checks yet",
    "it conflicts with its base",
  ]);
  await configure({ ci: false });
  expect((await skips())[1]).toBeNull();
});

test("an answer waits out the model's limit, and a denied one is not posted or drafted again", async () => {
  const script = [httpError(429, "Quota", { "retry-after": "3600" }), call("finish", { reply: "It is not." })];
  const model = await startProvider("openrouter", script);
  const { slack, tick, json } = await createSlackWorld({
    overlay: ({ channel }) => ({ answer_in: { [channel]: "app" } }),
    env: { ...model.env, T3_AGENT: "builtin:openrouter" },
  });
  // `emulate` tells the time in whole seconds, so a message is only later than the setup in the next one.
  await sleep(1005 - (Date.now() % 1000));
  const ts = await slack.say("stranger", slack.channel, `<@${slack.ids.owner}> is it out?`);
  await tick({ loop: "slack_mentions" });
  expect(await json("tasks list")).toMatchObject([{ kind: "answer", parked_for: { kind: "limit" } }]);

  const later = { loop: "slack_mentions", now: () => Date.now() + 2 * 3600_000 };
  await tick(later);
  await json("approvals deny 1");
  await tick(later);
  expect([await json("tasks list"), await slack.replies(slack.channel, ts)]).toEqual([[], []]);
});

test("a push outside any ticket is put to the DM, and another app's tickets are not", async () => {
  const world = await createSlackWorld({ remote: "path" });
  const { slack, json, tick, repo } = world;
  const site = await world.addRepo("site");
  await world.useOverlay({ name: "client", repos: [site.config], slack: { bot_token: { env: "CLIENT_BOT" } } });
  await openStoreOf(world).write(async (tx) => {
    const draft = { key: "theirs", overlay: "client", repo: "site", issue: null, source: "", title: "Theirs" };
    const { id } = await addTicket(tx, { ...draft, text: { body: "", comments: [] } });
    await askQuestion(tx, id, "which", "Which page?");
  });
  world.git(repo.path, "switch", "--quiet", "--create", "notes");
  world.commit(repo.path, { "empty.txt": "" });
  await json("push", 4, { env: { T3_MODE: "interactive" } });
  await slack.say("owner", slack.dm, "status");
  await tick();
  expect((await slack.told()).map(({ text }) => text)).toEqual([
    "Waiting for you: approval 1.\nNo ticket is in flight.",
    expect.stringMatching(/^Approval 1\n[^]*\(1 file, \+0 -0\)/),
  ]);

  slack.intercept = () => ({ status: 429, headers: { "retry-after": "1800" } });
  expect((await tick({ loop: "slack_mentions" })).loops).toMatchObject([{ ok: true, signals: 0 }]);
});
