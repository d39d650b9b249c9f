import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { createWorld } from "../support/world.js";
import { connectOverHttp, initialize, request, serveHttp } from "./client.js";

/** Unlike `fetch`, this can set any header, and adds none. */
async function open({ url, token }, method, headers, body) {
  const usual = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const sent = httpRequest(url, { method, agent: false, headers: { ...usual, ...headers } });
  const [response] = await once(sent.end(typeof body === "object" ? JSON.stringify(body) : body), "response");
  return response;
}

async function post(server, body, headers) {
  const response = await open(server, "POST", headers, body);
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

const startSession = async (server) => ({
  "mcp-session-id": (await post(server, initialize)).headers["mcp-session-id"],
});

const list = request(2, "tools/list");

test.each([
  ["a session", undefined],
  ["the revision that has none", { versionNegotiation: { mode: { pin: "2026-07-28" } } }],
])("the official client works with %s, and an unknown tool stops nothing", async (_, options) => {
  const world = await createWorld();
  const served = await serveHttp(world);
  const { client, call } = await connectOverHttp(served, options);
  expect(served.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain("ticket_list");
  expect(await call("config_set")).toMatchObject({ isError: true, value: { problems: [{ code: "unknown_command" }] } });
  expect(await call("ticket_add", { ticket: "../ticket.md" })).toMatchObject({ value: { ticket: "T1" } });
  served.server.kill();
  expect((await served.server.done).code).toBe(0);
});

test("a session begins, takes batches and bad messages, streams, and ends", async () => {
  const served = await serveHttp(await createWorld());
  const session = await startSession(served);
  expect(await startSession(served)).not.toEqual(session);
  expect(await post(served, list)).toMatchObject({ status: 400, body: expect.stringContaining("initialize first") });
  for (const params of [{}, undefined]) {
    expect(JSON.parse((await post(served, request(7, "initialize", params))).body)).toMatchObject({
      id: 7,
      error: { code: -32_602, message: expect.stringMatching(/params.protocolVersion.*capabilities.*clientInfo/) },
    });
  }
  expect((await post(served, list, { "mcp-session-id": "other" })).status).toBe(404);
  for (const bad of ["{ not json", "[1]", "{}", ""]) expect((await post(served, bad, session)).status).toBe(400);

  const batch = await post(served, [list, request(3, "tools/call", { name: "ticket_list" }), request(4, "x")], session);
  expect(batch.headers["content-type"]).toBe("application/json");
  expect(JSON.parse(batch.body)).toMatchObject([
    { id: 2, result: { tools: expect.any(Array) } },
    { id: 3, result: { isError: false } },
    { id: 4, error: { code: -32_601 } },
  ]);

  const stream = await open(served, "GET", session);
  expect(stream.headers["content-type"]).toBe("text/event-stream");
  expect((await open(served, "DELETE", session)).statusCode).toBe(200);
  await text(stream);
  expect((await post(served, list, session)).status).toBe(404);
});

test("sessions that clients abandon make way, and one in use stays", async () => {
  const served = await serveHttp(await createWorld());
  const [used, idle] = [await startSession(served), await startSession(served)];
  await post(served, list, used);
  for (let more = 0; more < 99; more++) await startSession(served);
  expect([(await post(served, list, used)).status, (await post(served, list, idle)).status]).toEqual([200, 404]);
});

test("every request needs the token, our host, and no origin but an allowed one", async () => {
  const world = await createWorld();
  const printed = await serveHttp(world, ["--allowed-origin", "https://app.example.com/"], {
    env: { T3_MCP_TOKEN: "sesame" },
  });
  expect(printed.server.output.screen).not.toContain("sesame");
  const served = { ...printed, token: "sesame" };
  const statusWith = async (headers) => (await post(served, initialize, headers)).status;

  const session = await startSession(served);
  for (const method of ["POST", "GET", "DELETE"]) expect((await open(printed, method, session)).statusCode).toBe(401);
  expect(await statusWith({ authorization: "Bearer sesam" })).toBe(401);
  expect(await statusWith({ host: "other.example.com" })).toBe(403);
  expect(await statusWith({ host: "localhost:1" })).toBe(200);
  for (const origin of ["https://other.example.com", "http://app.example.com", "http://localhost:3000", "null"])
    expect(await statusWith({ origin }), origin).toBe(403);

  const origin = "https://app.example.com";
  const asking = { origin, "access-control-request-method": "POST", "access-control-request-headers": "authorization" };
  expect((await open(printed, "OPTIONS", asking)).headers).toMatchObject({
    "access-control-allow-origin": origin,
    "access-control-allow-headers": "authorization",
  });
  expect(await post(served, initialize, { origin })).toMatchObject({
    status: 200,
    headers: { "access-control-allow-origin": origin, "access-control-expose-headers": "Mcp-Session-Id" },
  });
});

test("flags that cannot work are refused before anything is served", async () => {
  const world = await createWorld();
  const { url, token } = await serveHttp(world, ["--auth-token", "sesame"]);
  expect(token).toBeUndefined();
  expect((await post({ url, token: "sesame" }, initialize)).status).toBe(200);
  expect(await world.codes(`mcp serve --http --port ${new URL(url).port}`, 1)).toEqual(["cannot_listen"]);
  for (const flags of ["--port 0", "--permission-mode allow", "--http --auth-token é", "--http --allowed-origin *"])
    expect(await world.codes(`mcp serve ${flags}`, 2), flags).toEqual(["bad_usage"]);
  const asAgent = { env: { CLAUDECODE: "1" } };
  expect(await world.codes("mcp serve --http --host localhost", 3, asAgent)).toEqual(["not_permitted"]);
  expect(await world.codes("mcp serve --root . --permission-mode allow", 3, asAgent)).toEqual(["not_permitted"]);
  expect(await world.codes(["mcp", "serve", "--root", join(world.env.HOME, ".local/share/teatree")], 3)).toEqual([
    "hidden_root",
  ]);
});
