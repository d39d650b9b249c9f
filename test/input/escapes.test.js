import { expect, test } from "vitest";
import * as z from "zod";
import { registry } from "../../src/commands/registry.js";
import { fieldsOf } from "../../src/surfaces/cli/flags.js";
import { show } from "../../src/surfaces/cli/run.js";
import { createWorld, fix } from "../support/world.js";

const loud = "loud\u001b]0;title\u0007\u001b[2J\u009b31m\u202e\r\b";
const controlsIn = (text) => text.match(/(?![\n\t])[\p{Cc}\u202e]/gu) ?? [];
const commands = await Promise.all([...registry].map(async ([name, entry]) => ({ name, command: await entry.load() })));

/** A value of the schema with the escapes in every string and key. `turn` chooses among its alternatives. */
function filled(schema, turn) {
  const pick = (choices) => choices[turn % choices.length];
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return filled(pick(choices), turn);
  if ("const" in schema || schema.enum) return pick(schema.enum ?? [schema.const]);
  const type = pick([schema.type].flat());
  if (type === "array") return (schema.prefixItems ?? [schema.items]).map((item) => filled(item, turn));
  if (type === "object") {
    const properties = Object.entries(schema.properties ?? { [loud]: schema.additionalProperties });
    return Object.fromEntries(properties.map(([key, property]) => [key, filled(property, turn)]));
  }
  const plain = { boolean: turn % 4 < 2, integer: 1, number: 1, null: null };
  return type in plain ? plain[type] : loud;
}

test("no command's output can control the terminal, whatever its fields hold", () => {
  let shown = 0;
  for (const { name, command } of commands) {
    let screen = "";
    const stream = { write: (text) => (screen += text) };
    const problems = [{ code: "loud", message: loud, next: loud }];
    for (let turn = 0; turn < 4; turn++) {
      const value = filled(z.toJSONSchema(command.output, { unrepresentable: "any" }), turn);
      show({ stdout: stream, stderr: stream, env: {} }, command, { status: "done", value });
    }
    if (screen.includes("loud")) shown++;
    show({ stdout: stream, stderr: stream, env: {} }, command, { status: "failed", problems });
    expect(controlsIn(screen), `t3 ${name}`).toEqual([]);
  }
  expect(shown).toBeGreaterThan(commands.length / 2);
});

test("escapes in a title, a log or an argument stay inert in every command that reads", async () => {
  const check = `printf '${loud}'; exit 1`;
  const env = { T3_MAX_ROUNDS: "1", T3_DEBUG: "1" };
  const world = await createWorld({ remote: "github", overlay: { checks: [check] }, env });
  await world.hosted.createIssue({ title: loud, body: loud });
  world.agent.reply({ plan: { result: { plan: loud } }, code: { ...fix, shell: `printf '${loud}'` } });
  expect(controlsIn((await world.run("deliver 1")).screen)).toEqual([]);
  await world.json(["memory", "add", loud, "--tag", loud]);
  await world.json(["prompts", "save", "1", loud, "--description", loud]);

  // These change the machine, serve until they are stopped, or try the user's own programs.
  const apart = /^(setup|mcp serve|ui|doctor.*)$/;
  for (const { name, command } of commands.filter((each) => each.command.needs === "read" && !apart.test(each.name))) {
    const { positionals } = fieldsOf(command);
    for (const word of positionals.length > 0 ? ["1", loud] : [""]) {
      const argv = [...name.split(" "), ...positionals.map(() => word)];
      expect(controlsIn((await world.run(argv)).screen), `t3 ${argv.join(" ")}`).toEqual([]);
    }
  }
  const { screen, json } = await world.run("memory list --json");
  expect([controlsIn(screen), json[0].content]).toEqual([[], loud]);
}, 240_000);
