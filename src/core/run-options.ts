import type { PermissionMode } from "./permissions.js";

/** Whose a run or a memory is. */
export interface Scope {
  /** Empty outside any repository. */
  overlay: string;
  /** The main checkout, or else the folder. Empty for the whole overlay. */
  repo: string;
}

/** How a run outside any ticket was started. Resuming it starts from the same. */
export interface RunOptions {
  root: string;
  provider: string;
  model?: string | undefined;
  mode: PermissionMode;
  subagentDepth: number;
  heartbeatSeconds?: number | undefined;
  /** Each is good for one call, and for this run alone. */
  approveCallIds: string[];
  label?: string | undefined;
}
