import { MINUTE_MS } from "./time.js";

/** The network or the forge is down. Trying again costs nothing, so it goes on for as long as it takes. */
const outages = [
  "forge_unreachable",
  "notion_unreachable",
  "git_remote_failed",
  "slack_unreachable",
  "store_unavailable",
];

/** Another go may well end differently, but each may cost money. */
const mishaps = [
  "forge_error",
  "write_not_confirmed",
  // A git that a killed process started is left to finish, and holds its locks until then.
  "git_failed",
  "disk_full",
  "agent_failed",
  "agent_timed_out",
  "agent_stalled",
  "bad_agent_result",
  // The next attempt goes to the machine that has the workspace.
  "workspace_elsewhere",
  "unexpected",
];

const MAX_OUTAGE_ATTEMPTS = 100;

export const isOutage = (code: string | null): boolean => outages.includes(code ?? "") || code === "cut_short";

/** How long the worker waits before it tries a failed task again. Undefined when a person must look. */
export function retryDelay(code: string, failures: number, maxAttempts: number): number | undefined {
  const limit = outages.includes(code) ? MAX_OUTAGE_ATTEMPTS : mishaps.includes(code) ? maxAttempts : 0;
  return failures < limit ? Math.min(15 * MINUTE_MS, 5000 * 3 ** (failures - 1)) : undefined;
}
