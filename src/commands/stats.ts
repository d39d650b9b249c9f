import * as z from "zod";
import { measureNames, measures } from "../core/measures.js";
import { done } from "../core/problems.js";
import { clip, oneLine } from "../core/text.js";
import { isoTime } from "../core/time.js";
import { defineCommand } from "../runtime/command.js";
import { reportStats, type StatsLine } from "../workflows/learning/stats.js";
import { namedOverlay, paragraphs } from "./shapes.js";
import { parseSince, sinceInput } from "./since.js";

const figure = z.number().nullable();

const line = z.object({
  name: z.string(),
  merged: z.int(),
  cancelled: z.int(),
  lead_time_seconds: figure.describe("The median, from a ticket's first run to its merge"),
  first_pass_rate: figure.describe("The share that merged after one coding round"),
  rework_rounds: figure.describe("The mean number of coding rounds after the first"),
  cost_usd: figure.describe("The mean cost of all of a merged ticket's runs"),
});

const cellsOf = (row: StatsLine) => [
  clip(oneLine(row.name), 40),
  String(row.merged),
  String(row.cancelled),
  ...measureNames.map((name) => (row[name] === null ? "-" : measures[name].show(row[name]))),
];

export const command = defineCommand({
  details:
    "It covers the last 30 days unless you give --since. A ticket counts for the runner and the model of its first coding run. Lead time is a median, and the others are means over merged tickets.",
  needs: "read",
  input: z.object({ since: sinceInput }),
  output: z.object({ since: z.string(), all: line, by_runner: z.array(line), by_model: z.array(line) }),

  async run(input, context) {
    const since = parseSince(input.since ?? "30d", context.now()) ?? 0;
    return done({ since: isoTime(since), ...(await reportStats(context.store, await namedOverlay(context), since)) });
  },

  render({ since, all, by_runner, by_model }, { table, time, strong }) {
    if (by_runner.length === 0) return `No ticket that an agent coded has merged since ${time(since)}.`;
    const headings = ["merged", "cancelled", ...measureNames.map((name) => measures[name].label)];
    return paragraphs(
      strong(`Since ${time(since)}`),
      table([...by_runner, ...(by_runner.length > 1 ? [all] : [])].map(cellsOf), ["runner", ...headings]),
      table(by_model.map(cellsOf), ["model", ...headings]),
    );
  },
});
