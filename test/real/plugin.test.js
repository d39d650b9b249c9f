import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { createStage } from "../plugin/stage.js";
import { installClaude, useClaude } from "../support/claude.js";
import { projectRoot, writeFiles } from "../support/scratch.js";
import { bash, callTool, say, startModel } from "../support/scripted-model.js";

beforeAll(installClaude);

/** A user who has run `t3 setup`, with the real Claude Code. Their `gh` only leaves a mark that it ran. */
async function setUp(script, { install = true } = {}) {
  const stage = await createStage();
  const model = await startModel(script);
  Object.assign(stage.env, await useClaude(stage, model), { DISABLE_AUTOUPDATER: "1" });
  writeFiles(stage.bin, { gh: `#!/bin/sh\necho "$@" >> ${stage.dir}/gh.log\n` });
  writeFiles(stage.home, { ".claude/settings.json": '{ "cleanupPeriodDays": 99 }\n' });
  if (install) await stage.json("setup");

  const claude = (args, input = "") =>
    new Promise((resolve) => {
      const done = (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr });
      execFile("claude", args, { cwd: stage.topic, env: stage.env }, done).stdin.end(input);
    });

  const id = randomUUID();
  let turns = 0;
  /** One turn of one conversation. Gives Claude Code's events. */
  async function turn(prompt, ...flags) {
    const args = ["-p", "--output-format", "stream-json", "--verbose", turns++ ? "--resume" : "--session-id", id];
    const { code, stdout, stderr } = await claude(
      [...args, ...flags, "--allowedTools", "Bash", "Write", "Read", "Skill"],
      prompt,
    );
    expect(code, stderr + stdout.slice(-2000)).toBe(0);
    return stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  }
  const ghLog = () => (existsSync(join(stage.dir, "gh.log")) ? readFileSync(join(stage.dir, "gh.log"), "utf8") : "");
  return { ...stage, model, claude, turn, ghLog, last: () => model.requests.at(-1) };
}

test("the plugin validates, installs in place, passes the doctor and uninstalls", async () => {
  const { claude, json, codes, home } = await setUp([], { install: false });
  for (const folder of [projectRoot, join(projectRoot, "plugin")])
    expect(await claude(["plugin", "validate", "--strict", folder])).toMatchObject({ code: 0 });
  const installed = async () =>
    JSON.parse((await claude(["plugin", "list", "--json"])).stdout).filter(({ id }) => id === "t3@teatree");
  expect(await codes("doctor check", 1)).toEqual(["not_set_up"]);

  await json("setup");
  expect(await installed()).toMatchObject([{ enabled: true, readFromFolder: join(projectRoot, "plugin") }]);
  expect((await json("setup")).changes).toEqual([]);
  expect((await json("doctor check")).checks).toMatchObject([{ ok: true }, { ok: true }, { ok: true }, { ok: true }]);

  await json("setup --uninstall");
  expect(await installed()).toEqual([]);
  expect(JSON.parse(readFileSync(join(home, ".claude/settings.json"), "utf8"))).toEqual({ cleanupPeriodDays: 99 });
});

test("a raw merge runs until /teatree, and is denied after it", async () => {
  const { turn, ghLog, last } = await setUp([
    [bash("gh pr merge 1"), say("Merged.")],
    [
      bash("sh -c 'gh pr merge 2'"),
      bash("t3 config get mode"),
      callTool("Skill", { skill: "t3:ship" }),
      say("Stopped."),
    ],
  ]);
  const events = await turn("Merge it");
  expect(events.find(({ subtype }) => subtype === "init").agents).toContain("t3:reviewer");
  expect(last().text).not.toContain("# teatree is engaged");

  await turn("/teatree merge the next");
  expect(ghLog()).toBe("pr merge 1\n");
  expect(last().toolResults.slice(1, 3)).toMatchObject([
    { isError: true, text: expect.stringContaining("next: t3 ticket merge") },
    { isError: false, text: expect.stringContaining("auto") },
  ]);
  const headings = ["# teatree is engaged", "# Engaging teatree", "# Shipping", "# Forges and chat"];
  expect(headings.map((heading) => JSON.stringify(last().body).split(heading).length - 1)).toEqual([1, 1, 1, 1]);
});

test("the model calls one of t3's MCP tools", async () => {
  const tool = "mcp__plugin_t3_teatree__ticket_list";
  const { turn, spawn, dir, last } = await setUp([callTool(tool, {}), say("One ticket.")]);
  // Through bin/t3, so that it is built before Claude Code starts waiting for the server.
  await spawn(["ticket", "add", join(dir, "ticket.md")]).done;
  const events = await turn("Which tickets are there?", "--allowedTools", tool);
  expect(events.find(({ subtype }) => subtype === "init").mcp_servers).toMatchObject([{ status: "connected" }]);
  expect(last().toolResults).toMatchObject([{ isError: false, text: expect.stringContaining("Fix the sum") }]);
});

test("an edit waits until the overlay's skill has been read", async () => {
  const { turn, model, dir, repo, topic, useOverlay, last } = await setUp([]);
  writeFiles(dir, { "house/SKILL.md": "Use tabs." });
  await useOverlay({ name: "shop", repos: [repo.config], skills: ["house"] });
  const write = callTool("Write", { file_path: join(topic, "a.txt"), content: "a" });
  model.reply(write, callTool("Read", { file_path: join(dir, "house/SKILL.md") }), write, say("Done."));
  await turn("/code add a file");
  expect(last().toolResults.map(({ isError }) => isError)).toEqual([true, false, false]);
  expect(last().text).toContain("# Before you write it");
});

test("a snapshot survives /compact", async () => {
  const { turn, json, last, topic } = await setUp([
    say("Hello."),
    say("<summary>A summary that forgets everything.</summary>"),
    say("Back."),
  ]);
  await json("ticket add ../ticket.md");
  await turn("/teatree");
  writeFiles(topic, { "half-done.txt": "x" });
  await turn("/compact");
  await turn("Where were we?");
  expect(last().text).toContain("A summary that forgets everything.");
  expect(last().text).toMatch(/before the conversation was compacted[^]*half-done\.txt[^]*T1 "Fix the sum"/);
  expect(last().text).toContain("# teatree is engaged");
});

test("a question is deferred, and its answer reaches the model", async () => {
  const choice = (label) => ({ label, description: `Use ${label}` });
  const ask = (question, header) => ({
    question,
    header,
    multiSelect: false,
    options: [choice("this"), choice("that")],
  });
  const questions = [ask("Which store?", "Store"), ask("Which queue?", "Queue")];
  const { turn, json, last } = await setUp([
    callTool("AskUserQuestion", { questions }),
    say("Waiting."),
    say("Thanks."),
  ]);
  await json("posture unattended");
  await turn("/teatree", "--permission-prompt-tool", "stdio");
  expect(last().toolResults[0].text).toContain("stored as question 1 and 2");

  await json("questions answer 1 SQLite");
  await turn("Go on");
  expect(last().text).toMatch(/Which store\?[^]*The user answered: SQLite/);
  expect(await json("questions list")).toMatchObject([{ id: 2, ticket: null }]);
});

test("a red goal blocks the stop until it is green, and never for ever", async () => {
  const { turn, json, model, topic } = await setUp([
    [say("Done."), bash("touch done"), say("Really done.")],
    [bash("rm done"), say("One."), say("Two."), say("Three."), say("Four.")],
  ]);
  await json(["goal", "set", "finished", "--check", "test -e done"], 0, { cwd: topic });
  await turn("/teatree");
  expect(model.requests[1].text).toContain("The goal finished is red");
  expect((await turn("Undo it")).findLast(({ type }) => type === "result").result).toBe("Four.");
});

test("t3 agent opens Claude Code in the ticket's worktree, guarded and with the phase's skills", async () => {
  const { json, spawn, last, ghLog, worktree } = await setUp([bash("pwd"), bash("gh pr create"), say("Ready.")], {
    install: false,
  });
  await json("ticket add ../ticket.md");
  const running = spawn("agent T1 --phase shipping --prompt Begin");
  expect(await running.done).toMatchObject({ code: 0, stdout: expect.stringContaining("Ready.") });
  expect(JSON.stringify(last().body.system)).toMatch(
    /# teatree is engaged.*# Forges and chat.*# Shipping.*# Fix the sum/,
  );
  expect(last().toolResults).toMatchObject([
    { text: await worktree() },
    { text: expect.stringContaining("t3 pr create") },
  ]);
  expect(ghLog()).toBe("");
});
