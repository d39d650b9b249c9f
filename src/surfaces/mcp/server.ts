import { addAbortSignal } from "node:stream";
import { finished } from "node:stream/promises";
import { Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Context } from "../../runtime/context.js";
import { readVersion } from "../version.js";
import { callTool, listTools } from "./tools.js";

function createServer(context: Context) {
  const server = new Server(
    { name: "teatree", version: readVersion(context.packageRoot) },
    { capabilities: { tools: {} } },
  );
  server.setRequestHandler("tools/list", async () => ({ tools: await listTools() }));
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
    // Whoever started the server, its caller is an agent, and stdin is not there for questions.
    const { confirm: _confirm, ...audience } = context.audience;
    const call = context.open({ actor: "agent", audience, signal: AbortSignal.any([context.signal, mcpReq.signal]) });
    return callTool(params.name, params.arguments ?? {}, call).finally(() => call.store.close());
  });
  return server;
}

/** Serves on this process's stdin and stdout, until the client leaves or t3 is interrupted. */
export async function serveMcp(context: Context): Promise<void> {
  const connection = serveStdio(() => createServer(context), {
    onerror: ({ message }) => context.audience.note(message),
  });
  await Promise.allSettled([finished(addAbortSignal(context.signal, process.stdin))]);
  await connection.close();
}
