import { readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { homeOf } from "../../src/core/environment.js";
import { createUser, delivery, finish, shell, write } from "../agent/user.js";
import { readTable } from "../support/database.js";
import { createNotionWorld } from "../support/notion/server.js";
import { httpError, KEY } from "../support/providers/server.js";
import { writeFiles } from "../support/scratch.js";
import { createSlackWorld, tokens } from "../support/slack.js";
import { createWorld } from "../support/world.js";

/** Keeps all that t3 shows and every argument that git gets, and finds a secret there, in the store or in any file. */
function watch(world) {
  const git = realpathSync(join(world.bin, "git"));
  rmSync(join(world.bin, "git"));
  writeFiles(world.bin, { git: `#!/bin/sh\necho "$@" >>${world.dir}/arguments\nexec ${git} "$@"\n` });
  const screens = [];
  return {
    async run(line, options) {
      const { code, screen } = await world.run(line, { ...options, env: { T3_DEBUG: "1", ...options?.env } });
      screens.push([`t3 ${String(line)}`, screen]);
      return { code, screen };
    },
    placesWith(secret) {
      const files = readdirSync(world.dir, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => join(entry.parentPath, entry.name));
      const rowsOf = (table) => JSON.stringify(readTable(homeOf(world.env, "/"), world.env, table));
      return [
        ...screens,
        ...files.map((file) => [file.slice(world.dir.length), readFileSync(file, "latin1")]),
        ...["events", "tasks", "evidence", "runs", "claims", "loops"].map((table) => [table, rowsOf(table)]),
      ].flatMap(([place, text]) => (text.includes(secret) ? place : []));
    },
  };
}

test("no token is kept or shown by a delivery, though every service repeats it as it fails", async () => {
  const [plan, ...rest] = delivery(shell("env"), write("sum.txt", "right\n"));
  const again = [write("sum.txt", "right again\n"), finish({ summary: "Again." }), rest.at(-2)];
  const world = await createUser([httpError(401, `Bad key ${KEY}`), plan, ...rest.toSpliced(-1, 0, ...again)], {
    remote: "github",
    env: { T3_AGENT: "builtin:openrouter", T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false" },
  });
  const { server, hosted } = world;
  const { token } = server;
  const { run, placesWith } = watch(world);
  await hosted.createIssue({ title: "Fix the sum", body: `It is wrong. Try it with ${token}` });
  const red = { state: "failed", log: `+ curl -H 'Authorization: ${token}'` };
  hosted.autoCheck(async (sha) => ((await hosted.readFile(sha, "sum.txt")) === "right\n" ? red : "passed"));
  server.fail(/GET .*issues\/1$/, { status: 401, message: `Bad token ${token}` });
  server.fail(({ query, account }) => account && query.service === "git-receive-pack", {
    status: 403,
    body: `Bad token ${token}`,
  });
  server.fail(/POST .*pulls$/, { status: 422, message: `Not with ${token}` });

  const failures = [];
  for (let turn = 0; turn < 8; turn++) {
    const { code, screen } = await run("deliver 1");
    if (code === 0) break;
    if (code === 4) await run("approvals approve 1");
    else failures.push(/(?:Bad|Not with).*?\[\w+\]/.exec(screen)?.[0] ?? screen);
  }
  expect(failures).toEqual(["Bad token [TOKEN]", "Bad key [key]", "Bad token [T3_GIT_TOKEN]", "Not with [TOKEN]"]);
  expect(await world.repo.onBase("sum.txt")).toBe("right again\n");
  for (const line of ["ticket show 1", "ticket output 1", "activity", "config list", "overlay list"]) await run(line);

  for (const secret of [token, KEY, btoa(`x-access-token:${token}`)]) expect(placesWith(secret)).toEqual([]);
  expect(placesWith("$T3_GIT_TOKEN")).toEqual(["/arguments"]);
}, 240_000);

test("nor by an overlay's command that traces itself, or by an error about a link that holds one", async () => {
  const create = 'set -x; false "$GH_TOKEN"';
  const database = { kind: "command", create, drop: "true", url: "db://${database.name}" };
  const world = await createWorld({ remote: "github", overlay: { database } });
  const { token } = world.server;
  const { run, placesWith } = watch(world);
  expect((await run("workspace ticket ../ticket.md")).screen).toContain("+ false [GH_TOKEN]");

  const site = world.server.url;
  const screens = [];
  for (const link of [site.replace("//", `//owner:${token}@`), `${site}/?private_token=${token}`])
    for (const line of ["deliver", "pr adopt", "post --body Seen", "update --dry-run --from"])
      screens.push((await world.run([...line.split(" "), link])).screen);
  expect(screens.filter((screen) => screen.includes(token) || !screen.includes(site))).toEqual([]);
  expect(placesWith(token)).toEqual([]);
});

/** Runs each line under each fault, and gives those that succeeded all the same. */
async function underFaults(run, faults, cause, lines) {
  const unharmed = [];
  for (const [index, fault] of faults.entries()) {
    cause(fault);
    for (const line of lines(index)) if ((await run(line)).code === 0) unharmed.push(`${index}: ${line}`);
  }
  cause(undefined);
  return unharmed;
}

const immediate = { T3_ON_BEHALF_POST_MODE: "immediate" };

test("nor are Slack's tokens, whichever way Slack repeats them", async () => {
  const world = await createSlackWorld({ setUp: false, env: immediate });
  const { slack } = world;
  const { run, placesWith } = watch(world);
  expect((await run("slack setup")).code).toBe(0);
  expect((await run(`post ${slack.linkTo()} --body Hello`)).code).toBe(0);

  const faults = [
    (token) => ({ body: { ok: false, error: `Bad token ${token}` } }),
    (token) => ({ status: 500, body: { error: `Bad token ${token}` } }),
    (token) => ({ status: 429, headers: { "retry-after": token } }),
    (token) => ({ body: `Bad token ${token}` }),
    (token) => ({ body: { ok: true, url: token, team_id: token, user_id: token, messages: token } }),
  ];
  const cause = (fault) => (slack.intercept = fault && (() => fault(slack.requests.at(-1).token)));
  const lines = (index) => [
    "slack setup",
    "doctor",
    `post ${slack.linkTo()} --body ${index}`,
    "claims check",
    "loop tick --loop slack",
    "loop tick --loop slack_mentions",
  ];
  expect(await underFaults(run, faults, cause, lines)).toEqual([]);

  await slack.say("owner", slack.dm, `https://example.com/${tokens.bot}`);
  await run("loop tick --loop slack --work");
  expect((await slack.told()).at(-1).text).toContain("[TOKEN]");
  const traced = { command: 'set -x; false "$SLACK_BOT_TOKEN"' };
  await world.useOverlay({ name: "shop", repos: [world.repo.config], slack: { bot_token: traced } });
  expect((await run("slack setup")).code).toBe(4);
  for (const line of ["activity", "health", "loop list", "config list", "overlay list"]) await run(line);
  for (const token of Object.values(tokens)) expect(placesWith(token)).toEqual([]);
});

test("nor is Notion's", async () => {
  const { world, notion } = await createNotionWorld({ remote: "github", env: immediate });
  const token = notion.env.NOTION_TOKEN;
  const [page, database] = [notion.addPage("Plan"), notion.addDatabase().id];
  await world.useOverlay({ name: "shop", repos: [world.repo.config], notion: { bridge: { database } } });
  const { run, placesWith } = watch(world);
  expect((await run(`notion append ${page} --body Hello`)).code).toBe(0);

  const message = `Bad token ${token}`;
  const faults = [
    { status: 400, body: { object: "error", code: "validation_error", message } },
    { status: 401, body: { object: "error", code: "unauthorized", message } },
    { status: 403, body: { object: "error", code: "restricted_resource", message } },
    { status: 409, body: message },
  ];
  const cause = (fault) => (notion.intercept = (_request, answer) => fault ?? answer());
  const lines = (index) => [
    `notion doctor ${page}`,
    `notion query ${database}`,
    `notion append ${page} --body ${index}`,
    `ticket add ${notion.urlOf(page)}`,
    "claims check",
    "loop tick --loop notion_bridge",
  ];
  expect(await underFaults(run, faults, cause, lines)).toEqual([]);

  notion.addBlock(page, "paragraph", `Pasted: ${token}`);
  expect((await run(`notion fetch ${page}`)).screen).toMatch(/Pasted: .*TOKEN/);
  notion.atWrite(1, () => faults[0]);
  expect((await run(`notion comment post ${page} --body Hello`)).screen).toContain("Bad token [TOKEN]");
  const traced = { command: 'set -x; false "$NOTION_TOKEN"' };
  await world.useOverlay({ name: "shop", repos: [world.repo.config], notion: { token: traced } });
  expect((await run("notion whoami")).code).toBe(10);
  for (const line of ["activity", "health", "loop list", "config list", "overlay list"]) await run(line);
  expect(placesWith(token)).toEqual([]);
});
