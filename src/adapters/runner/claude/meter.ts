import * as z from "zod";
import { priceOf } from "../../../core/models/prices.js";
import type { Usage } from "../../../core/ports/runner.js";
import { addUsage, noUsage } from "../../../core/usage.js";

const amount = z.number().nonnegative();

/** As the Messages API reports them. A later report of the same reply replaces only the counts that it has. */
export const tokenCounts = z.object({
  input_tokens: amount.nullish(),
  cache_creation_input_tokens: amount.nullish(),
  cache_read_input_tokens: amount.nullish(),
  output_tokens: amount.nullish(),
});

/** As Claude Code reports them, by model. They include calls that it does not stream, such as compaction. */
export const modelTotals = z.record(
  z.string(),
  z.object({
    costUSD: amount,
    inputTokens: amount,
    cacheCreationInputTokens: amount,
    cacheReadInputTokens: amount,
    outputTokens: amount,
  }),
);

type TokenCounts = z.infer<typeof tokenCounts>;

/** Claude Code names a cost only when it finishes. This stands in until then, so that a killed run counts too. */
function estimateReply(model: string, counts: TokenCounts): Usage {
  const input = counts.input_tokens ?? 0;
  const written = counts.cache_creation_input_tokens ?? 0;
  const read = counts.cache_read_input_tokens ?? 0;
  const output = counts.output_tokens ?? 0;
  const costUsd = priceOf(model, { input, output, cacheRead: read, cacheWrite: written });
  return { costUsd, inputTokens: input + written, cacheReadTokens: read, outputTokens: output, model };
}

/** Adds up what one run uses. */
export function createMeter() {
  const replies: { model: string; counts: TokenCounts }[] = [];
  const estimate = () => replies.map(({ model, counts }) => estimateReply(model, counts)).reduce(addUsage, noUsage);

  return {
    estimate,

    startReply: (model: string, counts: TokenCounts): void => void replies.push({ model, counts }),

    updateReply(counts: TokenCounts): void {
      const known = Object.entries(counts).filter(([, value]) => typeof value === "number");
      Object.assign(replies.at(-1)?.counts ?? {}, Object.fromEntries(known));
    },

    /**
     * Claude Code's own figures for this run. The rise in the conversation's total is the second best, because the
     * total may leave out an earlier run that was killed.
     */
    settle(totals: z.infer<typeof modelTotals> | undefined, riseUsd: number): Usage {
      const estimated = estimate();
      if (!totals) return { ...estimated, costUsd: riseUsd > 0 ? riseUsd : estimated.costUsd };
      return Object.values(totals)
        .map((total) => ({
          costUsd: total.costUSD,
          inputTokens: total.inputTokens + total.cacheCreationInputTokens,
          cacheReadTokens: total.cacheReadInputTokens,
          outputTokens: total.outputTokens,
          model: estimated.model,
        }))
        .reduce(addUsage, noUsage);
    },
  };
}
