import { effectiveTokens } from "../../core/budget.js";
import type { RunEvent, Runner, RunOutcome, RunRequest, Usage } from "../../core/ports/runner.js";
import { clip } from "../../core/text.js";
import type { Job } from "../job.js";

export interface Watch {
  /** The effective tokens that the run may use. */
  tokens: number;
  /** What the ticket had cost before it. */
  spentBefore: number;
  onEvent(this: void, event: RunEvent): void;
}

const tokensOf = ({ model, inputTokens, cacheReadTokens, outputTokens }: Usage) =>
  effectiveTokens({
    model,
    input_tokens: inputTokens,
    cache_read_tokens: cacheReadTokens,
    output_tokens: outputTokens,
  });

/** Shows a run's progress, and ends it if it falls silent or uses more than its share of a subscription. */
export async function runUnderWatch(
  { context, settings }: Pick<Job, "context" | "settings">,
  runner: Runner,
  request: Omit<RunRequest, "signal" | "onEvent">,
  { tokens, spentBefore, onEvent }: Watch,
): Promise<RunOutcome> {
  const cutOff = new AbortController();
  let ending: RunOutcome | undefined;
  function end(outcome: RunOutcome) {
    ending ??= outcome;
    cutOff.abort();
  }
  const message = `The agent showed no sign of life for ${settings.agent_stall_seconds} seconds, and was stopped.`;
  const problem = { code: "agent_stalled", message, next: "Run the command again, or raise agent_stall_seconds." };
  const stall = setTimeout(() => end({ kind: "failed", problem }), settings.agent_stall_seconds * 1000);

  let activity: string = request.phase;
  let cost = spentBefore;
  context.audience.activity(activity, cost);
  function watch(event: RunEvent) {
    stall.refresh();
    onEvent(event);
    if (event.kind === "usage") cost = spentBefore + event.usage.costUsd;
    else if (event.kind !== "conversation") activity = `${request.phase}: ${clip(event.text, 200)}`;
    context.audience.activity(activity, cost);
    if (event.kind === "usage" && tokensOf(event.usage) > tokens) end({ kind: "over_budget" });
  }

  try {
    return await runner.run({ ...request, onEvent: watch, signal: AbortSignal.any([context.signal, cutOff.signal]) });
  } catch (error) {
    if (ending && !context.signal.aborted) return ending;
    throw error;
  } finally {
    clearTimeout(stall);
  }
}
