// What t3 prints for its main commands, and what it promises to programs.
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { registry } from "../../src/commands/registry.js";
import { createWorld, wholeDelivery } from "../support/world.js";

test("the sample output is what the commands print", async () => {
  const world = await createWorld();
  world.agent.reply(wholeDelivery);
  const samples = {
    Help: ["--help", "loop --help"],
    "A delivery": ["deliver ../ticket.md", "status", "approvals show 1", "approvals approve 1", "deliver T1"],
    Lists: ["ticket list", "ticket list --json"],
    Mistakes: ["delivr T1", "deliver T9 --json"],
  };
  const parts = [
    "<!-- Generated from test/docs/samples.test.js by npm run docs. Do not edit. -->",
    "# Sample output",
    "Real runs with a scripted agent. A line that starts with `!` went to stderr.",
  ];
  for (const [heading, lines] of Object.entries(samples))
    parts.push(`## ${heading}`, `\`\`\`text\n${await world.transcript(...lines)}\n\`\`\``);
  await expect(`${parts.join("\n\n")}\n`, "docs/samples.md is missing or stale: run npm run docs").toMatchFileSnapshot(
    "../../docs/samples.md",
  );
});

test("capabilities gives every command valid schemas, described inputs and explained exit codes", async () => {
  const world = await createWorld({ overlay: false });
  const { commands, exit_codes: meanings } = await world.json("capabilities");
  expect(commands.map(({ name }) => name)).toEqual([...registry.keys()]);
  const ajv = new Ajv2020();
  const faults = commands.flatMap(({ name, input, output, positional, exit_codes, own_exits }) => {
    const isExplained = (code) => code in meanings || own_exits.some(({ exit }) => exit === code && code >= 10);
    return [
      ...[input, output].filter((schema) => !schema.type && !schema.anyOf).map(() => "a schema says nothing"),
      ...[input, output].filter((schema) => !ajv.validateSchema(schema)).map(() => "a schema is invalid"),
      ...Object.keys(input.properties).flatMap((key) => (input.properties[key].description ? [] : `${key} is bare`)),
      ...positional.filter((key) => !(key in input.properties)).map((key) => `${key} is no input`),
      ...exit_codes.filter((code) => !isExplained(code)).map((code) => `exit ${code} has no meaning`),
    ].map((fault) => `${name}: ${fault}`);
  });
  expect(faults).toEqual([]);
});
