import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { registry } from "../../src/commands/registry.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld, untilReviewed } from "../support/world.js";
import { createWorkerWorld } from "../worker/setup.js";
import { connect, initialize, request, serve } from "./client.js";

const refusal = (code) => ({ isError: true, value: { problems: [{ code }] } });

test("the tools take under 12 KB, and none of them decides or configures", async () => {
  const world = await createWorld();
  const { tools } = await (await connect(world)).client.listTools();
  const needs = await Promise.all(
    tools.map(async ({ name }) => (await registry.get(name.replace("_", " ")).load()).needs),
  );
  expect(tools).toHaveLength(20);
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

test("searches filter and page, and say when there is more", async () => {
  const world = await createWorld();
  writeFiles(world.dir, { "second.md": "# Paint the shed\n\nGreen.\n" });
  const { client, call } = await connect(world);
  for (const file of ["ticket.md", "second.md"]) await call("ticket_add", { ticket: join(world.dir, file) });
  world.agent.reply(untilReviewed);
  await world.json("deliver T1", 4);
  const found = async (tool, input, key = "ticket") => (await call(tool, input)).value.map((row) => row[key]);

  expect(await found("ticket_list", { search: "shed" })).toEqual(["T2"]);
  expect(await found("workspace_list", {})).toEqual(["T1"]);
  expect(await found("tasks_list", { ticket: "T1" })).toEqual(["T1"]);
  expect(await found("tasks_list", { ticket: "T2" })).toEqual([]);
  expect(new Set(await found("activity", { ticket: "T2", all: true }))).toEqual(new Set(["T2"]));
  const [newest] = await found("activity", { kind: "ticket.added" }, "id");
  expect(await found("activity", { kind: "ticket.added", before: newest })).toEqual(["T1"]);
  expect(await found("activity", { kind: "mcp.called" }, "actor")).toEqual(["agent", "agent"]);
  const { content } = await client.callTool({ name: "ticket_list", arguments: { limit: 1 } });
  expect(content[1].text).toContain("the newest 1");
});

test("a caller cannot have t3 read a credential file, by its name or through a link", async () => {
  const world = await createWorld();
  writeFiles(world.home, { ".git-credentials": "dummy-secret\n" });
  symlinkSync(join(world.home, ".git-credentials"), join(world.repo.path, "link.md"));
  const { call } = await connect(world);
  for (const file of ["~/.git-credentials", "link.md"])
    for (const [tool, input] of Object.entries({
      ticket_add: { ticket: file },
      post: { url: "https://example.invalid/a/b/issues/1", body_file: file },
      memory_search: { query: ["any"], config: file },
    }))
      expect(await call(tool, input), `${tool} ${file}`).toMatchObject(refusal("hidden_file"));
  expect(await world.json("ticket list")).toEqual([]);
});

test("a long timeline is cut short unless more is asked for", async () => {
  const world = await createWorkerWorld();
  await world.json("ticket add ../ticket.md");
  await world.context.store.write(async (tx) => {
    for (let event = 1; event <= 60; event++) await tx.log({ kind: "remark", ticket: 1, message: `Event ${event}` });
  });
  const { client, call } = await connect(world);
  const { content } = await client.callTool({ name: "ticket_show", arguments: { ticket: "T1" } });
  const { timeline } = JSON.parse(content[0].text);
  expect([timeline.length, timeline.at(-1).message]).toEqual([50, "Event 60"]);
  expect(content[1].text).toContain("its latest 50 events");
  expect((await call("ticket_show", { ticket: "T1", events: 100 })).value).toEqual(await world.json("ticket show T1"));
});

test("requests that are piped in are all answered", async () => {
  const { env, repo } = await createWorld();
  const read = request(2, "tools/call", { name: "workspace_read_file", arguments: { path: "sum.txt" } });
  const input = [initialize, read].map((message) => `${JSON.stringify(message)}\n`).join("");
  const output = execFileSync(process.execPath, [...serve, "--root", "."], {
    env,
    cwd: repo.path,
    input,
    stdio: "pipe",
  });
  expect(JSON.parse(String(output).trim().split("\n")[1]).result.content[0].text).toContain("wrong");
});

test.each(["end", "SIGTERM"])("a malformed message does not stop the server, and %s does", async (ending) => {
  const { env, repo } = await createWorld();
  const server = spawn(process.execPath, serve, { env, cwd: repo.path, stdio: ["pipe", "pipe", "ignore"] });
  onTestFinished(() => server.kill("SIGKILL"));
  server.stdin.write(`{ not json\n[1]\n${JSON.stringify(initialize)}\n`);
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
