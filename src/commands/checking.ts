import * as z from "zod";
import { done } from "../core/problems.js";
import { clip, count, dollars, oneLine } from "../core/text.js";
import { isoTime } from "../core/time.js";
import { defineCommand } from "../runtime/command.js";
import { reportMissed } from "../workflows/worker/reports.js";
import { lines, namedOverlay, paragraphs } from "./shapes.js";
import { parseSince, sinceInput } from "./since.js";

const SHOWN = 10;

const moved = z.array(z.object({ ticket: z.string(), title: z.string(), state: z.string() }));

export const command = defineCommand({
  details: "It reports from the last time that you ran it, or from a day ago.",
  needs: "read",
  input: z.object({ since: sinceInput }),
  output: z.object({
    since: z.string(),
    merged: moved,
    moved,
    needs_you: z.array(z.object({ what: z.string(), next: z.string() })),
    cost_usd: z.number(),
  }),

  async run(input, context) {
    const report = await reportMissed(context, await namedOverlay(context), parseSince(input.since, context.now()));
    return done({ ...report, since: isoTime(report.since) });
  },

  render({ since, merged, moved, needs_you, cost_usd }, { strong, faint, state, table, time }) {
    const section = (title: string, rows: string[][]) =>
      rows.length > 0 &&
      lines(strong(title), table(rows.slice(0, SHOWN)), rows.length > SHOWN && `and ${rows.length - SHOWN} more`);
    return paragraphs(
      `Since ${time(since)}: ${count(merged.length, "ticket")} merged, and agents cost ${dollars(cost_usd)}.`,
      section(
        "Needs you",
        needs_you.map(({ what, next }) => [clip(oneLine(what), 100), faint(next)]),
      ),
      section(
        "Merged",
        merged.map(({ ticket, title }) => [ticket, title]),
      ),
      section(
        "Moved",
        moved.map((row) => [row.ticket, state(row.state), row.title]),
      ),
    );
  },
});
