import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { listen } from "../../forge/fake/http.js";
import { createWorld } from "../world.js";
import { routes } from "./routes.js";
import { Refusal, validate, Workspace } from "./workspace.js";

const TOKEN = "dummy-notion-token";

const isWrite = ({ method, path }) => method !== "GET" && !/search|query/.test(path);

/**
 * Notion's API on loopback, with its limits. `intercept(request, answer)` stands between each request and the workspace,
 * and may give a reply of its own.
 */
async function startNotion() {
  const space = new Workspace();
  const requests = [];

  function answer(request, headers, bytes) {
    const route = routes.find(({ method, pattern }) => method === request.method && pattern.test(request.path));
    try {
      if (headers.authorization !== `Bearer ${TOKEN}`) throw new Refusal(401, "unauthorized", "API token is invalid.");
      validate(route && headers["notion-version"] === "2026-03-11", "Invalid request URL or version.");
      validate(bytes <= 500_000, "Request body too large.");
      const reply = route.handle({ ...request, space, params: route.pattern.exec(request.path).groups });
      Object.assign(request, { route: `${route.method} ${route.template}`, reply });
      return { status: 200, body: reply };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { status: error.status, body: { object: "error", code: error.code, message: error.message } };
    }
  }

  const { url, close } = await listen(async (incoming, response) => {
    const { pathname: path, searchParams } = new URL(incoming.url, "http://notion");
    const bytes = await buffer(incoming);
    const body = bytes.length > 0 ? JSON.parse(bytes) : {};
    const request = { method: incoming.method, path, query: Object.fromEntries(searchParams), body };
    request.isWrite = isWrite(request);
    requests.push(request);
    const reply = await space.intercept(request, () => answer(request, incoming.headers, bytes.length));
    if (reply) response.writeHead(reply.status, reply.headers).end(JSON.stringify(reply.body));
    else response.destroy();
  });

  return Object.assign(space, {
    close,
    requests,
    env: { NOTION_TOKEN: TOKEN, T3_NOTION_API_URL: url },
    writes: () => requests.filter((request) => request.isWrite),
    intercept: (_request, answer) => answer(),

    /** Has `instead(answer)` handle the nth write from now. */
    atWrite(n, instead) {
      space.intercept = (request, answer) => (request.isWrite && --n === 0 ? instead(answer) : answer());
    },
  });
}

/** A world whose t3 can reach a Notion of its own. */
export async function createNotionWorld({ env, ...options } = {}) {
  const notion = await startNotion();
  onTestFinished(notion.close);
  return { notion, world: await createWorld({ ...options, env: { ...notion.env, ...env } }) };
}

export const immediately = { env: { T3_ON_BEHALF_POST_MODE: "immediate" } };
