import type { Limits } from "../../core/ports/agent.js";
import type { Settings } from "../../runtime/settings.js";

export const settingOfLimit = {
  iterations: "max_run_steps",
  toolCalls: "max_run_tool_calls",
  tokens: "max_run_tokens",
  costUsd: "max_run_usd",
} as const satisfies Record<keyof Limits, keyof Settings>;

export const limitsOf = (settings: Settings): Limits => ({
  iterations: settings[settingOfLimit.iterations],
  toolCalls: settings[settingOfLimit.toolCalls],
  tokens: settings[settingOfLimit.tokens],
  costUsd: settings[settingOfLimit.costUsd],
});
