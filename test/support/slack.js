import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { createEmulator } from "emulate";
import { expect, onTestFinished } from "vitest";
import { manifest } from "../../src/workflows/inbox/setup.js";
import { createWorld } from "./world.js";

const members = ["owner", "stranger", "app"];
export const tokens = { bot: "dummy-bot-token-1", user: "dummy-user-token-1" };

/** What Slack does to the text that it is sent, and `emulate` does not. */
const rewrite = (text) =>
  text
    .replace(/(?<![<|])\bhttps?:\/\/[^\s<>]+/g, "<$&>")
    .replace(/(?<=^|\s)www\.[\w.]+\w/g, "<http://$&|$&>")
    .replace(/(?<=^|\s)\w+@\w+\.\w+/g, "<mailto:$&|$&>")
    .replaceAll("👍", ":+1:")
    .replaceAll("🎉", ":tada:");

/**
 * A workspace of `emulate`, behind a proxy that is as strict as Slack where `emulate` is kinder: it refuses unknown
 * tokens, names scopes, rewrites text, marks what an app sent, heeds `oldest`, pages, hides metadata and can search.
 * People act on `emulate` directly, as "owner" or "stranger".
 */
export async function startSlack({ domain = "shop" } = {}) {
  const seed = {
    tokens: Object.fromEntries(members.map((login) => [login, { login }])),
    slack: { team: { domain }, users: members.map((name) => ({ name })), channels: [{ name: "reviews" }] },
  };
  const emulator = await createEmulator({ service: "slack", port: 0, seed });
  async function call(who, method, body = {}) {
    const headers = { authorization: `Bearer ${who}`, "content-type": "application/json" };
    const url = `${emulator.url.replace("localhost", "127.0.0.1")}/api/${method}`;
    return (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) })).json();
  }
  async function act(who, method, body) {
    const answer = await call(who, method, body);
    expect(answer, method).toMatchObject({ ok: true });
    return answer;
  }
  const ids = {};
  for (const name of members) ids[name] = (await act(name, "auth.test")).user_id;
  const channel = (await act("owner", "conversations.list")).channels.find(({ name }) => name === "reviews").id;
  const dm = (await act("app", "conversations.open", { users: ids.owner })).channel.id;
  const workspace = `https://${domain}.slack.com`;
  const linkTo = (ts, thread) =>
    `${workspace}/archives/${channel}${ts ? `/p${ts.replace(".", "")}` : ""}${thread ? `?thread_ts=${thread}` : ""}`;

  const history = async (where) =>
    (await act("owner", "conversations.history", { channel: where, limit: 1000 })).messages.toReversed();
  const replies = async (where, ts) =>
    (await act("owner", "conversations.replies", { channel: where, ts })).messages.filter(
      (message) => message.ts !== ts,
    );

  const sentByApp = new Set();
  const slack = {
    ids,
    channel,
    dm,
    linkTo,
    history,
    replies,
    act,
    /** The tokens that it knows. */
    grants: {
      [tokens.bot]: { who: "app", scopes: manifest.oauth_config.scopes.bot },
      [tokens.user]: { who: "owner", scopes: manifest.oauth_config.scopes.user },
    },
    /** Every request so far, as `{ method, token, input }`. */
    requests: [],
    calls: (method) => slack.requests.filter((request) => request.method === method),
    /** May give `{ status, headers, body }` in place of Slack's answer. `pass` lets the request through. */
    intercept: undefined,
    pageSize: 200,
    /** Somebody types a message. Gives its `ts`. */
    say: async (who, where, text, thread_ts) =>
      (await act(who, "chat.postMessage", { channel: where, text: rewrite(text), thread_ts })).ts,
    react: (who, where, timestamp, name = "+1") => act(who, "reactions.add", { channel: where, timestamp, name }),
    /** What the app has said in the DM since its greeting, or in one thread there. */
    told: async (thread) =>
      (thread ? await replies(dm, thread) : (await history(dm)).slice(1)).filter(({ user }) => user === ids.app),
  };

  function page(messages, { oldest = "0", cursor = 0, ts, include_all_metadata }) {
    const wanted = messages.filter((message) => message.ts >= oldest || message.ts === ts);
    const end = Number(cursor) + slack.pageSize;
    const shown = wanted.slice(Number(cursor), end).map(({ metadata, ...message }) => ({
      ...message,
      ...(include_all_metadata && { metadata }),
      ...(sentByApp.has(message.ts) && { bot_id: "B1", app_id: "A1" }),
    }));
    return { ok: true, messages: shown, response_metadata: { next_cursor: end < wanted.length ? String(end) : "" } };
  }

  async function search(query) {
    const all = [];
    for (const parent of await history(channel)) all.push(parent, ...(await replies(channel, parent.ts)));
    const matches = all
      .filter(({ text }) => text.includes(query))
      .map(({ ts, thread_ts, user, text }) => ({
        ts,
        user,
        text,
        channel: { id: channel },
        permalink: linkTo(ts, thread_ts),
      }));
    return { ok: true, messages: { matches: matches.toReversed() } };
  }

  async function answer(method, { who }, input) {
    if (method === "search.messages")
      return who === "app" ? { ok: false, error: "not_allowed_token_type" } : search(input.query);
    if (input.metadata && who !== "app") return { ok: false, error: "metadata_must_be_sent_from_app" };
    const body = await call(who, method, {
      ...input,
      cursor: undefined,
      limit: 1000,
      text: input.text && rewrite(input.text),
    });
    if (method === "chat.postMessage") sentByApp.add(body.ts);
    if (method === "auth.test" && who === "app") return { ...body, bot_id: "B1" };
    if (method === "conversations.replies" && body.messages?.length === 0)
      return { ok: false, error: "thread_not_found" };
    return body.messages ? page(body.messages, input) : body;
  }

  async function serve(request, response) {
    const method = request.url.split("/").at(-1);
    const token = request.headers.authorization?.replace("Bearer ", "");
    const input = Object.fromEntries(new URLSearchParams(await readText(request)));
    slack.requests.push({ method, token, input });
    const grant = slack.grants[token];
    const pass = async () => ({
      headers: grant && { "x-oauth-scopes": grant.scopes.join(",") },
      body: grant ? await answer(method, grant, input) : { ok: false, error: "invalid_auth" },
    });
    const { status = 200, headers, body = {} } = (await slack.intercept?.({ method, input, pass })) ?? (await pass());
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  }

  const proxy = createServer(
    (request, response) => void serve(request, response).catch((error) => response.destroy(error)),
  );
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(async () => {
    proxy.close().closeAllConnections();
    await emulator.close();
  });
  return Object.assign(slack, { url: `http://127.0.0.1:${proxy.address().port}/api/` });
}

/** A world whose Slack is set up. `overlay(slack)` gives its overlay's `slack` key. */
export async function createSlackWorld({ overlay, setUp = true, env, ...options } = {}) {
  const slack = await startSlack();
  const variables = { T3_SLACK_API_URL: slack.url, SLACK_BOT_TOKEN: tokens.bot, SLACK_USER_TOKEN: tokens.user };
  const world = await createWorld({ ...options, env: { ...variables, ...env } });
  if (overlay) await world.useOverlay({ name: "shop", repos: [world.repo.config], slack: overlay(slack) });
  if (setUp) await world.json("slack setup");
  return {
    ...world,
    slack,
    /** One tick of a loop, and then all the work that is due. */
    tick: ({ loop = "slack", code = 0, ...rest } = {}) => world.json(`loop tick --loop ${loop} --work`, code, rest),
  };
}

/** Slack takes the next message, and then neither its answer nor any later one arrives until `mend` is called. */
export function loseAnswers(slack) {
  let isDown = false;
  slack.intercept = async ({ method, pass }) => {
    if (!isDown && method !== "chat.postMessage") return undefined;
    if (!isDown) await pass();
    isDown = true;
    return { status: 502 };
  };
  return () => (slack.intercept = undefined);
}
