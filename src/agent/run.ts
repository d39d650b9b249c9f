import type { Model, ModelSetback } from "../core/ports/model.js";
import type { Verdict } from "../core/permissions.js";
import type { CallDescription, PendingCall, ToolCall } from "../core/ports/tools.js";
import type { Budget, OverBudget } from "./budget.js";
import type { Conversation } from "./conversation.js";
import type { Entry, Journal, Journals } from "./journal.js";
import type { Tool } from "./tools/tool.js";
import type { Workspace } from "./workspace.js";

export interface AgentOptions {
  /** Absent to continue what the journal holds. On a journal that has a task already, this one follows it. */
  task?: string | undefined;
  /** Sent along with the task. */
  memories?: readonly string[] | undefined;
  model: Model;
  workspace: Workspace;
  tools: readonly Tool[];
  journal: Journal;
  budget: Budget;
  /**
   * The only permission check. It is asked one call at a time, just before the call runs, and is asked again about a
   * call that was left waiting. It may take its time, to ask a person.
   */
  decide(call: ToolCall, description: CallDescription): Promise<Verdict> | Verdict;
  /** JSON Schema of a result that the model must hand in. */
  resultSchema?: Record<string, unknown> | undefined;
  /** Offers the `subagent` tool, to this many levels. */
  subagents?: { depth: number; journals: Journals } | undefined;
  signal: AbortSignal;
  /** `journal` tells a subagent's events from its parent's. */
  onEvent?(event: AgentEvent, journal: string): void;
}

/** Every entry is an event too, once it has been stored. After a `retry`, that reply's text starts again. */
export type AgentEvent = Entry | { kind: "text"; delta: string } | { kind: "retry"; reason: string; waitMs: number };

/** After any outcome, the same journal can be run again. */
export type AgentOutcome =
  /** `result` is undefined unless one was asked for and handed in. */
  | { kind: "finished"; text: string; result: unknown }
  | ({ kind: "waiting"; reason: string } & PendingCall)
  | OverBudget
  | ModelSetback;

/** What the parts of the loop share. */
export interface Run extends AgentOptions {
  conversation: Conversation;
  /** Stores an entry and then applies it. */
  record(entry: Entry): Promise<void>;
  /** Runs a subagent on a journal of its own. */
  delegate(task: string, journal: Journal): Promise<AgentOutcome>;
}
