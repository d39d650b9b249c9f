import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { createWorld } from "../support/world.js";
import { connect, connectOverHttp, serveHttp } from "./client.js";

const contentOf = (world, file) => readFileSync(join(world.repo.path, file), "utf8");

async function lend(world, ...flags) {
  const served = await serveHttp(world, ["--root", ".", ...flags]);
  const stop = async () => (served.server.kill(), (await served.server.done).code);
  return { ...(await connectOverHttp(served)), stop };
}

test("over stdio the workspace tools are described in under 12 KB, and stay inside the root", async () => {
  const world = await createWorld();
  const { client, use } = await connect(world, "--root", ".");
  const { tools } = await client.listTools();
  const annotationsOf = (name) => tools.find((tool) => tool.name === `workspace_${name}`).annotations;
  expect(tools).toHaveLength(11);
  expect(Buffer.byteLength(JSON.stringify(tools))).toBeLessThan(12_000);
  expect(annotationsOf("read_file")).toEqual({ readOnlyHint: true, destructiveHint: false, idempotentHint: true });
  expect(annotationsOf("run_shell")).toEqual({ readOnlyHint: false, destructiveHint: true, idempotentHint: false });

  const error = (words) => ({ isError: true, text: expect.stringContaining(words) });
  expect(await use("workspace_read_fil", { path: "sum.txt" })).toEqual(error("workspace_read_file"));
  expect(await use("workspace_read_file", {})).toEqual(error("arguments are wrong"));
  expect(await use("workspace_read_file", { path: "../ticket.md" })).toEqual(error("outside the workspace"));
  expect(await use("workspace_search_text", { pattern: "wrong" })).toEqual({
    isError: false,
    text: expect.stringContaining("sum.txt"),
  });
});

test.each([
  ["read-only", false, false],
  ["workspace-write", true, false],
  ["prompt", false, false],
  ["allow", true, true],
])("the mode %s decides what is written and run", async (mode, writes, runs) => {
  const world = await createWorld();
  const { use } = await lend(world, "--permission-mode", mode);
  const did = async (tool, input, file) => [!(await use(tool, input)).isError, existsSync(join(world.repo.path, file))];
  expect(await did("workspace_write_file", { path: "a", content: "" }, "a")).toEqual([writes, writes]);
  expect(await did("workspace_run_shell", { command: "touch b" }, "b")).toEqual([runs, runs]);
  expect(await did("workspace_write_file", { path: ".git/c", content: "" }, ".git/c")).toEqual([false, false]);
});

test("by default a change waits for a person, whose approval is good once, and is audited and undone", async () => {
  const world = await createWorld();
  const { call, use, stop } = await lend(world);
  const write = { path: "sum.txt", content: "right\n" };
  const { waiting } = (await call("workspace_write_file", write)).value;
  expect((await world.json(`approvals show ${waiting.id}`)).detail).toContain("+right");
  expect(contentOf(world, "sum.txt")).toBe("wrong\n");

  await world.json(`approvals approve ${waiting.id}`);
  expect(await use("workspace_write_file", write)).toMatchObject({ isError: false });
  expect(contentOf(world, "sum.txt")).toBe("right\n");
  const again = (await call("workspace_write_file", write)).value.waiting;
  await world.json(`approvals deny ${again.id}`);
  expect((await use("workspace_write_file", write)).text).toContain("the user denied");
  await call("workspace_run_shell", { command: "touch b" });
  expect(await stop()).toBe(0);

  const audit = await world.json("audit show 1");
  expect(audit.status).toBe("completed");
  expect(audit.approvals.map(({ state }) => state).toSorted()).toEqual(["denied", "used", "withdrawn"]);
  expect(audit.events.filter(({ kind }) => kind.startsWith("tool."))).toMatchObject([
    { kind: "tool.started", actor: "agent", message: "write_file sum.txt" },
    { kind: "tool.refused", actor: "agent" },
  ]);
  expect(await world.codes("agent resume replay 1", 3)).toEqual(["not_a_task"]);
  await world.json("agent undo 1");
  expect(contentOf(world, "sum.txt")).toBe("wrong\n");
});

test("edits that arrive together all land, a command sees no token, and Ctrl-C ends it", async () => {
  const world = await createWorld({ files: { letters: "a b c\n" }, env: { GH_TOKEN: "dummy" } });
  const { use, stop } = await lend(world, "--permission-mode", "allow");
  const capitalise = (old) => use("workspace_apply_patch", { path: "letters", old, new: old.toUpperCase() });
  await Promise.all(["a", "b", "c"].map(capitalise));
  expect(contentOf(world, "letters")).toBe("A B C\n");
  expect((await use("workspace_run_shell", { command: 'echo "[$GH_TOKEN]"' })).text).toContain("[]");

  use("workspace_run_shell", { command: "echo $$ > p; mv p pid; exec sleep 600" }).catch(() => {});
  const pid = Number(await vi.waitFor(() => contentOf(world, "pid"), { timeout: 30_000 }));
  expect(await stop()).toBe(0);
  await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow("ESRCH"), { timeout: 30_000 });
});
