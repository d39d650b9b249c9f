import type { SessionFlags } from "../../commands/tui.js";
import type { PermissionMode } from "../../core/permissions.js";
import { Failure, type Result, type Waiting } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { invoke } from "../../runtime/invoke.js";
import { loadCommand } from "../cli/run.js";

/** What a run would start with, once the flags, the config file and the settings have all had their say. */
export interface Terms {
  provider: string;
  model: string | null;
  root: string;
  permission_mode: PermissionMode;
}

export interface Session {
  flags: SessionFlags;
  terms: Terms;
  progress: boolean;
  /** What the latest run waits for. */
  waiting: Waiting | null;
}

/** Runs a command with those of the session's flags that it has. */
export async function invokeWith(context: Context, name: string, given: object): Promise<Result<unknown>> {
  const command = await loadCommand(name);
  const input = Object.entries(given).filter(([key]) => key in command.input.shape);
  return invoke(name, command, Object.fromEntries(input), context);
}

/** Throws what a run with these flags would fail with. A provider's model may still be named later. */
export async function termsOf(context: Context, flags: SessionFlags): Promise<Terms> {
  const result = await invokeWith(context, "agent preflight", { ...flags, task: "Check", route_model: false });
  // Whatever it makes of the task, preflight's value has the terms.
  if (result.value || !("problems" in result)) return result.value as Terms;
  if (result.problems[0]?.code !== "model_needed") throw new Failure(result.status, result.problems);
  return { ...(await termsOf(context, { ...flags, model: "none" })), model: null };
}
