import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { registry } from "../../src/commands/registry.js";
import { projectRoot } from "../support/scratch.js";
import { createWorld, untilReviewed } from "../support/world.js";

const serve = [join(projectRoot, "bin/t3"), "mcp", "serve"];

async function connect({ env, repo }) {
  const client = new Client({ name: "test", version: "1" });
  const options = { command: process.execPath, args: serve, env, cwd: repo.path, stderr: "ignore" };
  await client.connect(new StdioClientTransport(options));
  onTestFinished(() => client.close());
  async function call(name, input = {}) {
    const { content, isError } = await client.callTool({ name, arguments: input });
    return { isError, value: JSON.parse(content[0].text) };
  }
  return { client, call };
}

const refusal = (code) => ({ isError: true, value: { problems: [{ code }] } });

test("the tools take under 12 KB, and none of them decides or configures", async () => {
  const world = await createWorld();
  const { tools } = await (await connect(world)).client.listTools();
  const needs = await Promise.all(
    tools.map(async ({ name }) => (await registry.get(name.replace("_", " ")).load()).needs),
  );
  expect(tools).toHaveLength(18);
  expect(new Set(needs)).toEqual(new Set(["read", "work"]));
  expect(tools.map(({ annotations }) => annotations.readOnlyHint)).toEqual(needs.map((need) => need === "read"));
  expect(Buffer.byteLength(JSON.stringify(tools))).toBeLessThan(12_000);
});

test("a merge over MCP waits for a person, and a misspelled input does nothing", async () => {
  const world = await createWorld();
  world.agent.reply(untilReviewed);
  const { waiting } = await world.json(["deliver", join(world.dir, "ticket.md")], 4);
  const { call } = await connect(world);

  expect(await call("ticket_list")).toEqual({ isError: false, value: await world.json("ticket list") });
  expect(await call("approvals_approve", { id: waiting.id })).toMatchObject(refusal("unknown_command"));
  expect(await call("ticket_merge", { ticket: "T1" })).toMatchObject({ value: { waiting: { kind: "approval" } } });

  await world.json(`approvals approve ${waiting.id}`);
  expect(await call("ticket_merge", { ticket: "T1", dryRun: true })).toMatchObject(refusal("bad_usage"));
  expect(await world.repo.onBase("sum.txt")).toBe("wrong\n");
  expect(await call("ticket_merge", { ticket: "T1" })).toMatchObject({ isError: false });
  expect(await world.repo.onBase("sum.txt")).toBe("right\n");
});

test.each(["end", "SIGTERM"])("a malformed message does not stop the server, and %s does", async (ending) => {
  const { env, repo } = await createWorld();
  const server = spawn(process.execPath, serve, { env, cwd: repo.path, stdio: ["pipe", "pipe", "ignore"] });
  onTestFinished(() => server.kill("SIGKILL"));
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  server.stdin.write(`{ not json\n[1]\n${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  for await (const line of createInterface(server.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id !== 1) continue;
    expect(result.serverInfo.name).toBe("teatree");
    break;
  }
  if (ending === "end") server.stdin.end();
  else server.kill(ending);
  expect(await once(server, "exit")).toEqual([0, null]);
});
