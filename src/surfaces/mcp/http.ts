import { randomUUID } from "node:crypto";
import {
  createMcpHandler,
  isLegacyRequest,
  type Server,
  specTypeSchemas,
  WebStandardStreamableHTTPServerTransport as Transport,
} from "@modelcontextprotocol/server";
import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { cors } from "hono/cors";
import * as z from "zod";
import type { Context, McpHttp } from "../../runtime/context.js";
import { isOwnHost, listen } from "../listen.js";

/** A client may leave without a word, so beyond this many the session that has been idle longest is ended. */
const MOST_SESSIONS = 100;

const refusal = (status: number, message: string, code = -32000, id: string | number | null = null) =>
  Response.json({ jsonrpc: "2.0", id, error: { code, message } }, { status });

const opening = z.object({ id: z.union([z.string(), z.number()]), method: z.string(), params: z.unknown().optional() });

/** Why a request cannot begin a session. The SDK says only that the server is not initialized, whatever the cause. */
async function objectionToOpening(request: Request): Promise<Response | undefined> {
  const { data } = opening.safeParse(await request.json().catch(() => undefined));
  if (!data) return undefined;
  if (data.method !== "initialize")
    return refusal(400, "Send initialize first, and then its Mcp-Session-Id header each time.", -32000, data.id);
  const { issues } = specTypeSchemas.InitializeRequestParams["~standard"].validate(data.params ?? {});
  const faults = issues?.map(({ path = [], message }) => `${["params", ...path.map(String)].join(".")}: ${message}`);
  return faults && refusal(400, `Invalid params for initialize. ${faults.join("; ")}`, -32602, data.id);
}

/** The revisions of the protocol that begin with `initialize`. */
function createSessions(createServer: () => Server) {
  const sessions = new Map<string, Transport>();

  async function keep(id: string, transport: Transport) {
    sessions.delete(id);
    sessions.set(id, transport);
    if (sessions.size > MOST_SESSIONS) await sessions.values().next().value?.close();
  }

  /** It refuses any request but `initialize`, and is kept only after that. */
  async function begin() {
    const transport: Transport = new Transport({
      sessionIdGenerator: randomUUID,
      enableJsonResponse: true,
      onsessioninitialized: (id) => keep(id, transport),
    });
    // oxlint-disable-next-line unicorn/prefer-add-event-listener -- a transport is no event target
    transport.onclose = () => sessions.delete(transport.sessionId ?? "");
    await createServer().connect(transport);
    return transport;
  }

  return {
    async fetch(request: Request) {
      const id = request.headers.get("mcp-session-id");
      const objection = !id && (await objectionToOpening(request.clone()));
      if (objection) return objection;
      const transport = id ? sessions.get(id) : await begin();
      if (!transport) return refusal(404, "That session has ended. Send initialize again, without its id.");
      if (id) await keep(id, transport);
      // The SDK wants both named, but every answer to a POST is JSON, and curl names neither.
      request.headers.set("accept", "application/json, text/event-stream");
      return transport.handleRequest(request);
    },
    close: () => Promise.all([...sessions.values()].map((transport) => transport.close())),
  };
}

/** Serves `/mcp` until t3 is interrupted. */
export async function serveHttp(context: Context, options: McpHttp, createServer: () => Server): Promise<void> {
  const { host, token, origins } = options;
  const sessions = createSessions(createServer);
  const sessionless = createMcpHandler(createServer, { legacy: "reject" });
  const app = new Hono()
    .use(async ({ req }, next) => {
      if (!isOwnHost(req.url, host)) return refusal(403, "That is not this server's host. Use its address.");
      const origin = req.header("origin");
      return origin === undefined || origins.includes(origin)
        ? next()
        : refusal(403, "That origin is not allowed. See --allowed-origin.");
    })
    .use(cors({ origin: origins, allowMethods: ["GET", "POST", "DELETE"], exposeHeaders: ["Mcp-Session-Id"] }))
    .use(bearerAuth({ token }))
    .all("/mcp", async ({ req: { raw } }) => ((await isLegacyRequest(raw)) ? sessions : sessionless).fetch(raw));

  const { url, closed } = await listen(options, app.fetch, context);
  options.onListening(`${url}mcp`);
  await closed;
  await Promise.all([sessions.close(), sessionless.close()]);
}
