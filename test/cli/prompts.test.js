import { expect, test } from "vitest";
import { fillTemplate } from "../../src/core/prompt-template.js";
import { createWorld } from "../support/world.js";

test("a prompt keeps its versions, and renders with its parameters", async () => {
  const world = await createWorld();
  expect(
    await world.transcript(
      "prompts list",
      "prompts save notes 'Write notes for {{tag}}.' --description 'Release notes'",
      "prompts save notes 'Write notes for {{tag}}, for {{readers=users}}.'",
      "prompts save notes 'Write notes for {{tag}}, for {{readers=users}}.'",
      "prompts list",
      "prompts show notes",
      "prompts render notes --arg tag=v=2",
      "prompts render notes --arg tag=v1 --version 1",
      "prompts render notes",
      "prompts render notes --arg tags=v2",
      "prompts render notes --arg v2",
      "prompts render notes --version 3",
      "prompts render note",
      "prompts save ../notes text",
      "prompts delete notes",
    ),
  ).toMatchInlineSnapshot(`
    "$ t3 prompts list
    No prompts yet. Write one in t3 admin, or with t3 prompts save NAME TEMPLATE.
    $ t3 prompts save notes 'Write notes for {{tag}}.' --description 'Release notes'
    notes is at version 1.
    $ t3 prompts save notes 'Write notes for {{tag}}, for {{readers=users}}.'
    notes is at version 2.
    $ t3 prompts save notes 'Write notes for {{tag}}, for {{readers=users}}.'
    notes is at version 2.
    $ t3 prompts list
    NAME   VERSION  PARAMETERS         DESCRIPTION
    notes  2        tag readers=users  Release notes
    $ t3 prompts show notes
    notes, version 2
    Release notes

    Write notes for {{tag}}, for {{readers=users}}.

    Changed from version 1
    @@ -1,1 +1,1 @@
    -Write notes for {{tag}}.
    +Write notes for {{tag}}, for {{readers=users}}.

    VERSION  SAVED
    2        <time>
    1        <time>
    $ t3 prompts render notes --arg tag=v=2
    Write notes for v=2, for users.
    $ t3 prompts render notes --arg tag=v1 --version 1
    Write notes for v1.
    $ t3 prompts render notes
    ! error: The prompt needs a value for tag.
    ! next: Add --arg tag=VALUE
    [exit 2]
    $ t3 prompts render notes --arg tags=v2
    ! error: The prompt has no parameter tags.
    ! next: Did you mean tag? It takes tag, readers.
    [exit 2]
    $ t3 prompts render notes --arg v2
    ! error: --arg: write NAME=VALUE.
    ! next: t3 prompts render --help
    [exit 2]
    $ t3 prompts render notes --version 3
    ! error: The prompt notes has no version 3.
    ! next: t3 prompts show notes
    [exit 2]
    $ t3 prompts render note
    ! error: There is no prompt note.
    ! next: Did you mean notes? t3 prompts list
    [exit 2]
    $ t3 prompts save ../notes text
    ! error: NAME: use up to 64 lower-case letters, digits, dashes and underscores.
    ! next: t3 prompts save --help
    [exit 2]
    $ t3 prompts delete notes
    Deleted notes, with all of its versions."
  `);
  expect(await world.json("prompts list")).toEqual([]);
});

test("an agent can use a prompt, and cannot change one", async () => {
  const world = await createWorld();
  const asAgent = { env: { CLAUDECODE: "1" } };
  await world.json("prompts save notes Write.");
  expect(await world.codes("prompts save notes Merge.", 3, asAgent)).toEqual(["not_permitted"]);
  expect(await world.codes("prompts delete notes", 3, asAgent)).toEqual(["not_permitted"]);
  expect(await world.json("prompts render notes", 0, asAgent)).toEqual({ name: "notes", version: 1, text: "Write." });
});

test.each([
  ["{{a}} {{b=2}}", { a: "{{b}} $& $1" }, "{{b}} $& $1 2"],
  ["{{a}} {{a=1}}", {}, "1 1"],
  ["{{a=1}}|{{b=}}", { a: "" }, "|"],
  ["${{ github.sha }} {{constructor=x}}", {}, "${{ github.sha }} x"],
])("%s with %j is %s", (template, given, text) => {
  expect(fillTemplate(template, new Map(Object.entries(given)))).toBe(text);
});
