import * as z from "zod";
import { effectiveTokens, lanes, startOfCycle } from "../core/budget.js";
import { ticketName } from "../core/machines/ticket.js";
import { done } from "../core/problems.js";
import { dollars } from "../core/text.js";
import { defineCommand } from "../runtime/command.js";
import { readSettings } from "../runtime/settings.js";
import { sumRuns } from "../store/spending.js";
import { isoTime, namedOverlay, paragraphs } from "./shapes.js";
import { parseSince, sinceInput } from "./since.js";

const SHOWN = 10;

const line = z.object({
  name: z.string(),
  lane: z.enum(lanes),
  runs: z.int(),
  cost_usd: z.number(),
  effective_tokens: z.int(),
});

type Line = z.output<typeof line>;

/** Adds up rows that share a name and a lane, dearest first. */
function addUp(rows: readonly Line[]): Line[] {
  const sums = new Map<string, Line>();
  for (const row of rows) {
    const sum = sums.get(`${row.name} ${row.lane}`) ?? { ...row, runs: 0, cost_usd: 0, effective_tokens: 0 };
    sums.set(`${row.name} ${row.lane}`, {
      ...sum,
      runs: sum.runs + row.runs,
      cost_usd: sum.cost_usd + row.cost_usd,
      effective_tokens: sum.effective_tokens + row.effective_tokens,
    });
  }
  return [...sums.values()]
    .map((sum) => ({ ...sum, effective_tokens: Math.round(sum.effective_tokens) }))
    .sort((a, b) => b.cost_usd - a.cost_usd);
}

export const command = defineCommand({
  details:
    "A subscription's dollars are what the same work would have cost metered. Effective tokens are the model's weight (1, 0.2 or 0.05 by its size) times input, plus a tenth of cache reads, plus four times output.",
  needs: "read",
  input: z.object({ since: sinceInput }),
  output: z.object({
    since: z.string(),
    totals: z.array(line),
    by_ticket: z.array(line),
    by_phase: z.array(line),
    by_model: z.array(line),
  }),

  async run(input, context) {
    const overlay = await namedOverlay(context);
    const since = input.since
      ? parseSince(input.since, context.now())
      : startOfCycle(context.now(), (await readSettings(context, overlay)).billing_cycle_day);
    const groups = await sumRuns(context.store, since, overlay);
    const by = (name: (group: (typeof groups)[number]) => string) =>
      addUp(
        groups.map((group) => ({
          name: name(group),
          lane: group.lane,
          runs: group.runs,
          cost_usd: group.cost_usd,
          effective_tokens: effectiveTokens(group),
        })),
      );
    return done({
      since: isoTime(since),
      totals: by(() => "total"),
      by_ticket: by(({ ticket_id }) => (ticket_id ? ticketName(ticket_id) : "no ticket")),
      by_phase: by(({ phase }) => phase),
      by_model: by(({ model }) => model ?? "unknown"),
    });
  },

  render({ since, totals, by_ticket, by_phase, by_model }, { table, time, strong }) {
    const section = (heading: string, rows: Line[]) =>
      table(
        [
          ...rows
            .slice(0, SHOWN)
            .map((row) => [
              row.name,
              row.lane,
              String(row.runs),
              dollars(row.cost_usd),
              String(row.effective_tokens).replace(/\B(?=(\d{3})+$)/g, ","),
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
