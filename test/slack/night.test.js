import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { call, startProvider } from "../support/providers/server.js";
import { createSlackWorld, startSlack, tokens } from "../support/slack.js";
import { openStoreOf } from "../support/store.js";
import { untilReviewed } from "../support/world.js";

const texts = (messages) => messages.map(({ text }) => text);

test("an answer in several replies is given whole, and a ticket that stops is told once", async () => {
  const { slack, agent, json, tick, dir } = await createSlackWorld();
  agent.reply({ plan: [{ result: { question: "Up or down?" } }, { result: null }] });
  await json(`deliver ${dir}/ticket.md`, 4);
  await tick();
  const [{ ts }] = await slack.told();
  for (const text of ["Up", "Sorry, I meant down"]) await slack.say("owner", slack.dm, text, ts);
  await tick({ env: { T3_MAX_ATTEMPTS: "1" } });
  expect(agent.calls("plan")[1].prompt).toContain("Up\nSorry, I meant down");
  expect(texts(await slack.told(ts))).toEqual(["Answered. The work goes on."]);

  await slack.say("owner", slack.dm, "status");
  for (const _ of [1, 2]) await tick();
  expect(texts(await slack.told()).slice(1)).toEqual([
    expect.stringMatching(/^Waiting for you: T1 /),
    expect.stringMatching(/^Stopped at plan for T1: /),
  ]);
});

test("a denial stands though its feedback cannot be given, and each reply is told the truth", async () => {
  const world = await createSlackWorld();
  const { slack, agent, json, tick, dir, repo } = world;
  agent.reply(untilReviewed);
  await json(`deliver ${dir}/ticket.md`, 4);
  for (const body of ["Hello", "Again"]) await json(`post ${slack.linkTo()} --body ${body}`, 4);
  await tick();
  const [merge, post, regretted] = await slack.told();
  await slack.react("owner", slack.dm, merge.ts);
  await slack.say("owner", slack.dm, "deny, it breaks refunds", merge.ts);
  for (const text of ["approve", "Wait, hold on"]) await slack.say("owner", slack.dm, text, post.ts);
  for (const text of ["approve", "no"]) await slack.say("owner", slack.dm, text, regretted.ts);
  renameSync(repo.path, `${repo.path}-moved`);
  await json("loop tick --loop slack", 0, { cwd: dir });
  renameSync(`${repo.path}-moved`, repo.path);
  expect((await json("approvals list --all")).map(({ state }) => state)).toEqual(["denied", "approved", "denied"]);
  const approved = openStoreOf(world).db.selectFrom("events").select("data").where("kind", "=", "approval.approved");
  expect(await approved.execute()).toMatchObject([{ data: { id: 2 } }]);
  expect(texts(await slack.told(post.ts))[0]).toMatch(/^Approval 2 is already approved.*"deny"/);

  for (const text of ["No!", "approve"]) await slack.say("owner", slack.dm, text, post.ts);
  await json("loop tick --loop slack");
  expect(texts(await slack.told(post.ts)).slice(2)).toEqual([
    expect.stringMatching(/^Approval 2 is already denied/),
    expect.stringMatching(/^Denied/),
  ]);
});

test("what an overlay with its own app asks outside a ticket goes to that app, which rests once the overlay has gone", async () => {
  const model = await startProvider("openrouter", [call("workspace_write_file", { path: "a.txt", content: "Secret" })]);
  const world = await createSlackWorld({ env: { ...model.env, T3_SLACK_API_URL: "" }, setUp: false });
  const { slack, json, tick, agent } = world;
  const theirs = await startSlack({ domain: "client" });
  theirs.grants = { "client-bot": theirs.grants[tokens.bot], "client-user": theirs.grants[tokens.user] };
  const site = await world.addRepo("site");
  const own = { bot_token: { command: "echo client-bot" }, user_token: { command: "echo client-user" } };
  await world.useOverlay({ name: "client", repos: [site.config], slack: own });
  await json(`config set slack_api_url ${slack.url}`);
  await json(`config set slack_api_url ${theirs.url} --overlay client`);
  for (const flags of ["", " --overlay client"]) await json(`slack setup${flags}`);

  const there = { cwd: site.path };
  await json(["agent", "run", "openrouter", "Write Secret in a.txt", "--permission-mode", "prompt"], 4, there);
  await json("config set directives_enabled true");
  agent.reply({ directive: { result: { question: "Quicker at what?" } } });
  await json(["directive", "capture", "Be quicker", "--scope", "client"], 0, there);
  await world.run("directive tick --overlay client");
  await tick();
  const heads = async (where) => texts(await where.told()).map((text) => text.split("\n")[0]);
  expect([await heads(slack), await heads(theirs)]).toEqual([[], ["Question 1", "Approval 1"]]);

  await json(`post ${theirs.linkTo()} --body Hello`, 0, { ...there, env: { T3_ON_BEHALF_POST_MODE: "immediate" } });
  await json("overlay remove client");
  for (const loop of ["slack", "slack_mentions", "claims"])
    expect((await world.run(`loop tick --loop ${loop}`, { now: () => Date.now() + 3600_000 })).code, loop).toBe(0);
  expect(await heads(slack)).toEqual([]);
  await world.useOverlay({ name: "renamed", repos: [site.config], slack: own });
  await json(`config set slack_api_url ${theirs.url} --overlay renamed`);
  await json("slack setup --overlay renamed");
});
