import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createContext } from "../../src/compose.js";
import { planInstall } from "../../src/workflows/plugin/setup.js";
import { onPostgres } from "../support/database.js";
import { projectRoot, writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

// No Claude Code is on these worlds' PATH. test/real has the same with it.

async function createHome(settings) {
  const world = await createWorld({ overlay: false });
  world.env.PATH = world.bin;
  const file = join(world.home, ".claude/settings.json");
  if (settings) writeFiles(world.home, { ".claude/settings.json": settings });
  return { ...world, file, text: () => fs.readFileSync(file, "utf8"), skills: join(world.home, ".claude/skills") };
}

test("setup adds its three entries once, through a link, and uninstalling gives the file back as it was", async () => {
  const { json, file, text, home } = await createHome();
  const before = '{\n\t"model": "opus",\n\t"enabledPlugins": {\n\t\t"other@market": true\n\t}\n}\n';
  writeFiles(home, { "dotfiles/claude.json": before, ".claude/keep": "" });
  fs.symlinkSync(join(home, "dotfiles/claude.json"), file);

  const { changes } = await json("setup --dry-run");
  // Reading the settings of a shared store gives the machine its name.
  expect([text(), fs.existsSync(join(home, ".local"))]).toEqual([before, onPostgres]);
  expect((await json("setup")).changes).toEqual(changes);
  expect(JSON.parse(text())).toEqual({
    model: "opus",
    enabledPlugins: { "other@market": true, "t3@teatree": true },
    extraKnownMarketplaces: { teatree: { source: { source: "directory", path: projectRoot } } },
    statusLine: { type: "command", command: join(projectRoot, "bin/t3-statusline") },
  });
  expect((await json("setup")).changes).toEqual([]);

  await json("setup --uninstall");
  expect([text(), fs.lstatSync(file).isSymbolicLink()]).toEqual([before, true]);
  expect((await json("setup --uninstall")).changes).toEqual([]);
});

test("the user's own statusline is kept, and t3's follows t3 when it moves", async () => {
  const statusLine = { type: "command", command: "date; /old/bin/t3-statusline" };
  const own = await createHome(JSON.stringify({ statusLine }));
  expect((await own.json("setup")).notes.join()).toContain("Your own statusline is kept");
  await own.json("setup --uninstall");
  expect(JSON.parse(own.text())).toEqual({ statusLine });

  const moved = await createHome(JSON.stringify({ statusLine: { command: "/old/bin/t3-statusline", padding: 1 } }));
  await moved.json("setup");
  expect(JSON.parse(moved.text()).statusLine).toEqual({ command: join(projectRoot, "bin/t3-statusline"), padding: 1 });
});

test("setup warns when t3 itself is in a linked worktree", async () => {
  const { dir, env, git, repo } = await createHome();
  git(repo.path, "worktree", "add", "--quiet", join(dir, "linked"));
  async function notesFrom(packageRoot) {
    const context = createContext({ actor: "person", cwd: dir, env, packageRoot });
    return (await planInstall(context, { companion_skills: [] })).notes.join();
  }
  expect(await notesFrom(join(dir, "linked"))).toContain("Run t3 setup from the main clone");
  expect(await notesFrom(repo.path)).not.toContain("main clone");
});

test.each(['{"model": ', "[]"])("settings of %s are left alone", async (broken) => {
  const { codes, text } = await createHome(broken);
  expect([await codes("setup", 2), text()]).toEqual([["bad_claude_settings"], broken]);
});

test("companions are installed at their pinned commit, and edits and stale copies are reported but kept", async () => {
  const { json, codes, createRepo, git, commit, skills } = await createHome();
  const url = createRepo("methods", { "skills/verify/SKILL.md": "Pinned", "skills/noisy/SKILL.md": "Noisy" });
  const first = git(url, "rev-parse", "HEAD");
  const second = commit(url, { "skills/verify/SKILL.md": "Newer" });
  const pin = (sha, code) => json(["config", "set", "companion_skills", JSON.stringify([{ url, commit: sha }])], code);
  const installed = () => fs.readFileSync(join(skills, "verify/SKILL.md"), "utf8");
  await json(["config", "set", "excluded_skills", '["noisy"]']);

  await pin("main", 2);
  await pin("f".repeat(40));
  expect(await codes("setup", 1)).toEqual(["companion_unavailable"]);
  await pin(first);
  await json("setup");
  expect([fs.readdirSync(skills), installed()]).toEqual([["verify"], "Pinned"]);
  await pin(second);
  await json("setup");
  expect(installed()).toBe("Newer");

  writeFiles(skills, { "verify/SKILL.md": "Edited", "ship/SKILL.md": "Run t3 ship.", "review/SKILL.md": "My own." });
  expect((await json("setup", 1)).problems.map(({ message }) => message)).toEqual([
    expect.stringContaining("is a copy of t3's ship skill"),
    expect.stringContaining("differs from its pinned commit"),
  ]);
  await json("setup --uninstall");
  expect(fs.readdirSync(skills)).toEqual(["review", "ship"]);
});

test("doctor check and t3 agent say what is missing", async () => {
  const { codes, json } = await createHome('{"disableAllHooks": true}');
  const { problems, checks } = await json("doctor check", 1);
  expect(problems.map(({ code }) => code)).toEqual(["agent_missing", "hooks_disabled"]);
  expect(checks).toContainEqual({ name: "mcp", ok: true, detail: expect.stringMatching(/^answers, with \d\d tools$/) });
  expect(await codes("agent --phase coding", 1)).toEqual(["agent_missing"]);
  expect(await codes("agent", 2)).toEqual(["bad_usage"]);
  expect(await codes("agent --phase baking", 2)).toEqual(["bad_usage"]);
});
