import type { Problem } from "../../core/problems.js";

/** What Claude Code sends a hook, as far as t3 reads it. */
export interface HookEvent {
  hook_event_name: string;
  session_id: string;
  cwd: string;
  source?: string;
  prompt?: string;
  command_name?: string;
  tool_name?: string;
  tool_input?: Record<string, unknown>;
}

/** What a hook prints. */
export interface Reply {
  /** Shown to the user, and not to the model. */
  systemMessage?: string;
  decision?: "block";
  reason?: string;
  hookSpecificOutput?: Record<string, unknown>;
}

/** Checked by hand, because loading a schema library would cost more than all the rest of the hook. */
export function parseEvent(text: string, cwd: string): HookEvent {
  const event: HookEvent = { session_id: "unknown", cwd, ...JSON.parse(text) };
  if ([event.hook_event_name, event.session_id, event.cwd].every((field) => typeof field === "string")) return event;
  throw new Error("Its input is not a hook event.");
}

export function inputOf({ tool_name, tool_input }: HookEvent, ...keys: string[]): string {
  const text = keys.map((key) => tool_input?.[key]).find((value) => typeof value === "string");
  if (text === undefined) throw new Error(`The call of ${tool_name} has no ${keys[0]}.`);
  return text;
}

/** The t3 skill that the user or the model has just called for. */
export function skillCalled({ hook_event_name, prompt = "", command_name, tool_name, tool_input }: HookEvent) {
  if (hook_event_name === "UserPromptSubmit") return /^\s*\/(?:t3:|(?=teatree(?:\s|$)))([\w-]+)/.exec(prompt)?.[1];
  const name = tool_name === "Skill" ? tool_input?.skill : command_name;
  return typeof name === "string" ? /^\/?(?:t3:|(?=teatree$))([\w-]+)$/.exec(name)?.[1] : undefined;
}

export const deny = (reason: string): Reply => ({
  hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason },
});

export const explain = (problems: readonly Problem[]): string =>
  [...new Set(problems.map(({ message, next }) => `teatree: ${message}\nnext: ${next}`))].slice(0, 5).join("\n");
