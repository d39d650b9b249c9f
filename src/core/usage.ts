import type { Payer, Usage } from "./ports/runner.js";

export const metered = (id: string, name: string): Payer => ({ id, name, lane: "metered" });
export const subscribed = (id: string, name: string): Payer => ({ id, name, lane: "subscription" });

export const noUsage: Usage = { costUsd: 0, inputTokens: 0, cacheReadTokens: 0, outputTokens: 0, model: null };

export const addUsage = (a: Usage, b: Usage): Usage => ({
  costUsd: a.costUsd + b.costUsd,
  inputTokens: a.inputTokens + b.inputTokens,
  cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
  outputTokens: a.outputTokens + b.outputTokens,
  model: b.model ?? a.model,
});

/** Errs high for prose, and is near the mark for code and for scripts other than Latin. */
export const estimateTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / 3);
