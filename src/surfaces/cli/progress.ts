import { clip, dollars, inert, oneLine } from "../../core/text.js";
import type { Audience } from "../../runtime/context.js";
import type { LedgerEvent } from "../../store/schema.js";
import type { Host } from "./host.js";
import { createLayout, type Paint, painterFor } from "./layout.js";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const CLEAR_LINE = "\r\u001b[2K";

export interface Progress extends Audience {
  /** Takes the live line off the screen. */
  settle(): void;
}

/** The events that tell a delivery's story, and how each is marked. */
function markOf({ kind, data }: LedgerEvent, paint: Paint): string | undefined {
  if (kind === "ticket.added") return paint("cyan", "▸");
  if (kind === "ticket.moved")
    return ["rework", "reopen", "recheck"].includes(String(data.move)) ? paint("yellow", "↻") : paint("green", "✓");
  if (kind.startsWith("evidence.") && !data.passed) return paint("red", "✗");
  return kind === "remark" || kind === "retro" ? paint("dim", "·") : undefined;
}

/** Writes to stderr. A terminal also gets one live line, with what is running, for how long and at what cost. */
export function createProgress(host: Host, { json }: { json: boolean }): Progress {
  const paint: Paint = (style, text) => painterFor(host.stderr, host.env)(style, text);
  let live: { message: string; since: number; timer: NodeJS.Timeout } | undefined;
  let cost = 0;

  function draw() {
    if (!live) return;
    const elapsed = Date.now() - live.since;
    const head = `${FRAMES.charAt(Math.floor(elapsed / FRAME_MS) % FRAMES.length)} ${Math.floor(elapsed / 1000)}s ${dollars(cost)} `;
    const room = Math.max(10, (host.stderr.columns || 80) - head.length - 1);
    // Wrapping is off while the line is drawn, since wide characters take more room than their number.
    host.stderr.write(
      `${CLEAR_LINE}\u001b[?7l${paint("cyan", head)}${paint("dim", clip(oneLine(live.message), room))}\u001b[?7h`,
    );
  }

  function settle() {
    if (!live) return;
    clearInterval(live.timer);
    live = undefined;
    host.stderr.write(CLEAR_LINE);
  }

  const print = (mark: string, text: string) =>
    host.stderr.write(`${live ? CLEAR_LINE : ""}${mark} ${inert(text).replaceAll("\n", "\n  ")}\n`);

  let shownCost = 0;
  let answers: AsyncIterator<string> | undefined;
  return {
    settle,
    note: (message) => print(paint("dim", "·"), message),

    output(line) {
      settle();
      (json ? host.stderr : host.stdout).write(`${inert(line)}\n`);
    },

    yieldTerminal() {
      settle();
      return !json && host.stdout === process.stdout;
    },

    async confirm(question, detail) {
      settle();
      host.stderr.write(`\n${createLayout(paint).diff(inert(detail).trimEnd())}\n\n${inert(question)}? [y/N] `);
      const { createInterface } = await import("node:readline");
      answers ??= createInterface({ input: host.stdin, signal: host.signal })[Symbol.asyncIterator]();
      host.stdin.resume();
      const { done, value } = await answers.next();
      host.stdin.pause();
      if (done || !host.stdin.isTTY) host.stderr.write("\n");
      return done ? undefined : /^y(es)?$/i.test(value.trim());
    },

    event(event) {
      if (json && !host.stderr.isTTY) return;
      const mark = markOf(event, paint);
      if (!mark || (event.kind === "retro" && !event.message.includes("\n"))) return;
      const spent = event.kind === "ticket.moved" && cost > shownCost ? ` (${dollars((shownCost = cost))} so far)` : "";
      print(mark, clip(event.message, 2000) + spent);
      if (event.kind === "ticket.moved") settle();
    },

    activity(message, costUsd = cost) {
      cost = costUsd;
      if (!host.stderr.isTTY || host.env.TERM === "dumb") return;
      live ??= { message, since: Date.now(), timer: setInterval(draw, FRAME_MS).unref() };
      live.message = message;
    },
  };
}
