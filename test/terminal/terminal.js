import { stripVTControlCharacters } from "node:util";
import { expect } from "vitest";

export const keys = {
  up: "\u001b[A",
  down: "\u001b[B",
  enter: "\r",
  escape: "\u001b",
  ctrlC: "\u0003",
  ctrlD: "\u0004",
  clearLine: "\u0015",
  redraw: "\u000c",
};

/** Leaves out colours, the cursor's moves, and each live line that has been wiped. */
const asText = (written) =>
  stripVTControlCharacters(written.replace(/\r.\[2K(.\[\?7l.*?\[\?7h)?/g, "")).replaceAll("\r", "");

/** A person at a terminal, where a command runs in this process. */
export function sitAt(world, line, options) {
  const running = world.start(line, { tty: true, ...options });
  let seen = 0;

  /** Waits until what has been written since the last key matches, and gives it. */
  async function sees(pattern) {
    const fresh = () => asText(running.output.both.slice(seen));
    await expect.poll(fresh, { interval: 5 }).toMatch(pattern);
    return fresh();
  }

  function press(typed, pattern) {
    seen = running.output.both.length;
    running.type(typed);
    return sees(pattern);
  }

  return { ...running, sees, press };
}
