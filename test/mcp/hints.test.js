import { expect, test } from "vitest";
import { createWorld } from "../support/world.js";
import { connectOverHttp, initialize, request, serveHttp } from "./client.js";

test("a client is told which workspace tools only read, and which are safe to call twice", async () => {
  const { client } = await connectOverHttp(await serveHttp(await createWorld(), ["--root", "."]));
  const { tools } = await client.listTools();
  const lacking = (hint) =>
    tools
      .filter(({ annotations }) => !annotations[hint])
      .map(({ name }) => name.replace("workspace_", ""))
      .sort();
  const changing = ["apply_patch", "edit_at_hash", "run_shell", "run_shell_mutate"];
  expect([lacking("idempotentHint"), lacking("readOnlyHint")]).toEqual([changing, [...changing, "write_file"]]);
});

test("a misspelled input is named with its likely spelling, and Ctrl-C ends a server on stdio", async () => {
  const world = await createWorld();
  const server = world.start("mcp serve");
  const call = request(2, "tools/call", { name: "ticket_list", arguments: { serch: "sum" } });
  server.type([initialize, call].map((message) => `${JSON.stringify(message)}\n`).join(""));
  await expect.poll(() => server.output.stdout).toContain('"id":2');
  const { isError, content } = JSON.parse(server.output.stdout.trim().split("\n").at(-1)).result;
  expect([isError, JSON.parse(content[0].text).problems]).toEqual([
    true,
    [{ code: "bad_usage", message: "ticket_list takes no serch.", next: expect.stringContaining("mean search?") }],
  ]);
  server.kill();
  expect((await server.done).code).toBe(0);
});
