import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { registry } from "../../src/commands/registry.js";
import { parseSkill, resolveSkills, skillOfPhase } from "../../src/core/skills.js";
import { flagOf } from "../../src/runtime/command.js";
import { route } from "../../src/surfaces/cli/route.js";
import { projectRoot, writeFiles } from "../support/scratch.js";
import { untilReviewed } from "../support/world.js";
import { createStage } from "./stage.js";

const read = (path) => readFileSync(join(projectRoot, "plugin", path), "utf8");
const names = readdirSync(join(projectRoot, "plugin/skills"));
const skills = names.map((name) => parseSkill(read(`skills/${name}/SKILL.md`), "unnamed"));

async function unknownCommands(text) {
  const unknown = [];
  for (const [, line] of text.matchAll(/`t3 ([a-z][^`]*)`/g)) {
    const { name, rest } = route(line.split(" -- ")[0].split(" "));
    const command = await registry.get(name)?.load();
    const { positional = [], input } = command ?? {};
    const flags = Object.keys(input?.shape ?? {})
      .filter((key) => !positional.includes(key))
      .map(flagOf);
    const hasStrayWord = /^\w/.test(rest[0] ?? "") && positional.length === 0;
    if (!command || hasStrayWord || rest.some((word) => word.startsWith("--") && !flags.includes(word)))
      unknown.push(line);
  }
  return unknown;
}

test("every skill names only commands, flags and skills that exist", async () => {
  expect(await unknownCommands("`t3 stat` `t3 status --all` `t3 doctor chek` `t3 run -- ls --all`")).toHaveLength(3);
  expect(skills.map(({ name }) => name)).toEqual(names);
  for (const { name, body, description } of skills) {
    expect({ name, unknown: await unknownCommands(body) }).toEqual({ name, unknown: [] });
    expect(description).toMatch(/^[A-Z].*\.$/);
    expect([...names, "reviewer"]).toEqual(
      expect.arrayContaining([...body.matchAll(/\bt3:([\w-]+)/g)].map(([, other]) => other)),
    );
  }
  const find = (name) => skills.find((skill) => skill.name === name);
  expect(resolveSkills([...names, ...Object.values(skillOfPhase)], find, []).outside).toEqual([]);
});

test("every engaged conversation gets under 4 KB: the standing text, and the list of skills and agents", async () => {
  const { told } = await (await createStage()).engaged().start();
  const listed = [...skills, parseSkill(read("agents/reviewer.md"), "")].map(
    ({ name, description }) => `- t3:${name}: ${description}\n`,
  );
  expect(told).toContain("# teatree is engaged");
  expect(Buffer.byteLength(told + listed.join(""))).toBeLessThan(4000);
});

test("only the guard blocks when its program fails, and the reviewer can only read", () => {
  const groups = Object.entries(JSON.parse(read("hooks/hooks.json")).hooks).flatMap(([event, list]) =>
    list.map((group) => ({ event, ...group })),
  );
  const blocking = groups.filter(({ hooks }) => hooks[0].onFailure === "block");
  expect(blocking).toMatchObject([{ event: "PreToolUse" }]);
  const tools = ["Bash", "Write", "Edit", "NotebookEdit", "mcp__github__merge_pull_request", "Read", "AskUserQuestion"];
  expect(tools.filter((tool) => !new RegExp(blocking[0].matcher).test(tool))).toEqual(["Read", "AskUserQuestion"]);
  expect(read("agents/reviewer.md")).toContain("\ntools: Read, Grep, Glob\n");
  expect(JSON.parse(read(".claude-plugin/plugin.json")).version).toBe(JSON.parse(read("../package.json")).version);
});

test("requirements resolve in order, pass outside skills through, and may not form a circle", () => {
  const graph = { a: "[b, 't3:c']", b: "\n  - c\n  - other:thing # theirs", c: "[]", x: "[y]", y: "[z]", z: "[y]" };
  const find = (name) => graph[name] && parseSkill(`---\nrequires: ${graph[name]}\nmore: [d]\n---\nText`, name);
  function resolve(wanted, excluded = []) {
    const { skills: found, outside } = resolveSkills(wanted, find, excluded);
    return [found.map(({ name }) => name).join(""), ...outside];
  }
  expect(resolve(["a", "c"])).toEqual(["cba", "other:thing"]);
  expect(resolve(["a"], ["t3:b"])).toEqual(["ca"]);
  expect(() => resolve(["x"])).toThrow("y → z → y");
});

test("an unattended prompt holds a skill's requirements, less those that are excluded", async () => {
  const stage = await createStage();
  writeFiles(stage.dir, {
    "skills/code/SKILL.md": "---\nrequires: [debug]\n---\n# Our way",
    "skills/old/SKILL.md": "# The old way",
  });
  await stage.useOverlay({ name: "shop", repos: [stage.repo.config], skills: ["skills"] });
  await stage.json(["config", "set", "excluded_skills", '["old"]']);
  stage.agent.reply(untilReviewed);
  await stage.json("deliver ../ticket.md", 4);
  expect(stage.agent.calls()[1].prompt.match(/^# .*/gm).slice(0, 7)).toEqual(
    [
      "Working under teatree",
      "Before you write it",
      "Implementing",
      "Skills of shop",
      "Debugging",
      "Our way",
      "The workspace",
    ].map((title) => `# ${title}`),
  );
});
