import type { Limits, OverBudget } from "../core/ports/agent.js";
import type { Usage } from "../core/ports/runner.js";
import { count, dollars } from "../core/text.js";
import { addUsage, noUsage } from "../core/usage.js";
import type { Entry } from "../core/journal.js";

/** One for a run and all its subagents. A reply's cost is known only afterwards, so one reply can pass a cap. */
export interface Budget {
  count(entry: Entry): void;
  usage(): Usage;
  /** Why another request, or another tool call, may not start. */
  refuses(next: "request" | "call"): OverBudget | undefined;
}

/** `earlier` holds what the run has done before, so that resuming it does not start the count again. */
export function createBudget(caps: Limits, earlier: readonly Entry[] = []): Budget {
  let usage = noUsage;
  let iterations = 0;
  let toolCalls = 0;

  function reached(limit: keyof Limits, used: number, show: (amount: number) => string): OverBudget | undefined {
    const cap = caps[limit];
    return used < cap ? undefined : { kind: "over_budget", limit, message: `The run reached its cap of ${show(cap)}.` };
  }

  const budget: Budget = {
    count(entry) {
      if ("usage" in entry) usage = addUsage(usage, entry.usage);
      if (entry.kind === "reply") iterations++;
      if (entry.kind === "tool_started") toolCalls++;
    },
    usage: () => usage,
    refuses: (next) =>
      next === "call"
        ? reached("toolCalls", toolCalls, (cap) => count(cap, "tool call"))
        : (reached("costUsd", usage.costUsd, dollars) ??
          reached("tokens", usage.inputTokens + usage.outputTokens, (cap) => count(cap, "token")) ??
          reached("iterations", iterations, (cap) => count(cap, "iteration"))),
  };
  for (const entry of earlier) budget.count(entry);
  return budget;
}
