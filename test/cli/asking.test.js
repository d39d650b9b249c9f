// What a command puts to the person who is at its terminal.
import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { createUser, write } from "../agent/user.js";
import { say } from "../support/providers/server.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld, fix, untilReviewed } from "../support/world.js";
import { keys, sitAt } from "../terminal/terminal.js";
import { held } from "../worker/setup.js";

const CHOICE = /● Decide later/;
const ANSWER = /◆ +Your answer/;

test("a question and an approval are put in turn, and the delivery goes on after each", async () => {
  const world = await createWorld({ env: { T3_RETRO: "false" } });
  world.agent.reply({
    plan: [{ result: { question: "Which \u001b[2Jsum?" } }, {}],
    code: [fix, { files: { "sum.txt": "better\n" } }],
    review: [{}, {}],
  });
  async function leave(seen, typed) {
    const { sees, type, done } = sitAt(world, "deliver ../ticket.md");
    await sees(seen);
    type(typed);
    return done;
  }
  for (const typed of [keys.enter, keys.escape]) {
    const { code, stderr } = await leave(ANSWER, typed);
    expect([code, stderr.includes("\u001b[2J")]).toEqual([4, false]);
  }
  expect(await world.json("questions list")).toMatchObject([{ state: "pending" }]);

  const first = sitAt(world, "deliver T1");
  await first.sees(ANSWER);
  expect(await first.press("The only one\r", CHOICE)).toMatch(/-wrong\n\+right/);
  await first.press(keys.down + keys.down + keys.enter, /What should change\?/);
  expect(await first.press("Make it better\r", CHOICE)).toMatch(/-wrong\n\+better/);
  first.type(keys.enter);
  expect((await first.done).code).toBe(4);
  const prompts = world.agent.calls().map(({ prompt }) => prompt);
  expect([prompts[1], prompts[4]]).toEqual(["The only one", "Make it better"].map((t) => expect.stringContaining(t)));
  expect(await world.repo.onBase("sum.txt")).toBe("wrong\n");

  expect((await leave(CHOICE, keys.down + keys.enter)).code).toBe(0);
  expect(await world.repo.onBase("sum.txt")).toBe("better\n");
});

test("a live line shows what runs, and a merge that is denied at the terminal does not happen", async () => {
  const world = await createWorld();
  world.agent.reply({ ...untilReviewed, plan: held });
  const { sees, type, done, output } = sitAt(world, "deliver ../ticket.md");
  await expect.poll(() => stripVTControlCharacters(output.stderr)).toMatch(/\r. \d+s \$0\.00 .*plan/i);
  writeFiles(world.home, { go: "" });
  await sees(CHOICE);
  type(keys.up + keys.enter);
  expect((await done).code).toBe(3);
  expect([(await world.json("approvals show 1")).state, await world.repo.onBase("sum.txt")]).toEqual([
    "denied",
    "wrong\n",
  ]);
});

test("--hitl-approval reads a line for each call, from a terminal or a pipe, and Ctrl-C is no answer", async () => {
  const turn = [write("a.txt", "a\n"), write("b.txt", "b\n"), say("Done.")];
  const user = await createUser([...turn, write("c.txt", "c\n"), say("Done."), write("d.txt", "d\n")]);
  const line = "agent run openrouter Write --hitl-approval";
  const person = sitAt(user, line);
  expect(await person.sees(/a\.txt\? \[y\/N\] $/)).toContain("+a\n");
  await person.press("YES\n", /b\.txt\? \[y\/N\] $/);
  person.type("\n");
  expect((await person.done).code).toBe(0);

  const script = user.start(line);
  script.type("y\n");
  expect((await script.done).code).toBe(0);

  const leaver = sitAt(user, line);
  await leaver.sees(/d\.txt\? \[y\/N\] $/);
  leaver.kill();
  expect((await leaver.done).code).not.toBe(0);
  expect(["a.txt", "b.txt", "c.txt", "d.txt"].map(user.has)).toEqual([true, false, true, false]);
});

test("colour follows the terminal and the usual variables, and columns line up either way", async () => {
  const world = await createWorld();
  await world.json("ticket add ../ticket.md");
  const listing = async (tty, env) => (await world.run("ticket list", { tty, env })).stdout;
  const plain = await listing(false, {});
  for (const [tty, env, hasColour] of [
    [true, {}, true],
    [false, { FORCE_COLOR: "1" }, true],
    [true, { FORCE_COLOR: "0" }, false],
    [true, { NO_COLOR: "1" }, false],
    [true, { TERM: "dumb" }, false],
  ]) {
    const shown = await listing(tty, env);
    expect([shown !== plain, stripVTControlCharacters(shown)], JSON.stringify(env)).toEqual([hasColour, plain]);
  }
});

test("a bare t3 lists the commands, the prefix teatree is the current overlay, and a last flag needs its value", async () => {
  const world = await createWorld();
  const { stdout } = await world.run("--version");
  expect(JSON.parse((await world.start("--version --json").done).stdout)).toEqual({ version: stdout.trim() });
  expect((await world.run([])).stdout).toBe((await world.run("--help")).stdout);
  expect((await world.run("ticket")).stdout).toMatch(/list +List tickets(?![^]*approvals)/);
  await world.json("ticket add ../ticket.md");
  expect(await world.json("teatree ticket list")).toMatchObject([{ ticket: "T1" }]);
  for (const line of ["ticket list --search", "ticket list --overlay"])
    expect((await world.run(line)).code, line).toBe(2);
});
