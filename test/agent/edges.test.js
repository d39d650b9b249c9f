import { mkdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { replaceOnce } from "../../src/agent/tools/splice.js";
import { recordEdit, undoEdits } from "../../src/agent/undo.js";
import { call, httpError, say } from "../support/providers/server.js";
import { writeFiles } from "../support/scratch.js";
import { createAgent, createPlace } from "./setup.js";

test("a tool that cannot do what was asked says what to change", async () => {
  const { root, use } = createPlace();
  writeFiles(root, { huge: "" });
  truncateSync(join(root, "huge"), 65 * 2 ** 20);
  for (const [name, input, message] of [
    ["read_file", { path: "README.md", start_line: 3, end_line: 2 }, "end_line is before start_line"],
    ["read_file", { path: "huge" }, "huge is larger than 64 MB"],
    ["read_file", null, "The arguments are wrong"],
    ["list_files", { pattern: "!*.md" }, "cannot start with !"],
    ["list_files", { pattern: "lib/*.js" }, "There is nothing at lib. Try **/lib."],
  ])
    await expect(use(name, input), name).rejects.toThrow(message);
});

test("absolute paths and globs are judged by where they lead", async () => {
  const { root, scratch, use, describe } = createPlace({ "a.md": "one\n", "b.md": "two\n" });
  expect(await use("read_file", { path: join(root, "a.md") })).toBe("one");
  expect(await use("run_shell_inspect", { command: `cat ${root}/*.md` })).toBe("one\ntwo\n[Exit code 0.]");
  expect(await use("run_shell_inspect", { command: "cat nowhere/*.md" })).toMatch(/No such file[^]*Exit code 1/);
  expect(await describe("run_shell_inspect", { command: `cat ${scratch.dir}/*.txt` })).toMatchObject({ outside: true });
});

test("a line is replaced behind a byte order mark, and at the end of a file with no last line feed", () => {
  const replace = (text, line) => replaceOnce(Buffer.from(text), "same", "other", line).toString();
  expect(replace("\ufeffsame\nsame", 1)).toBe("\ufeffother\nsame");
  expect(replace("\ufeffsame\nsame", 2)).toBe("\ufeffsame\nother");
});

test("undo passes over an edit that a crash recorded and never made", () => {
  const { open, read } = createPlace({ "a.txt": "two" });
  const [one, two, three] = ["one", "two", "three"].map((text) => Buffer.from(text));
  const edits = [recordEdit("a.txt", one, two), recordEdit("a.txt", two, three)];
  expect(undoEdits(open(), edits)).toEqual([{ path: "a.txt", outcome: "restored" }]);
  expect(read("a.txt")).toBe("one");
});

test("a run with no task asks no model, and a folder with no SKILL.md is no skill", async () => {
  const agent = await createAgent([say("Done.")], { files: { ".agents/skills/real/SKILL.md": "Do it." } });
  mkdirSync(join(agent.root, ".agents/skills/empty"));
  expect(await agent.run()).toMatchObject({ kind: "failed", problem: { code: "no_task" } });
  await agent.run({ task: "Work" });
  expect(agent.requests[0].raw.match(/\.agents\/skills\/\w+/g)).toEqual([".agents/skills/real"]);
});

test.each([
  [httpError(400, "The prompt is too long"), "context_too_long"],
  [httpError(401, "No such key"), "agent_not_logged_in"],
])("a compaction that meets %j ends the run, and drops nothing", async (error, code) => {
  const tooLong = httpError(400, "The prompt is too long");
  const agent = await createAgent([call("workspace_read_file", { path: "README.md" }), tooLong, error, say("Done.")]);
  expect(await agent.run({ task: "Work" })).toMatchObject({ kind: "failed", problem: { code } });
  expect(await agent.run()).toMatchObject({ kind: "finished" });
  expect(agent.told()).toEqual(["# Project"]);
});

test("a search or a glob that is too big asks to be narrowed", async () => {
  const { root, use } = createPlace();
  const names = Array.from({ length: 2001 }, (_, index) => [`many/${index}`, ""]);
  writeFiles(root, { ...Object.fromEntries(names), big: `${"needle ".repeat(20)}\n`.repeat(130_000) });
  await expect(use("search_text", { pattern: "needle" })).rejects.toThrow("That is too much to search. Narrow it.");
  await expect(use("run_shell_inspect", { command: "cat many/*" })).rejects.toThrow("matches too many files");
});
