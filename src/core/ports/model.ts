import type { ModelOverrides } from "../models/schema.js";
import type { Problem } from "../problems.js";
import type { Payer, Usage } from "./runner.js";
import type { ToolCall, ToolResult, ToolSpec } from "./tools.js";

export interface Reply {
  text: string;
  calls: ToolCall[];
  /** It stopped at the limit on a reply's length. */
  truncated?: boolean;
  /** The reply as its model wants it sent back, with any signed reasoning. Plain JSON that only the adapter reads. */
  native?: { model: string; parts: unknown[] };
}

export type Message =
  { role: "user"; text: string } | ({ role: "assistant" } & Reply) | ({ role: "tool"; call: ToolCall } & ToolResult);

export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** Where the request stands: its conversation, the latest task in it and the number of replies to that task. */
  position: { conversation: string; task: string; turn: number };
  signal: AbortSignal;
  onText?(delta: string): void;
  /** The text streamed so far is void. */
  onRetry?(reason: string, waitMs: number): void;
  /** Is given what an aborted request had cost by then, before that rejects. */
  onAbort?(usage: Usage): Promise<void>;
}

export type ModelSetback =
  /** A rate or usage limit that outlasts a short wait. `resetsAt` is in epoch milliseconds. */
  { kind: "limited"; resetsAt: number | undefined; message: string } | { kind: "failed"; problem: Problem };

/** `usage` covers every attempt. What a provider did not report, as when a stream is cut, is estimated. */
export type ModelOutcome = ({ kind: "reply"; reply: Reply } | { kind: "too_long" } | ModelSetback) & { usage: Usage };

export interface ModelChoice {
  provider: string;
  /** The provider's default if absent. For `replay`, the path of a JSON Lines file. */
  model?: string | undefined;
  /** For `replay`, a journal's entries in place of the file. */
  recording?: readonly unknown[] | undefined;
  overrides?: ModelOverrides | undefined;
}

export interface Model {
  /** `PROVIDER/MODEL`. */
  name: string;
  payer: Payer;
  contextTokens: number;
  /** Gives a whole reply or none, so no call is ever taken from half of one. Rejects only when aborted. */
  reply(request: ModelRequest): Promise<ModelOutcome>;
}
