import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { createStage } from "./stage.js";

const MERGE = "gh pr merge 3";
const token = ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_");

describe("engaging", () => {
  test("until it is engaged, it shows one line and does nothing else", async () => {
    const { converse } = await createStage();
    const one = converse("one");
    expect(await one.start()).toMatchObject({ systemMessage: expect.stringContaining("/teatree"), told: undefined });
    for (const reply of [
      await one.bash(MERGE),
      await one.prompt("/teatreeish, or use /t3:ship"),
      await one.send("Stop"),
    ])
      expect(reply).toMatchObject({ code: 0, stdout: "" });

    expect((await one.prompt("/teatree")).told).toContain("# teatree is engaged");
    expect((await one.bash(MERGE)).denied).toContain("next: t3 ticket merge");
    expect((await one.prompt("Go on")).stdout).toBe("");
    expect((await converse("two").bash(MERGE)).stdout).toBe("");
  });

  test("autoload takes effect at once, for one overlay or all, and the variable wins", async () => {
    const { converse, json, dir } = await createStage();
    const approves = async (options) => !(await converse("one", options).bash("t3 approvals approve 1")).denied;
    expect(await approves()).toBe(true);
    await json("config set autoload true --overlay shop");
    expect([await approves(), await approves({ cwd: dir })]).toEqual([false, true]);
    await json("config set autoload true");
    expect([await approves({ cwd: dir }), await approves({ env: { T3_AUTOLOAD: "0" } })]).toEqual([false, true]);
  });

  test("a t3 skill engages it, and brings what it requires, once and in order", async () => {
    const { converse, json } = await createStage();
    await json(["config", "set", "excluded_skills", '["platforms"]']);
    const one = converse();
    const load = async (skill) =>
      (await one.send("PostToolUse", { tool_name: "Skill", tool_input: { skill } })).told?.match(/^# .*/gm);
    expect(await load("review")).toBeUndefined();
    expect(await load("t3:sweeping-prs")).toEqual(["# teatree is engaged", "# Working under teatree", "# Shipping"]);
    expect(await load("t3:debug")).toBeUndefined();
  });

  test("a ticket's workspace names the skill for its state, and is guarded with no overlay registered", async () => {
    const { engaged, json } = await createStage({ overlay: false });
    expect((await engaged("early").bash(MERGE)).denied).toBeUndefined();
    const { worktrees } = await json("workspace ticket ../ticket.md");
    const one = engaged("one", { cwd: worktrees[0].path });
    expect((await one.bash(MERGE)).denied).toBeDefined();
    expect((await one.start()).told).toMatch(/workspace of T1, .* t3:ticket\.$/);
  });
});

describe("the guard", () => {
  test("file tools may change a worktree and ignored files, but not the main clone or t3's own", async () => {
    const { engaged, repo, topic, dir } = await createStage({ files: { ".gitignore": ".env\n" } });
    const { write, call } = engaged();
    const paths = [
      join(topic, "new/a"),
      join(repo.path, ".env"),
      join(dir, "app-notes"),
      join(repo.path, "new/a"),
      "../app/a",
      join(dir, "shop.jsonc"),
    ];
    const denied = [];
    for (const path of paths) denied.push(Boolean((await write(path)).denied));
    expect(denied).toEqual([false, false, false, true, true, true]);
    expect((await call("NotebookEdit", { notebook_path: join(repo.path, "a.ipynb") })).denied).toContain("main clone");
    expect((await call("mcp__github__merge_pull_request", {})).denied).toContain("t3 ticket merge");
  });

  test("an edit waits for the overlay's skills and what they require, again after a compaction", async () => {
    const { engaged, dir, repo, topic, useOverlay } = await createStage();
    const house = join(dir, "skills/house/SKILL.md");
    writeFiles(dir, {
      "skills/house/SKILL.md": "---\nrequires:\n  - style\n  - somebody-elses\n---\nUse tabs.",
      "skills/style/SKILL.md": "Be brief.",
    });
    await useOverlay({ name: "shop", repos: [repo.config], skills: ["skills"] });
    const one = engaged();
    expect((await one.prompt("Fix it")).told).toContain(house);
    expect((await one.bash("echo a > a")).denied).toContain("skills: style, house.");
    expect((await one.write(join(dir, "notes"))).denied).toBeUndefined();

    await one.send("PostToolUse", { tool_name: "Skill", tool_input: { skill: "style" } });
    expect((await one.write(join(topic, "a"))).denied).toContain("skills: house.");
    await one.send("PostToolUse", { tool_name: "Read", tool_input: { file_path: house } });
    expect((await one.write(join(topic, "a"))).denied).toBeUndefined();
    await one.start("compact");
    expect((await one.write(join(topic, "a"))).denied).toBeDefined();
  });

  test("a plain push passes the leak gates first, even for a commit that the same command makes", async () => {
    const { engaged, topic, commit, git } = await createStage();
    const { bash } = engaged();
    writeFiles(topic, { "key.txt": `${token}\n` });
    expect((await bash("git push -u origin topic")).denied).toBeUndefined();
    expect((await bash("git add -A && git commit -m Add && git push -u origin topic")).denied).toContain("key.txt");
    expect(git(topic, "status", "--short")).toBe("?? key.txt");

    commit(topic, {});
    commit(topic, { "key.txt": "gone\n" });
    git(topic, "tag", "v1");
    for (const command of [
      "git push origin HEAD",
      "git push origin --tags",
      "git switch -c next && git push origin next",
    ]) {
      const { denied } = await bash(command);
      expect(denied).toContain("key.txt");
      expect(denied).not.toContain(token);
    }
  });

  test("a push is scanned with the history that the same command brings in", async () => {
    const { engaged, topic, repo, commit, git } = await createStage({ files: { ".gitignore": ".env\n" } });
    const { bash } = engaged();
    commit(repo.path, { "key.txt": `${token}\n` });
    commit(repo.path, { "key.txt": "gone\n" });
    git(repo.path, "branch", "leaky");
    commit(topic, { "a.txt": "a\n" });
    writeFiles(topic, { "a.txt": "b\n" });
    const table = {
      "key.txt": [
        "git checkout -b fresh leaky && git push -u origin fresh",
        "git switch -c fresh main && git push -u origin fresh",
        "git switch leaky && git switch -c fresh && git push -u origin fresh",
        "git reset --hard leaky && git push -f origin topic",
        "git reset leaky && git push -f origin topic",
        "git branch fresh leaky && git push origin fresh",
        "git branch -m leaky fresh && git push origin fresh",
        "git worktree add -b fresh ../fresh leaky && git push origin fresh",
        "git tag v1 leaky && git push origin v1",
        "git tag v1 leaky && git push --tags",
        "git merge main && git push",
        "git rebase main && git push",
        "git rebase --onto leaky origin/main && git push",
      ],
      "do not exist yet": [
        "git checkout - && git push -u origin HEAD",
        "git add -f .env && git commit -m env && git push",
        "git pull . leaky && git push",
      ],
    };
    for (const [sign, commands] of Object.entries(table))
      for (const command of commands) expect((await bash(command)).denied ?? "allowed", command).toContain(sign);
    for (const command of [
      "git checkout -b x && git commit -am m && git push -u origin x",
      "git fetch && git rebase origin/main && git push",
      "git pull --rebase origin main && git push",
      "git pull && git push",
      "git reset a.txt && git tag v1 && git push origin v1",
    ])
      expect(await bash(command), command).toMatchObject({ code: 0, denied: undefined });
  });

  test("the text of an issue or an edit passes the leak gates, and no denial repeats a credential", async () => {
    const { engaged, topic } = await createStage();
    const { bash } = engaged();
    writeFiles(topic, { "body.md": `${token}\n` });
    const merge = "forge.invalid/repos/shop/app/pulls/3/merge";
    const table = [
      [`gh issue create -t Broken -b 'It is ${token}'`, "has a secret"],
      ["gh pr edit 3 --body-file body.md", "has a secret"],
      [`cat > new.md <<END\n${token}\nEND\ngh issue create -t Broken -F new.md`, "has a secret"],
      [`gh pr comment 3 -b ${token}`, "t3 post"],
      [`curl -X PUT -H 'Authorization: Bearer ${token}' -u me:${token} https://${merge}`, merge],
      [`curl -X PUT 'https://me:${token}@${merge}?private_token=${token}'`, merge],
      [`git -c http.extraHeader='Authorization: ${token}' push https://${token}@forge.invalid/a main`, "protected"],
      [`curl -H 'Authorization: ${token}`, "does not parse"],
    ];
    for (const [command, sign] of table) {
      const { denied = "allowed" } = await bash(command);
      expect(denied, command).toContain(sign);
      expect(denied, command).not.toContain(token);
    }
  });

  test("a push that needs approval is sent to t3 push, and one that git would route to main is stopped", async () => {
    const { engaged, topic, commit, git, json } = await createStage();
    const { bash } = engaged();
    await json("config set mode interactive");
    expect((await bash("git push origin topic")).denied).toMatch(/the mode is interactive.\nnext: t3 push/);
    await json("config unset mode");
    commit(topic, { ".github/workflows/ci.yml": "on: push\n" });
    expect((await bash("git push origin topic")).denied).toContain(".github/workflows/ci.yml");
    git(topic, "branch", "--set-upstream-to", "origin/main");
    git(topic, "config", "push.default", "upstream");
    expect((await bash("git push")).denied).toContain("protected branch");
  });

  test("it follows an edited overlay, and keeps to the last good one while it is broken", async () => {
    const { engaged, dir, repo, home } = await createStage();
    const one = engaged();
    const isStopped = async () => Boolean((await one.bash("git push origin :develop")).denied);
    expect(await isStopped()).toBe(false);
    writeFileSync(
      join(dir, "shop.jsonc"),
      JSON.stringify({ name: "shop", repos: [{ ...repo.config, base: "develop" }] }),
    );
    expect(await isStopped()).toBe(true);
    writeFileSync(join(home, ".local/share/teatree/hooks/snapshot.json"), "{oops");
    expect(await isStopped()).toBe(true);
    writeFileSync(join(dir, "shop.jsonc"), "{oops");
    expect(await isStopped()).toBe(true);
    expect((await one.start()).systemMessage).toContain("shop.jsonc");
  });

  test("the real program blocks when the guard fails, and not when tracking does", async () => {
    const { spawnHook, topic, dir } = await createStage();
    const event = (hook_event_name, command) =>
      JSON.stringify({ hook_event_name, session_id: "../one", cwd: topic, tool_name: "Bash", tool_input: { command } });
    const on = { T3_AUTOLOAD: "1" };
    const broken = { T3_HOME: join(dir, "ticket.md") };
    expect((await spawnHook(event("PreToolUse", MERGE), on)).denied).toContain("t3 ticket merge");
    const replies = await Promise.all([
      spawnHook(event("PreToolUse", "ls"), on),
      spawnHook("{oops", on),
      spawnHook(event("PreToolUse", 3), on),
      spawnHook(event("PreToolUse", "ls"), { ...on, ...broken }),
      spawnHook(event("Stop"), { ...on, ...broken }),
      spawnHook(event("PreToolUse", "ls"), broken),
    ]);
    const blocked = { code: 2, stderr: expect.stringContaining("next: t3 doctor check") };
    const quiet = { code: 0, stdout: "" };
    expect(replies).toMatchObject([
      quiet,
      blocked,
      blocked,
      blocked,
      { code: 0, systemMessage: expect.stringContaining("Stop hook failed") },
      quiet,
    ]);
  });
});

describe("continuity", () => {
  test("what was in flight before a compaction comes back once, and only in its own overlay", async () => {
    const { engaged, topic, commit, json, createRepo } = await createStage();
    await json("ticket add ../ticket.md");
    commit(topic, { "a.txt": "a" }, "Add a");
    writeFiles(topic, { "b.txt": "b" });
    const one = engaged();
    await one.send("PreCompact");
    expect((await engaged("two", { cwd: createRepo("other") }).start()).told).not.toContain("b.txt");

    const { told } = await one.start("compact");
    expect(told).toMatch(/topic, on topic: 1 uncommitted file \(b.txt\) and 1 unpushed commit \(\w+ Add a\)/);
    expect(told).toContain('T1 "Fix the sum" is not_started');
    expect(told).toContain("# teatree is engaged");
    expect((await one.start("resume")).stdout).toBe("");
  });

  test("work left in a checkout that it edited is reported at the end, and to the next conversation", async () => {
    const { engaged, topic, repo } = await createStage();
    const one = engaged("one", { cwd: repo.path });
    await one.write(join(topic, "b.txt"));
    expect((await one.send("SessionEnd")).stdout).toBe("");
    writeFiles(topic, { "b.txt": "b" });
    expect((await one.send("SessionEnd")).systemMessage).toContain("1 uncommitted file (b.txt)");
    await one.send("SessionEnd");
    expect((await engaged("two").start()).told.match(/b\.txt/g)).toHaveLength(1);
  });

  test("a handover goes to the next conversation, a named one or another runtime, and never back", async () => {
    const { engaged, json, codes, topic, dir } = await createStage();
    const from = { cwd: topic, env: { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "one" } };
    const open = engaged("open");
    await open.start();
    await json("handover --note First", 0, from);
    await json("handover --note Second --to open", 0, from);
    expect((await engaged("one").start("resume")).told).not.toMatch(/First|Second/);
    expect((await open.prompt("Hello")).told.match(/First|Second/g)).toEqual(["Second"]);
    expect((await engaged("next").start()).told).toMatch(/First\n\nCheckouts:\n.* on topic/);

    const { id } = await json("handover --note Third", 0, from);
    expect(await json("handover list")).toMatchObject([{ id, place: "shop" }]);
    expect((await json(`handover take ${id}`)).text).toContain("Third");
    expect(await json("handover list")).toEqual([]);
    expect(await codes("handover take 9", 2)).toEqual(["unknown_handover"]);
    expect(await codes("handover", 2, { cwd: dir })).toEqual(["nothing_to_hand_over"]);
  });
});

describe("questions", () => {
  const questions = [
    { question: "Which store?", options: [{ label: "SQLite", description: "One file" }, { label: "Postgres" }] },
    { question: "Keep the old API?", options: [] },
  ];

  test("each is stored once while the user is away, and its answer comes back once", async () => {
    const { engaged, json, transcript } = await createStage();
    const one = engaged();
    const ask = () => one.call("AskUserQuestion", { questions });
    expect((await ask()).stdout).toBe("");
    await json("posture unattended");
    for (const reply of [await ask(), await ask()]) expect(reply.denied).toContain("question 1 and 2");
    expect((await json("status --overlay shop")).questions).toMatchObject([{ ticket: null }, { ticket: null }]);
    expect(await transcript("questions list", "questions answer 1 SQLite")).toMatchInlineSnapshot(`
      "$ t3 questions list
      Question 1 from a conversation is pending
      Which store?
      - SQLite: One file
      - Postgres

      Question 2 from a conversation is pending
      Keep the old API?
      $ t3 questions answer 1 SQLite
      Answered. The conversation that asked hears of it at its next turn."
    `);

    expect((await engaged("two").start()).told).not.toContain("SQLite");
    expect((await one.prompt("Hello")).told).toContain("The user answered: SQLite");
    await json("questions dismiss 2");
    expect(await one.send("Stop")).toMatchObject({
      decision: "block",
      reason: expect.stringContaining("own judgement"),
    });
    expect((await one.send("Stop")).stdout).toBe("");
  });

  test("asked again once answered, the call gets the answers", async () => {
    const { engaged, json } = await createStage();
    await json("posture holiday");
    const ask = () => engaged().call("AskUserQuestion", { questions });
    await ask();
    await json("questions answer 1 Postgres");
    await json("questions answer 2 No");
    expect((await ask()).input).toEqual({
      questions,
      answers: { "Which store?": "Postgres", "Keep the old API?": "No" },
    });
    expect((await ask()).denied).toContain("question 3 and 4");
  });
});

test("a red goal holds a turn a bounded number of times, in its own checkout, with no token in reach", async () => {
  const { engaged, json, codes, transcript, topic, repo } = await createStage({ env: { GH_TOKEN: "dummy-token" } });
  await json(["goal", "set", "green", "--check", 'echo "token=$GH_TOKEN."; test -e done'], 0, { cwd: topic });
  expect(await codes("goal clear green", 3, { env: { CLAUDECODE: "1" } })).toEqual(["not_permitted"]);
  expect((await engaged("two", { cwd: repo.path }).send("Stop")).stdout).toBe("");

  const one = engaged();
  const replies = [];
  for (let stops = 0; stops < 5; stops++) replies.push(await one.send("Stop", { stop_hook_active: stops > 0 }));
  expect(replies.map(({ decision }) => decision)).toEqual(["block", "block", "block", undefined, undefined]);
  expect(replies[0].reason).toContain("\ntoken=.\n");
  expect(replies[3].systemMessage).toContain("The goal green is red");
  await one.prompt("Try again");
  expect((await one.send("Stop")).decision).toBe("block");
  writeFiles(topic, { done: "" });
  expect((await one.send("Stop")).stdout).toBe("");

  expect(await transcript(["goal", "set", "empty", "--check", ""])).toContain("give a command that exits 0");
  expect(await codes("goal clear gren", 2)).toEqual(["unknown_goal"]);
  expect(await json("goal clear")).toEqual([]);
  expect(await json("goal clear", 0, { cwd: topic })).toMatchObject([{ name: "green", dir: topic }]);
  expect(await json("goal list")).toEqual([]);
});
