import type { Entry, Journal, Journals } from "../core/journal.js";
import type { AgentEvent, AgentOutcome, Gatekeeper } from "../core/ports/agent.js";
import type { Model } from "../core/ports/model.js";
import type { Budget } from "./budget.js";
import type { Conversation } from "./conversation.js";
import type { Tool } from "./tools/tool.js";
import type { Workspace } from "./workspace.js";

export interface AgentOptions extends Pick<Gatekeeper, "decide"> {
  /** Absent to continue what the journal holds. On a journal that has a task already, this one follows it. */
  task?: string | undefined;
  /** The system prompt, in place of one made from the workspace's own files. */
  instructions?: string | undefined;
  model: Model;
  workspace: Workspace;
  tools: readonly Tool[];
  journal: Journal;
  budget: Budget;
  /** JSON Schema of a result that the model must hand in. */
  resultSchema?: Record<string, unknown> | undefined;
  /** Offers the `subagent` tool, to this many levels. */
  subagents?: { depth: number; journals: Journals } | undefined;
  signal: AbortSignal;
  /** `journal` tells a subagent's events from its parent's. */
  onEvent?(event: AgentEvent, journal: string): void;
}

/** What the parts of the loop share. */
export interface Run extends AgentOptions {
  conversation: Conversation;
  /** Stores an entry and then applies it. */
  record(entry: Entry): Promise<void>;
  /** Runs a subagent on a journal of its own. */
  delegate(task: string, journal: Journal): Promise<AgentOutcome>;
}
