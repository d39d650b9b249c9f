import { addAbortSignal, PassThrough } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate } from "node:timers/promises";
import { Server } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { badUsage, jsonOf, setbackOf } from "../../core/problems.js";
import type { Context, McpOptions } from "../../runtime/context.js";
import { readVersion } from "../version.js";
import { commandTools } from "./command-tools.js";
import { reply, type Toolset } from "./toolset.js";
import { workspaceTools } from "./workspace-tools.js";

/** `calls` holds those that are in progress. */
function createServer(context: Context, toolset: Toolset, calls: Set<Promise<unknown>>) {
  const server = new Server(
    { name: "teatree", version: readVersion(context.packageRoot) },
    { capabilities: { tools: {} } },
  );
  server.setRequestHandler("tools/list", async () => ({ tools: await toolset.list() }));
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
    const call = toolset
      .call(params.name, params.arguments ?? {}, AbortSignal.any([context.signal, mcpReq.signal]))
      .catch((error: unknown) => reply(true, JSON.stringify(jsonOf(setbackOf(error)))));
    calls.add(call);
    return call.finally(() => calls.delete(call));
  });
  return server;
}

/** Serves on the caller's stdin and stdout, until t3 is interrupted, or stdin has ended and every call is answered. */
async function serveStreams(
  { audience, signal, streams }: Context,
  create: () => Server,
  calls: Set<Promise<unknown>>,
) {
  if (!streams)
    throw badUsage("no_terminal", "t3 mcp serve needs stdin and stdout.", "Run it from a shell, or add --http.");
  const { stdin, stdout } = streams();
  // The SDK would stop at the end of its input, and a script that pipes its requests in would get no answers.
  const input = stdin.pipe(new PassThrough(), { end: false });
  const transport = new StdioServerTransport(input, stdout);
  const connection = serveStdio(create, { transport, onerror: ({ message }) => audience.note(message) });
  await Promise.allSettled([finished(addAbortSignal(signal, stdin))]);
  for (await setImmediate(); calls.size > 0; await setImmediate()) await Promise.all(calls);
  await connection.close();
}

export async function serveMcp(context: Context, { workspace, http }: McpOptions): Promise<void> {
  const lent = workspace && (await (await import("../../workflows/agent/lend-tools.js")).lendTools(context, workspace));
  if (lent) context.audience.note(`Serving the workspace tools in ${lent.root}, in the mode ${lent.mode}.`);
  const toolset = lent ? workspaceTools(lent) : commandTools(context);
  const calls = new Set<Promise<unknown>>();
  const create = () => createServer(context, toolset, calls);
  try {
    await (http ? (await import("./http.js")).serveHttp(context, http, create) : serveStreams(context, create, calls));
  } finally {
    await Promise.all(calls);
    await lent?.close();
  }
}
