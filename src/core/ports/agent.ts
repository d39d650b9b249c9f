import type { Edit, Entry, Journal, Journals } from "../journal.js";
import type { Verdict } from "../permissions.js";
import type { Waiting } from "../problems.js";
import type { Model, ModelSetback } from "./model.js";
import type { Environment, Exit, Launch } from "./processes.js";
import type { CallDescription, Effect, PendingCall, ToolCall, ToolResult, ToolSpec } from "./tools.js";

export interface Bounds {
  root: string;
  /** Absolute paths that no file tool reads or writes, even under the root. */
  hiddenPaths: readonly string[];
  /** Absolute paths that no file tool writes. */
  readOnlyPaths: readonly string[];
}

export interface WorkspaceOptions extends Bounds {
  /** The environment of commands, already allow-listed. */
  env: Environment;
  /** Runs a command, confined as the caller sees fit. One that only inspects needs to write nowhere. */
  execute(launch: Launch, effect: "inspect" | "shell"): Promise<Exit>;
}

export interface Limits {
  iterations: number;
  toolCalls: number;
  /** Input and output. Tokens read from a cache are left out, since every request reads them again. */
  tokens: number;
  costUsd: number;
}

export interface OverBudget {
  kind: "over_budget";
  limit: keyof Limits;
  message: string;
}

/** Every entry is an event too, once it has been stored. After a `retry`, that reply's text starts again. */
export type AgentEvent = Entry | { kind: "text"; delta: string } | { kind: "retry"; reason: string; waitMs: number };

export type Asking = { kind: "waiting"; reason: string } & PendingCall;

/** After any outcome, the same journal can be run again. */
export type AgentOutcome =
  /** `result` is undefined unless one was asked for and handed in. */
  { kind: "finished"; text: string; result: unknown } | Asking | OverBudget | ModelSetback;

/** Stands between the model and the tools. */
export interface Gatekeeper {
  /**
   * The only permission check. It is asked one call at a time, just before the call runs, and is asked again about a
   * call that was left waiting. It may take its time, to ask a person.
   */
  decide(this: void, call: ToolCall, description: CallDescription): Promise<Verdict> | Verdict;
  /** Puts on record that a call needs a person. Continuing the conversation comes back to the same call. */
  refer(this: void, asking: Asking): Promise<Waiting>;
}

/** What t3 lends the built-in agent for one run of a ticket. */
export interface Equipment extends Gatekeeper, Pick<WorkspaceOptions, "execute"> {
  journals: Journals;
  limits: Omit<Limits, "costUsd">;
}

export interface Assignment extends Pick<Gatekeeper, "decide"> {
  model: Model;
  workspace: WorkspaceOptions;
  /** It holds the task already. */
  journal: Journal;
  journals: Journals;
  /** For the whole conversation, with its subagents and all that it did before. */
  limits: Limits;
  subagentDepth: number;
  signal: AbortSignal;
  onEvent(this: void, event: AgentEvent): void;
}

export interface Undone {
  path: string;
  /** `kept` is a file that something else has changed too, and that is left as it is. */
  outcome: "restored" | "removed" | "unchanged" | "kept";
}

/** The built-in agent, outside any ticket. */
export interface Agent {
  tools: readonly (ToolSpec & { effect: Effect })[];
  /** Runs from wherever the journal ends. Rejects when aborted. */
  run(assignment: Assignment): Promise<AgentOutcome>;
  /** Makes one call with no model, as a run would. `number` is its place in the journal. */
  call(
    call: ToolCall,
    number: number,
    setting: Pick<Assignment, "workspace" | "journal" | "decide" | "signal">,
  ): Promise<ToolResult | Asking>;
  /** Takes back the file tools' edits, given in the order that they were made. */
  undo(bounds: Bounds, edits: readonly Edit[]): Undone[];
}
