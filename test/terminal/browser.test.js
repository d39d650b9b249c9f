// `t3 ui`, in this process. test/real/tui.test.js has it on a real screen.
import { expect, test } from "vitest";
import { createWorld } from "../support/world.js";
import { keys, sitAt } from "./terminal.js";

const LIST = /Which command\?[^]*to search/;
const FORM = /● Run it/;

async function openBrowser(world, line = "ui") {
  const terminal = sitAt(world, line);
  const { press, sees } = terminal;
  await sees(LIST);

  /** Moves down the list until the cursor is on the label, and takes it. */
  async function pick(label, next) {
    const cursor = /● (.*)/;
    let shown = await sees(cursor);
    while (!shown.slice(shown.lastIndexOf("● ") + 2).startsWith(label)) shown = await press(keys.down, cursor);
    return press(keys.enter, next);
  }

  return {
    ...terminal,
    pick,
    /** Searches, and takes the best match. */
    async choose(words, next = FORM) {
      await press(words, new RegExp(`Search: ${words}`));
      return press(keys.enter, next);
    },
    run() {
      terminal.type(keys.enter);
      return terminal.done;
    },
  };
}

test("a command is found, filled in from lists, and run as the line that was shown", async () => {
  const world = await createWorld();
  await world.json("ticket add ../ticket.md");
  const { choose, pick, press, run } = await openBrowser(world);
  expect(await choose("no such words", /Try another word/)).toContain("No matches");
  await press(keys.clearLine, /●/);
  await choose("ticket show");
  expect(await pick("TICKET", /● T1 /)).toContain("T1 not_started: Fix the sum");
  expect(await pick("T1", FORM)).toContain("t3 ticket show T1  ");

  await pick("--events", /◆ +--events/);
  await press("many\r", /Type a number/);
  expect(await press(`${keys.clearLine}1\r`, FORM)).toContain("t3 ticket show T1 --events=1  ");
  expect(await pick("--overlay", /● shop/)).toContain("Leave it out");
  expect(await pick("shop", FORM)).toContain("--events=1 --overlay=shop  ");
  expect(await pick("--json", FORM)).toContain("--overlay=shop --json  ");

  const { code, stdout, stderr } = await run();
  expect(stderr).toContain("t3 ticket show T1 --events=1 --overlay=shop --json");
  expect([code, JSON.parse(stdout)]).toMatchObject([0, { ticket: "T1", timeline: [{}] }]);
});

test("a value that looks like a flag stays a value, and it exits as the command does", async () => {
  const { choose, pick, press, run } = await openBrowser(await createWorld());
  await choose("config get", /KEY: /);
  await press(keys.up, /● Something else/);
  await pick("Something else", /◆ +KEY/);
  await press(" \r", /It is needed/);
  expect(await press(`${keys.clearLine}--json\r`, FORM)).toContain("t3 config get -- --json  ");
  expect(await run()).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("There is no setting --json."),
  });
});

test("an input takes several values and can be emptied, and --json gives the arguments and runs nothing", async () => {
  const world = await createWorld();
  const { choose, pick, press, run } = await openBrowser(world, "shop ui --json");
  await choose("ticket list");
  for (const state of ["scoped", "started", "scoped"]) {
    await pick("--state", /◆ +--state/);
    await pick(state, FORM);
  }
  await pick("--search", /◆ +--search/);
  expect(await press("sum\r", FORM)).toContain("--overlay=shop --state=scoped --state=started --search=sum  ");
  await pick("--search", /◆ +--search.*\n.*sum/);
  expect(await press(`${keys.clearLine}\r`, FORM)).toContain("--state=started  ");
  await pick("--state", /◆ +--state/);
  await press(keys.up, /● Leave it out/);
  expect(await press(keys.enter, FORM)).toContain("t3 ticket list --overlay=shop  ");
  await pick("--json", FORM);
  expect(await pick("--json", FORM)).toContain("t3 ticket list --overlay=shop  ");
  await press(keys.escape, LIST);

  await choose("deliver", /◆ +TICKET/);
  await press("../ticket.md\r", FORM);
  await pick("--agent", /● claude/);
  await pick("codex", FORM);
  await pick("--check", /several: quote any that has a space/);
  await press("'npm test' true\r", FORM);
  await pick("--check", /'npm test' true/);
  await press(keys.escape, FORM);
  expect(JSON.parse((await run()).stdout).argv).toEqual([
    "deliver",
    "../ticket.md",
    "--overlay=shop",
    "--agent=codex",
    "--check=npm test",
    "--check=true",
  ]);
  expect(await world.json("ticket list")).toEqual([]);
});

test("an overlay's own command is found by its summary", async () => {
  const world = await createWorld();
  const commands = { seed: { summary: "Fill the shop", run: "echo seeded" } };
  await world.useOverlay({ name: "shop", repos: [world.repo.config], commands });
  const { choose, pick, press, run } = await openBrowser(world);
  expect(await choose("fill the shop")).toContain("t3 overlay run seed --overlay=shop  ");
  await pick("NAME", /● seed Fill the shop/);
  await press(keys.enter, FORM);
  expect(await run()).toMatchObject({ code: 0, stdout: "seeded\n" });
});

test("Esc goes back one step, and Ctrl-C leaves at once with the usual screen restored", async () => {
  const world = await createWorld();
  const { choose, press, type, done } = await openBrowser(world, "ui --json");
  await choose("config get", /KEY: /);
  await press(keys.escape, LIST);
  await choose("deliver", /◆ +TICKET/);
  type(keys.ctrlC);
  expect(await done).toMatchObject({ code: 0, stdout: '{"argv":null}\n' });
  expect((await done).stderr.endsWith("\u001b[?1049l")).toBe(true);

  const other = await openBrowser(world);
  other.type(keys.escape);
  expect(await other.done).toMatchObject({ code: 0, stdout: "" });
});
