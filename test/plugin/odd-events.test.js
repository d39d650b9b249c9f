// The hook, given what a smooth conversation never sends it.
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { forgetOldConversations, openConversation } from "../../src/workflows/plugin/conversation.js";
import { createScratch, writeFiles } from "../support/scratch.js";
import { DAY } from "../worker/setup.js";
import { createStage } from "./stage.js";

const token = ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_");

test("a call that cannot be read is blocked, other trouble is only told, and the rest is let be", async () => {
  const one = (await createStage()).engaged();
  const blocked = (why) => ({ code: 2, stdout: "", stderr: expect.stringContaining(why) });
  expect(await one.call("Bash", { command: 3 })).toMatchObject(blocked("The call of Bash has no command."));
  expect(await one.send(3)).toMatchObject(blocked("Its input is not a hook event."));
  expect(await one.call("AskUserQuestion", { questions: [] })).toMatchObject({
    code: 0,
    denied: undefined,
    systemMessage: expect.stringContaining("PreToolUse hook failed"),
  });
  expect((await one.call("Monitor", { command: "gh pr merge 3" })).denied).toContain("t3 ticket merge");
  for (const reply of [
    await one.send("Notification"),
    await one.send("constructor"),
    await one.send("PreToolUse"),
    await one.call("Monitor", { ws: "ws://localhost" }),
    await one.call("Skill", { skill: "other" }),
    await one.send("PostToolUse", { tool_name: "Read", tool_input: { file_path: "sum.txt" } }),
    await one.send("PostToolUse", { tool_name: "Bash", tool_input: { command: "ls" } }),
  ])
    expect(reply).toMatchObject({ code: 0, stdout: "" });
});

test("a commit's message is scanned from a file or a here-document, and a detached head is pushed by name", async () => {
  const { engaged, topic, dir, git, commit } = await createStage();
  const { bash } = engaged();
  writeFiles(dir, { "leaky.txt": `Use ${token}\n`, "clean.txt": "Correct the sum\n" });
  const push = "git push origin topic";
  for (const command of [
    `git commit -F ../leaky.txt && ${push}`,
    `git commit -F - <<END && ${push}\nUse ${token}\nEND`,
    `echo Use ${token} > ../new.txt; git commit -F ../new.txt && ${push}`,
  ])
    expect((await bash(command)).denied, command).toContain("has a secret");
  expect(await bash(`git commit -F ../clean.txt && ${push}`)).toMatchObject({ code: 0, denied: undefined });

  git(topic, "switch", "--quiet", "--detach");
  expect(await bash("git commit -m wip && git push origin HEAD:fresh")).toMatchObject({ code: 0, denied: undefined });
  commit(topic, { "key.txt": `${token}\n` });
  for (const command of ["git push origin HEAD:fresh", "git switch -c fresh && git push origin fresh"])
    expect((await bash(command)).denied, command).toContain("key.txt");
});

test("with no remote, work is stranded until the base has it, and a long list is cut short", async () => {
  const { engaged, createRepo, git, commit, dir, useOverlay } = await createStage();
  const path = createRepo("alone");
  const endIn = async (cwd) => (await engaged("one", { cwd }).send("SessionEnd")).systemMessage;
  expect(await endIn(path)).toBeUndefined();

  await useOverlay({ name: "solo", repos: [{ name: "alone", path }] });
  git(path, "switch", "--quiet", "--detach");
  commit(path, { "a.txt": "a" }, "Add a");
  writeFiles(path, Object.fromEntries(Array.from({ length: 10 }, (_, name) => [name, ""])));
  expect(await endIn(path)).toMatch(
    /on no branch: 10 uncommitted files \(0, .*7, and 2 more\) and 1 unpushed commit \(\w+ Add a\)/,
  );

  const outside = engaged("two", { cwd: join(dir, "tmp") });
  await outside.send("PreCompact");
  expect((await outside.start("compact")).told).not.toContain("before the conversation was compacted");
});

test("a long handover is cut short and says how to read the rest, and a question keeps that it takes several", async () => {
  const { engaged, json, topic } = await createStage();
  const { id } = await json(["handover", "--note", `${"A line of notes.\n".repeat(400)}The end.`], 0, { cwd: topic });
  const one = engaged();
  const { told } = await one.start();
  expect([told.length < 10_000, told.includes("The end.")]).toEqual([true, false]);
  expect(told).toContain(`t3 handover take ${id} prints all of it.`);
  expect((await json(`handover take ${id}`)).text).toContain("The end.");

  await json("posture unattended");
  await one.call("AskUserQuestion", {
    questions: [{ question: "Which?", multiSelect: true, options: [{ label: "A" }] }],
  });
  expect(await json("questions list")).toMatchObject([{ question: "Which? (Choose any.)\n- A" }]);
});

test("a goal outside any repository is its folder's, and a check that never ends is red", async () => {
  const { engaged, json, dir } = await createStage({ env: { T3_COMMAND_TIMEOUT_SECONDS: "1" } });
  const cwd = join(dir, "tmp");
  expect(await json("goal set quick --check 'sleep 600'", 0, { cwd })).toMatchObject({ dir: cwd });
  expect(await engaged("one", { cwd }).send("Stop")).toMatchObject({
    decision: "block",
    reason: expect.stringContaining("`sleep 600` ran out of time"),
  });
});

test("what the hooks remember of a conversation is kept for ninety days", () => {
  const { home } = createScratch();
  openConversation(home, "one").remember("engaged", "yes");
  forgetOldConversations(home, Date.now() + 89 * DAY);
  expect(openConversation(home, "one").recall("engaged")).toEqual(["yes"]);
  forgetOldConversations(home, Date.now() + 91 * DAY);
  expect(readdirSync(join(home, "hooks/conversations"))).toEqual([]);
});

test("a workspace inside t3's own folder may be edited, and the rest of that folder may not", async () => {
  const { engaged, json, home } = await createStage();
  const own = join(home, ".local/share/teatree");
  await json(["config", "set", "workspace_dir", join(own, "workspaces")]);
  const [{ path }] = (await json("workspace ticket ../ticket.md")).worktrees;
  const { write } = engaged("one", { cwd: path });
  expect(await write(join(path, "sum.txt"))).toMatchObject({ code: 0, denied: undefined });
  expect((await write(join(own, "teatree.db"))).denied).toContain("t3's own configuration");
});

test("while the store is out of reach, the guard goes by what it last knew", async () => {
  const { engaged, dir, repo } = await createStage();
  const hangsUp = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  onTestFinished(() => hangsUp.close());
  await once(hangsUp, "listening");
  await engaged().start();
  writeFiles(dir, { "shop.jsonc": JSON.stringify({ name: "shop", repos: [repo.config] }, null, 2) });
  const { bash } = engaged("one", { env: { T3_DATABASE_URL: `postgres://127.0.0.1:${hangsUp.address().port}/t3` } });
  expect((await bash("gh pr merge 3")).denied).toContain("t3 ticket merge");
  expect(await bash("ls")).toMatchObject({ code: 0, stdout: "" });
});
