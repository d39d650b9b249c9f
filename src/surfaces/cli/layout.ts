import type { Environment } from "../../core/ports/processes.js";
import { aligned, inert } from "../../core/text.js";
import { localDay, twoDigits } from "../../core/time.js";
import type { Layout } from "../../runtime/command.js";
import type { Output } from "./host.js";

const styles = {
  bold: [1, 22],
  dim: [2, 22],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  cyan: [36, 39],
} as const;

export type Paint = (style: keyof typeof styles, text: string) => string;

export function painterFor(stream: Output, env: Environment): Paint {
  const colours = env.FORCE_COLOR ? env.FORCE_COLOR !== "0" : stream.isTTY && !env.NO_COLOR && env.TERM !== "dumb";
  return (style, text) => (colours && text ? `\u001b[${styles[style][0]}m${text}\u001b[${styles[style][1]}m` : text);
}

const good =
  /^(ok|completed|delivered|merged|retrospected|approved|answered|used|ready|running|passed|fixed|green|verified|on|current|updated)$/;
const bad = /^(failed(:.*)?|denied|closed|rejected|red|drift|stuck)$/;
const waiting = /^(waiting|warning|pending|pending_approval|parked|yellow|paused|taken_over|in_review)$/;

export const toneOf = (state: string): "green" | "red" | "yellow" | "cyan" =>
  good.test(state) ? "green" : bad.test(state) ? "red" : waiting.test(state) ? "yellow" : "cyan";

export function createLayout(paint: Paint): Layout {
  const lineStyle = (line: string) =>
    /^(diff |\+\+\+ |--- )/.test(line) ? "bold" : ({ "+": "green", "-": "red", "@": "cyan" } as const)[line.charAt(0)];
  return {
    strong: (text) => paint("bold", text),
    faint: (text) => paint("dim", text),
    state: (text) => paint(toneOf(text), text),
    diff: (text) => text.replace(/^.+$/gm, (line) => (lineStyle(line) ? paint(lineStyle(line) ?? "bold", line) : line)),

    time(iso) {
      // `Intl` would add twenty milliseconds to every command that shows a time.
      const date = new Date(iso);
      return `${localDay(date)} ${[date.getHours(), date.getMinutes()].map(twoDigits).join(":")}`;
    },

    table: (rows, headings) =>
      aligned(headings ? [headings.map((heading) => paint("dim", heading.toUpperCase())), ...rows] : rows),
  };
}

function disarmPart(_key: string, part: unknown): unknown {
  if (typeof part === "string") return inert(part);
  if (typeof part !== "object" || part === null || Array.isArray(part)) return part;
  return Object.keys(part).every((key) => key === inert(key))
    ? part
    : Object.fromEntries(Object.entries(part).map(([key, value]) => [inert(key), value]));
}

/** A copy of a command's output in which no string or key can control the terminal, whoever wrote it. */
export const disarm = (value: unknown): unknown => JSON.parse(JSON.stringify(value), disarmPart);
