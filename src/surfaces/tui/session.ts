import type { SessionFlags } from "../../commands/tui.js";
import type { PermissionMode } from "../../core/permissions.js";
import { Failure, type Result, type Waiting } from "../../core/problems.js";
import { oneLine } from "../../core/text.js";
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

export const asksNothing = ({ terms }: Session): boolean =>
  terms.permission_mode === "allow" || terms.permission_mode === "danger-full-access";

/** To give `approve_call_id` at all is to decide, so an empty list is none. */
export function withdraw({ flags }: Session, id: unknown): void {
  const left = flags.approve_call_id?.filter((other) => other !== id);
  flags.approve_call_id = left?.length ? left : undefined;
}

export function describeSession({ terms, flags }: Session): string {
  const parts = [
    `${terms.provider}/${terms.model ?? "(no model yet)"}`,
    flags.route_model && (flags.model ? "routing, but this model wins" : "routing by task"),
    `mode ${terms.permission_mode}`,
    terms.root,
    flags.subagent && "subagents",
    flags.heartbeat && `a heartbeat every ${flags.heartbeat}s`,
    flags.database && `graph ${flags.database}`,
  ];
  return oneLine(parts.filter(Boolean).join(" · "));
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
