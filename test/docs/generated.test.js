// These pages are made from the tables that run. `npm run docs` rewrites them, and `npm run check:docs` finds drift.
import { expect, test } from "vitest";
import { aliases, registry } from "../../src/commands/registry.js";
import { exitMeanings } from "../../src/core/problems.js";
import { variableOf } from "../../src/runtime/settings.js";
import { settingTable } from "../../src/runtime/settings/table.js";
import { commandHelp } from "../../src/surfaces/cli/command-help.js";

const machines = Object.values(import.meta.glob("../../src/core/machines/*.ts", { eager: true }))
  .flatMap((module) => Object.values(module))
  .filter((value) => value.initial && value.moves);

const code = (text) => `\`${text}\``;
const block = (language, text) => `\`\`\`${language}\n${text}\n\`\`\``;
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const table = (headings, rows) => [headings, headings.map(() => "---"), ...rows].map(row).join("\n");

const page = (title, source, ...parts) =>
  `${[`<!-- Generated from ${source} by npm run docs. Do not edit. -->`, `# ${title}`, ...parts].join("\n\n")}\n`;

const expectPage = (file, text) =>
  expect(text, `docs/${file} is missing or stale: run npm run docs`).toMatchFileSnapshot(`../../docs/${file}`);

function describeMachine({ name, initial, moves }) {
  const edges = Object.entries(moves).flatMap(([move, { from, to }]) =>
    from.map((state) => ({ arrow: `${state} --> ${to}`, move })),
  );
  const arrows = [...new Set(edges.map(({ arrow }) => arrow))].map((arrow) => {
    const labels = edges.filter((edge) => edge.arrow === arrow).map(({ move }) => move);
    return `${arrow}: ${labels.join(", ")}`;
  });
  return [
    `## ${name[0].toUpperCase()}${name.slice(1)}`,
    table(
      ["Move", "From", "To"],
      Object.entries(moves).map(([move, { from, to }]) => [code(move), from.join(", "), to]),
    ),
    block("mermaid", ["stateDiagram-v2", `[*] --> ${initial}`, ...arrows].join("\n  ")),
  ];
}

test("the state diagrams match the machines", async () => {
  expect(machines.map(({ name }) => name)).toContain("ticket");
  const largestFirst = machines.toSorted((a, b) => Object.keys(b.moves).length - Object.keys(a.moves).length);
  await expectPage(
    "states.md",
    page(
      "States",
      "src/core/machines/",
      "A move that is not listed here is refused. A ticket also needs the [evidence](delivering.md#the-flow) for the state that it enters.",
      ...largestFirst.flatMap(describeMachine),
    ),
  );
});

test("the command reference matches the registry", async () => {
  const commands = await Promise.all(
    [...registry].map(async ([name, { summary, load }]) => ({ name, summary, command: await load() })),
  );
  await expectPage(
    "commands.md",
    page(
      "Commands",
      "src/commands/",
      "`t3 [OVERLAY] COMMAND`, or `teaagent` for `t3`. `t3 capabilities --json` gives every command's input and output schema. [Security](security.md#who-is-acting) says who has each permission.",
      table(
        ["Command", "Purpose", "Permission"],
        commands.map(({ name, summary, command }) => [
          `[${name}](#t3-${name.replaceAll(" ", "-")})`,
          summary,
          command.needs,
        ]),
      ),
      [...aliases].map(([alias, noun]) => `${code(alias)} is another spelling of ${code(noun)}.`).join(" "),
      "## Exit codes",
      table(["Exit", "Meaning"], Object.entries(exitMeanings)),
      ...commands.flatMap(({ name, summary, command }) => [
        `## t3 ${name}`,
        block("text", commandHelp(name, summary, command)),
      ]),
    ),
  );
});

test("the settings page matches the settings table", async () => {
  await expectPage(
    "settings.md",
    page(
      "Settings",
      "src/runtime/settings/table.ts",
      "`t3 config set KEY VALUE` takes JSON or a bare word, and applies everywhere unless you add `--overlay NAME`. A flag wins over the environment, then the overlay's value, the global value and the default. `t3 config list` shows where each value comes from.",
      table(
        ["Setting", "Default", "Meaning", "Variable"],
        Object.entries(settingTable).map(([key, { fallback, about }]) => [
          code(key),
          fallback === null ? "none" : code(JSON.stringify(fallback)),
          about,
          code(variableOf(key)),
        ]),
      ),
    ),
  );
});
