import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished, vi } from "vitest";
import { projectRoot } from "../support/scratch.js";

export const serve = [join(projectRoot, "bin/t3"), "mcp", "serve"];

export const request = (id, method, params) => ({ jsonrpc: "2.0", id, method, params });

const clientInfo = { name: "test", version: "1" };
export const initialize = request(1, "initialize", { protocolVersion: "2025-03-26", capabilities: {}, clientInfo });

/** The official client. `use` gives a tool's text, and `call` its JSON. */
async function connectBy(transport, options) {
  const client = new Client(clientInfo, options);
  await client.connect(transport);
  onTestFinished(() => client.close());
  async function use(name, input = {}) {
    const { content, isError } = await client.callTool({ name, arguments: input });
    return { isError, text: content[0].text };
  }
  async function call(name, input) {
    const { isError, text } = await use(name, input);
    return { isError, value: JSON.parse(text) };
  }
  return { client, use, call };
}

/** To a real `t3 mcp serve`, over stdio. */
export function connect({ env, repo }, ...flags) {
  const options = { command: process.execPath, args: [...serve, ...flags], env, cwd: repo.path, stderr: "ignore" };
  return connectBy(new StdioClientTransport(options));
}

/** Starts `t3 mcp serve --http` in this process, on a free port, and gives what it printed. */
export async function serveHttp(world, flags = [], options = {}) {
  const server = world.start(["mcp", "serve", "--http", "--port", "0", ...flags], options);
  const url = await vi.waitUntil(() => /^MCP +(\S+)$/m.exec(server.output.stdout)?.[1], { timeout: 30_000 });
  return { server, url, token: /^Token +(\S+)$/m.exec(server.output.stdout)?.[1] };
}

export function connectOverHttp({ url, token }, options) {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return connectBy(new StreamableHTTPClientTransport(new URL(url), { requestInit }), options);
}
