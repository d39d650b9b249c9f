import { stripVTControlCharacters } from "node:util";
import { expect, test, vi } from "vitest";
import { createWorld, fix, untilReviewed } from "../support/world.js";

const [ENTER, DOWN, CTRL_C] = ["\r", "\u001b[B", "\u0003"];

function deliverAtTerminal(world) {
  const { output, type, done } = world.start("deliver ../ticket.md", { tty: true });
  let seen = 0;
  return {
    done,
    /** Waits for new output that holds the text, and then presses the keys. */
    async on(text, ...keys) {
      const appeared = () => stripVTControlCharacters(output.stderr.slice(seen)).includes(text);
      await vi.waitUntil(appeared, { timeout: 30_000, interval: 20 });
      seen = output.stderr.length;
      for (const key of keys) type(key);
    },
  };
}

test("at a terminal one command asks its questions, takes feedback and merges on approval", async () => {
  const world = await createWorld();
  world.agent.reply({
    plan: [{ result: { question: "Round up or down?" } }, {}],
    code: [fix, { files: { "sum.txt": "RIGHT\n" } }],
    review: [{}, {}],
    retro: {},
  });
  const terminal = deliverAtTerminal(world);
  await terminal.on("Your answer", "Down", ENTER);
  await terminal.on("Decide later", DOWN, DOWN, ENTER);
  await terminal.on("What should change?", "Use capitals", ENTER);
  await terminal.on("Decide later", DOWN, ENTER);

  const { code, stdout } = await terminal.done;
  expect([code, await world.repo.onBase("sum.txt")]).toEqual([0, "RIGHT\n"]);
  expect(stdout).toContain("+RIGHT");
  expect(world.agent.calls("code")[1].prompt).toMatch(/Answer: Down[^]*Use capitals/);
});

test("a stray Enter or Ctrl-C at the prompt decides nothing", async () => {
  const world = await createWorld();
  world.agent.reply(untilReviewed);
  for (const key of [ENTER, CTRL_C]) {
    const terminal = deliverAtTerminal(world);
    await terminal.on("Decide later", key);
    expect((await terminal.done).code).toBe(4);
  }
  expect(await world.json("approvals list")).toMatchObject([{ id: 1, state: "pending" }]);
});
