import * as z from "zod";
import { isoTime } from "../../core/time.js";
import type { Layout } from "../../runtime/command.js";
import type { Context } from "../../runtime/context.js";
import type { Run } from "../../store/runs.js";
import { lastHeartbeat, recordOf } from "../../workflows/agent/records.js";
import { lines, paragraphs } from "../shapes.js";
import { describePending, pendingShape, renderPending } from "./outcome.js";
import { describeRun, renderRun, runShape } from "./shape.js";

export const runStandingShape = runShape.extend({
  ...pendingShape.shape,
  summary: z.string().nullable().describe("Its answer, or why it failed"),
  last_heartbeat: z.object({ tick: z.int(), at: z.string() }).nullable(),
});

type Standing = z.output<typeof runStandingShape>;

export async function readRunStanding(context: Context, run: Run): Promise<Standing> {
  const beat = await lastHeartbeat(context.store, run.id);
  return {
    ...describeRun(await recordOf(context, run)),
    ...(await describePending(context, run)),
    summary: run.summary,
    last_heartbeat: beat ? { tick: Number(beat.data.tick), at: isoTime(beat.at) } : null,
  };
}

/** `detail` takes the place of the summary. */
export function renderRunStanding(run: Standing, layout: Layout, detail = run.summary): string {
  const beat = run.last_heartbeat;
  return paragraphs(
    lines(renderRun(run, layout), beat && `Heartbeat ${beat.tick} was at ${beat.at}.`),
    detail,
    renderPending(run, layout),
  );
}
