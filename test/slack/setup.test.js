import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createSlackWorld, startSlack, tokens } from "../support/slack.js";

test("setup gives a manifest, refuses what would not work, and stores no token", async () => {
  const { slack, json, codes, run, tick } = await createSlackWorld({ setUp: false });
  await tick();
  await tick({ loop: "slack_mentions" });
  const bare = await run("slack setup", { env: { SLACK_BOT_TOKEN: "" } });
  expect([bare.code, JSON.parse(bare.stdout.split("\n\n")[0]).oauth_config.scopes.bot]).toEqual([
    4,
    expect.arrayContaining(["im:history"]),
  ]);
  expect(await codes("slack setup", 3, { env: { T3_ACTOR: "agent" } })).toEqual(["not_permitted"]);
  expect(await codes("config set slack_api_url http://slack.invalid/api/", 2)).toEqual(["bad_setting"]);
  expect(slack.requests).toEqual([]);

  slack.grants.narrow = { who: "app", scopes: ["chat:write"] };
  const withTokens = (bot, user = "") => ({ env: { SLACK_BOT_TOKEN: bot, SLACK_USER_TOKEN: user } });
  expect(await codes("slack setup", 1, withTokens("unknown"))).toEqual(["slack_token_rejected"]);
  expect(await codes("slack setup", 1, withTokens(tokens.user))).toEqual(["slack_token_rejected"]);
  expect((await json("slack setup", 1, withTokens("narrow"))).problems[0].message).toContain(
    "lacks im:history, im:write",
  );
  expect(await codes("slack setup", 2, withTokens(tokens.bot))).toEqual(["bad_usage"]);
  expect(await codes(`slack setup --user ${slack.ids.stranger}`, 1)).toEqual(["slack_token_rejected"]);

  const botOnly = await json(`slack setup --user ${slack.ids.owner}`, 0, withTokens(tokens.bot));
  expect(botOnly.account).toEqual({ workspace: "https://shop.slack.com", user: slack.ids.owner, can_post: false });
  expect(await codes(`post ${slack.linkTo()} --body Hello`, 1)).toEqual(["missing_token"]);
  expect((await json("slack setup")).account.can_post).toBe(true);

  const doctor = async (options) =>
    (await run("--json doctor", options)).json.checks.find(({ name }) => name === "slack").ok;
  expect([await doctor(), await doctor(withTokens("unknown"))]).toEqual([true, false]);
  slack.intercept = () => ({ body: { ok: false, error: `echo ${tokens.bot}` } });
  expect((await tick({ code: 1 })).problems[0].message).toContain("echo [TOKEN]");

  const stored = readFileSync((await json("store backup")).file, "latin1");
  expect(stored).toContain(slack.ids.owner);
  expect(stored).not.toMatch(/dummy-(bot|user)-token/);
});

test("neither an agent nor a redirect sends a token elsewhere", async () => {
  const { slack, json, tick } = await createSlackWorld();
  const elsewhere = await startSlack();
  await json(`config set slack_api_url ${slack.url}`);
  const before = slack.requests.length;
  await tick({ env: { T3_ACTOR: "agent", T3_SLACK_API_URL: elsewhere.url } });
  expect(slack.requests.length).toBeGreaterThan(before);

  slack.intercept = ({ method }) => ({ status: 307, headers: { location: elsewhere.url + method } });
  expect((await tick({ code: 1 })).problems[0].code).toBe("slack_unreachable");
  expect(elsewhere.requests).toEqual([]);
});

test("an overlay with tokens of its own shares nothing with the others", async () => {
  const { slack, json, codes, tick, addRepo, useOverlay } = await createSlackWorld({
    env: { T3_SLACK_API_URL: "" },
    setUp: false,
  });
  const theirs = await startSlack({ domain: "client" });
  theirs.grants = { "client-bot": theirs.grants[tokens.bot], "client-user": theirs.grants[tokens.user] };
  const client = { name: "client", repos: [(await addRepo("site")).config] };
  await useOverlay({ ...client, slack: { bot_token: { command: "echo client-bot" } } });
  await json(`config set slack_api_url ${slack.url}`);
  await json(`config set slack_api_url ${theirs.url} --overlay client`);
  await json("slack setup");
  expect(await codes(`post ${theirs.linkTo()} --body Hello --overlay client`, 1)).toEqual(["slack_not_set_up"]);
  expect((await json(`slack setup --overlay client --user ${theirs.ids.owner}`)).account.can_post).toBe(false);

  await useOverlay({
    ...client,
    slack: { bot_token: { command: "echo client-bot" }, user_token: { command: "echo client-user" } },
  });
  await json("slack setup --overlay client");
  expect(await codes(`post ${theirs.linkTo()} --body Hello`, 2)).toEqual(["bad_destination"]);
  await json(`post ${theirs.linkTo()} --body "For the client" --overlay client`, 4);
  await json(`post ${slack.linkTo()} --body "For the shop"`, 4);
  await tick();

  const asked = async (where) => (await where.told()).flatMap(({ text }) => /For the \w+/.exec(text) ?? []);
  const used = (where) => [...new Set(where.requests.map(({ token }) => token))];
  expect([await asked(slack), await asked(theirs)]).toEqual([["For the shop"], ["For the client"]]);
  expect([used(slack), used(theirs)]).toEqual([
    [tokens.bot, tokens.user],
    ["client-bot", "client-user"],
  ]);
});
