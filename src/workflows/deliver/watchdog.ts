import type { RunEvent, Runner, RunOutcome, RunRequest } from "../../core/ports/runner.js";
import { clip } from "../../core/text.js";
import type { Job } from "../job.js";
import type { SharedTokens } from "./allowance.js";

const TOKEN_CHECK_MS = 1000;

export interface Watch {
  tokens: SharedTokens | undefined;
  /** What the ticket had cost before it. */
  spentBefore: number;
  onEvent(this: void, event: RunEvent): void;
}

/** Shows a run's progress, and ends it if it falls silent or t3's share of a subscription runs out. */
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
  async function checkTokens() {
    if (await tokens?.areSpent(context.store, context.now())) end({ kind: "over_budget" });
  }
  // A read that fails is simply made again at the next check.
  const tokenCheck = setInterval(() => void checkTokens().catch(() => {}), TOKEN_CHECK_MS);

  let activity: string = request.phase;
  let cost = spentBefore;
  context.audience.activity(activity, cost);
  function watch(event: RunEvent) {
    stall.refresh();
    onEvent(event);
    if (event.kind === "usage") cost = spentBefore + event.usage.costUsd;
    else if (event.kind !== "conversation") activity = `${request.phase}: ${clip(event.text, 200)}`;
    context.audience.activity(activity, cost);
  }

  try {
    return await runner.run({ ...request, onEvent: watch, signal: AbortSignal.any([context.signal, cutOff.signal]) });
  } catch (error) {
    if (ending && !context.signal.aborted) return ending;
    throw error;
  } finally {
    clearTimeout(stall);
    clearInterval(tokenCheck);
  }
}
