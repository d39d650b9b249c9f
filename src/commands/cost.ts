import * as z from "zod";
import { lanes } from "../core/budget.js";
import { done } from "../core/problems.js";
import { dollars } from "../core/text.js";
import { isoTime } from "../core/time.js";
import { defineCommand } from "../runtime/command.js";
import { type CostLine, reportCost } from "../workflows/worker/reports.js";
import { namedOverlay, paragraphs } from "./shapes.js";
import { parseSince, sinceInput } from "./since.js";

const SHOWN = 10;

const line = z.object({
  name: z.string(),
  lane: z.enum(lanes),
  runs: z.int(),
  cost_usd: z.number(),
  effective_tokens: z.int(),
});

export const command = defineCommand({
  details:
    "A subscription's dollars are what the same work would have cost metered. Effective tokens are the model's weight (1, 0.2 or 0.05 by its size) times input, plus a tenth of cache reads, plus four times output.",
  needs: "read",
  input: z.object({
    since: sinceInput,
    top: z.int().positive().optional().describe("Only this many of the dearest tickets"),
  }),
  output: z.object({
    since: z.string(),
    totals: z.array(line),
    by_ticket: z.array(line),
    by_phase: z.array(line),
    by_model: z.array(line),
    by_day: z.array(line).describe("For the last year at most"),
  }),

  async run(input, context) {
    const report = await reportCost(
      context,
      await namedOverlay(context),
      parseSince(input.since, context.now()),
      input.top,
    );
    return done({ ...report, since: isoTime(report.since) });
  },

  render({ since, totals, by_ticket, by_phase, by_model }, { table, time, strong }) {
    const section = (heading: string, rows: CostLine[]) =>
      table(
        [
          ...rows
            .slice(0, SHOWN)
            .map((row) => [
              row.name,
              row.lane,
              String(row.runs),
              dollars(row.cost_usd),
              row.effective_tokens.toLocaleString("en"),
            ]),
          ...(rows.length > SHOWN ? [[`and ${rows.length - SHOWN} more`]] : []),
        ],
        [heading, "lane", "runs", "cost", "effective tokens"],
      );
    if (totals.length === 0) return `No runs since ${time(since)}.`;
    return paragraphs(
      strong(`Since ${time(since)}`),
      section("all", totals),
      section("ticket", by_ticket),
      section("phase", by_phase),
      section("model", by_model),
    );
  },
});
