import * as z from "zod";
import type { Layout } from "../../runtime/command.js";
import type { Context } from "../../runtime/context.js";
import type { Proposal } from "../../store/proposals.js";
import { readGuards } from "../../workflows/learning/proposals/standing.js";
import { describeAll, proposalShape, renderEach } from "../directive/shape.js";
import { paragraphs } from "../shapes.js";

export const outerShape = z.object({
  overlay: z.string(),
  guards: z.array(z.object({ name: z.string(), passed: z.boolean(), detail: z.string() })),
  experiments: z.array(proposalShape),
});

export const describeOuter = async (context: Context, overlay: string, experiments: readonly Proposal[]) => ({
  overlay,
  guards: await readGuards(context, overlay),
  experiments: await describeAll(context, experiments),
});

export function renderOuter({ overlay, guards, experiments }: z.output<typeof outerShape>, layout: Layout): string {
  const obstacles = guards.filter(({ passed }) => !passed).map(({ detail }) => `- ${detail}`);
  return paragraphs(
    renderEach(experiments, layout),
    obstacles.length > 0
      ? [`No new experiment is proposed for ${overlay}:`, ...obstacles].join("\n")
      : `The next tick proposes an experiment for ${overlay}.`,
  );
}
