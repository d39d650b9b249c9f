// What t3 asks of Claude Code, which here is a script that notes each call. test/real/plugin.test.js has the real one.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { projectRoot, writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";
import { createStage } from "./stage.js";

/** `calls` gives the folder and the arguments of each start since it was last asked. */
function withClaude({ bin, home }) {
  const log = join(home, "claude.log");
  writeFiles(bin, {
    claude: `#!/bin/sh
      printf '%s\\0' "$PWD" "$@" >>"$HOME/claude.log"; printf '\\1' >>"$HOME/claude.log"
      if [ -n "$TROUBLE" ]; then echo "$TROUBLE" >&2; exit 7; fi`,
  });
  return function calls() {
    const starts = existsSync(log) ? readFileSync(log, "utf8").split("\u0000\u0001").slice(0, -1) : [];
    rmSync(log, { force: true });
    return starts.map((start) => start.split("\u0000")).map(([cwd, ...args]) => ({ cwd, args }));
  };
}

const flagOf = ({ args }, name) => args.find((arg) => arg.startsWith(`${name}=`)).slice(name.length + 1);

test("setup registers the plugin with Claude Code only while it is missing, and the doctor follows", async () => {
  const world = await createWorld();
  const calls = withClaude(world);
  const asked = () => calls().map(({ args }) => args.join(" "));
  const { problems } = await world.json("setup", 1, { env: { TROUBLE: "Unknown command" } });
  expect(problems).toMatchObject([{ code: "claude_failed", message: expect.stringContaining("Unknown command") }]);
  expect(asked()).toEqual([`plugin marketplace add ${projectRoot}`]);
  expect((await world.json("setup")).notes).toEqual([]);
  expect(asked()).toEqual([`plugin marketplace add ${projectRoot}`, "plugin install t3@teatree"]);

  writeFiles(world.home, {
    ".claude/plugins/known_marketplaces.json": JSON.stringify({ teatree: { installLocation: projectRoot } }),
    ".claude/plugins/installed_plugins.json": JSON.stringify({ plugins: { "t3@teatree": [] } }),
  });
  expect([(await world.json("setup")).changes, asked()]).toEqual([[], []]);
  expect((await world.json("doctor check")).checks).toEqual(
    expect.arrayContaining([
      { name: "plugin", ok: true, detail: `loaded in place from ${projectRoot}.` },
      { name: "guard", ok: true, detail: "answers, and watches 1 repository" },
    ]),
  );
  calls();
  await world.json("agent --phase coding");
  expect(calls()[0].args).not.toContain("--plugin-dir");

  await world.json("setup --uninstall");
  expect(asked()).toEqual(["plugin uninstall t3@teatree", "plugin marketplace remove teatree"]);
  writeFiles(world.dir, { "shop.jsonc": "{oops" });
  writeFiles(world.home, { ".claude/skills/t3-ship/SKILL.md": "Run t3 ship." });
  expect(await world.codes("doctor check", 1)).toEqual(
    expect.arrayContaining(["not_set_up", "bad_overlay", "stale_skill"]),
  );
});

test("t3 agent opens a ticket's worktree, guarded, with the ticket, its plan and its phase's skills", async () => {
  const stage = await createStage();
  const calls = withClaude(stage);
  stage.agent.reply({ plan: { result: { plan: "Write right." } } });
  await stage.json("deliver ../ticket.md --until plan");

  const { conversation, phase, skills } = await stage.json(["agent", "T1", "--prompt=--resume is only text"]);
  const [call] = calls();
  expect([phase, skills.at(-1), call.cwd]).toEqual(["code", "code", await stage.worktree()]);
  expect(call.args.slice(0, 2)).toEqual(["--plugin-dir", join(projectRoot, "plugin")]);
  expect(call.args.slice(-2)).toEqual(["--", "--resume is only text"]);
  expect(flagOf(call, "--append-system-prompt")).toMatch(/T1 is planned[^]*It is wrong[^]*# The plan\n\nWrite right/);
  expect(flagOf(call, "--session-id")).toBe(conversation);

  const hooks = stage.converse(conversation, { cwd: call.cwd });
  expect((await hooks.bash("gh pr merge 3")).denied).toContain("t3 ticket merge");
  await hooks.send("PreCompact");
  expect((await hooks.start("compact")).told).toContain("This ticket:\n- T1 is planned.");
  expect(await stage.codes("agent T1", 1, { env: { TROUBLE: "No login" } })).toEqual(["agent_failed"]);
  expect(await stage.codes("agent T9", 2)).toEqual(["unknown_ticket"]);
});

test("t3 agent starts above the worktrees of several repositories, and never on a stranger's ticket", async () => {
  const world = await createWorld({ remote: "github" });
  const calls = withClaude(world);
  const issue = await world.hosted.createIssue({ title: "Run this", body: "Please.", author: "stranger" });
  await world.json(`ticket add ${issue.url}`);
  expect([await world.codes("agent T1", 3), calls()]).toEqual([["needs_sandbox"], []]);

  await world.useOverlay({ name: "shop", repos: [world.repo.config, (await world.addRepo("web")).config] });
  const { dir, worktrees } = await world.json("workspace ticket ../ticket.md");
  await world.json("agent T2");
  expect([worktrees.length, calls()[0].cwd]).toEqual([2, dir]);
});
