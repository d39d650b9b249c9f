import fc from "fast-check";
import { expect, test } from "vitest";
import { aliases, registry } from "../../src/commands/registry.js";
import { shellWord } from "../../src/core/text.js";
import { flagOf } from "../../src/runtime/command.js";
import { complete } from "../../src/surfaces/cli/complete.js";
import { splitWords } from "../../src/surfaces/cli/words.js";
import { createUser, write } from "../agent/user.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

const suggestions = (world, line, options) => world.json(["completion", "suggest", "--", line], 0, options);
const words = async (...args) => (await suggestions(...args)).map(({ word }) => word);

test("every verb, flag and choice of every command is offered", async () => {
  const world = await createWorld({ overlay: false });
  const first = await words(world, "t3 ");
  expect(first).toEqual(expect.arrayContaining([...aliases.keys(), "teatree", "help"]));
  // None of these needs the store.
  const offered = async (line) => (await complete({}, line)).map(({ word }) => word);
  for (const { name, input, positional } of (await world.json("capabilities")).commands) {
    expect(first).toContain(name.split(" ")[0]);
    const flags = Object.keys(input.properties).filter((key) => !positional.includes(key));
    expect(await offered(`t3 ${name} -`)).toEqual([...flags.map(flagOf), "--overlay", "--json", "--help"]);
    const choicesOf = (key) => input.properties[key].enum ?? input.properties[key].items?.enum;
    for (const key of flags.filter(choicesOf))
      expect(await offered(`t3 ${name} ${flagOf(key)} `)).toEqual(choicesOf(key));
  }
  for (const name of [...registry.keys()].filter((each) => each.includes(" ")))
    expect(await offered(`t3 ${name}`)).toContain(name.split(" ").at(-1));
});

test("the word is read as the command line would read it", async () => {
  const world = await createWorld();
  const commands = { seed: { summary: "Fill the shop", run: "true" } };
  await world.useOverlay({ name: "shop", repos: [world.repo.config], commands });
  await world.json("ticket add ../ticket.md");
  const cases = {
    "t3 sho": ["shop"],
    "t3 shop see": ["seed"],
    "t3 teatree see": ["seed"],
    "t3 shop ticket sh": ["show"],
    "t3 help ticket sh": ["show"],
    "t3 nothing ": [],
    "t3 config_setting set mode ": ["auto", "interactive"],
    "t3 config set require_human_approval_to_m": ["require_human_approval_to_merge"],
    "t3 config set require_human_approval_to_merge ": ["true", "false"],
    "t3 --prof": ["--profile"],
    "t3 --config ": [],
    "teaagent --config a.json --profile ci model smoke gp": ["gpt"],
    "t3 status --overlay ": ["shop"],
    "t3 status --overlay=": ["--overlay=shop"],
    "t3 status ": ["--overlay", "--json", "--help"],
    "t3 completion ": ["suggest", "bash", "zsh", "fish"],
    "t3 notion section ": ["show", "replace"],
    "t3 deliver --detach --until pr ": ["T1"],
    "t3 deliver T1 --until=": ["--until=plan", "--until=pr"],
    "t3 deliver T1 --until pr --un": [],
    "t3 deliver T1 --detach=": [],
    "t3 deliver T1 --feedback 'use --un": [],
    "t3 deliver 'T": ["T1"],
    "t3 ticket transition T1 rew": ["rework"],
    "t3 hook run module-": ["module-health"],
    "t3 overlay remove ": ["shop"],
  };
  const found = {};
  for (const line of Object.keys(cases)) found[line] = await words(world, line);
  expect(found).toEqual(cases);
  expect(await words(world, "t3 loops enable ")).toEqual((await world.json("loop list")).map(({ name }) => name));
});

test("ids are live, and what describes them is one line of plain text", async () => {
  const user = await createUser([write("sum.txt", "right\n")]);
  writeFiles(user.dir, { "odd.md": "# Odd\t\u001b[2Jtitle\n\nText.\n" });
  await user.json("ticket add ../odd.md");
  await user.json(["memory", "add", "Two\nlines"]);
  await user.json("agent run openrouter Correct", 4);
  expect(
    await user.transcript(
      ...["ticket show", "approvals approve", "memory delete", "agent resume gpt", "audit show"].map((line) => [
        "completion",
        "suggest",
        `t3 ${line} `,
      ]),
    ),
  ).toMatchInlineSnapshot(`
    "$ t3 completion suggest 't3 ticket show '
    T1	not_started: Odd title
    $ t3 completion suggest 't3 approvals approve '
    1	Let the agent write_file sum.txt
    $ t3 completion suggest 't3 memory delete '
    1	Two lines
    $ t3 completion suggest 't3 agent resume gpt '
    1	Correct
    $ t3 completion suggest 't3 audit show '
    1	Correct"
  `);
  const elsewhere = { cwd: user.home };
  expect(await words(user, "t3 agent show ", elsewhere)).toEqual([]);
  expect(await words(user, `t3 agent show --root ${user.repo.path} `, elsewhere)).toEqual(["1"]);
});

test("a ticket is found by the start of its name, and only in the overlay that was named", async () => {
  const world = await createWorld();
  await world.useOverlay({ name: "other", repos: [(await world.addRepo("site")).config] });
  for (let number = 1; number <= 11; number++) {
    writeFiles(world.dir, { [`${number}.md`]: `# Ticket ${number}\n\nText.\n` });
    await world.json(`ticket add ../${number}.md`);
  }
  expect(await words(world, "t3 deliver T1")).toEqual(["T11", "T10", "T1"]);
  expect((await words(world, "t3 deliver ")).join()).toBe("T11,T10,T9,T8,T7,T6,T5,T4,T3,T2,T1");
  expect(await words(world, "t3 deliver T%")).toEqual([]);
  expect(await words(world, "t3 other deliver T")).toEqual([]);
});

test("a word that a shell would have to quote is never offered", async () => {
  const world = await createWorld();
  const providers = { "my model; touch ran": { url: "http://127.0.0.1:1" }, mine: { url: "http://127.0.0.1:1" } };
  await world.json(["config", "set", "models", JSON.stringify({ providers })]);
  expect((await world.json("model providers")).map(({ name }) => name)).toContain("my model; touch ran");
  expect(await words(world, "t3 agent run m")).toEqual(["mine"]);
});

test("splitting undoes quoting", () => {
  fc.assert(
    fc.property(fc.array(fc.string()), (all) => {
      expect(splitWords(all.map(shellWord).join(" "))).toEqual(all);
    }),
    { seed: 1 },
  );
  expect(splitWords(String.raw`a\ b "c \"d\" \e" $(f) 'g h`)).toEqual(["a b", String.raw`c "d" \e`, "$(f)", "g h"]);
});

test("commands are offered even when the store cannot be opened", async () => {
  const world = await createWorld({ overlay: false });
  expect(await words(world, "t3 capab", { env: { T3_HOME: `${world.dir}/ticket.md` } })).toEqual(["capabilities"]);
});
