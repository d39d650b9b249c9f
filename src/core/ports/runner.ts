import type { Account } from "../budget.js";
import type { Problem, Waiting } from "../problems.js";
import type { Equipment } from "./agent.js";
import type { Environment } from "./processes.js";

export const phases = ["triage", "plan", "code", "review", "retro", "answer", "job"] as const;

export type Phase = (typeof phases)[number];

export interface RunRequest {
  /** Outside any ticket, a run may interpret a directive, or say what a skill would have it do. */
  phase: Phase | "directive" | "advice";
  prompt: string;
  /** JSON Schema of the result, always of type object. The harness validates the result again. */
  resultSchema: Record<string, unknown>;
  /** The worktree, or the ticket's directory when there are several. */
  cwd: string;
  /** `read` may change no file, and runs none of the project's code. `write` may change files under `cwd`. */
  access: "read" | "write";
  /** Already allow-listed. A runner adds only its own login and switches. */
  env: Environment;
  /** Absolute paths that a sandboxed run can neither read nor write, by shell or by file tool. */
  hiddenPaths: readonly string[];
  /** Absolute paths that a sandboxed run can read but not write: git's metadata. */
  readOnlyPaths: readonly string[];
  /** Hosts that a sandboxed run's commands may reach. */
  allowedHosts: readonly string[];
  /** Loopback ports that they may reach too: the ticket's services and database. */
  reaches?: readonly number[] | undefined;
  /** An earlier conversation to continue, and what it has cost so far. If it is gone, the run starts afresh. */
  resume: { conversation: string; costUsd: number } | undefined;
  budgetUsd: number;
  timeoutMs: number;
  signal: AbortSignal;
  onEvent(event: RunEvent): void;
  /** For the built-in agent, which has no sandbox, permissions or memory of its own. */
  equip(): Promise<Equipment>;
}

export type RunEvent =
  | { kind: "conversation"; id: string }
  /** What this run has used so far, without the runs that it resumes. Each replaces the one before. */
  | { kind: "usage"; usage: Usage }
  | { kind: "text" | "tool"; text: string };

export interface Usage {
  costUsd: number;
  inputTokens: number;
  cacheReadTokens: number;
  outputTokens: number;
  model: string | null;
}

export type RunOutcome =
  /** `result` is whatever the agent produced, undefined if nothing. */
  | { kind: "finished"; result: unknown }
  /** A tool call needs a person's approval. */
  | { kind: "waiting"; waiting: Waiting }
  | { kind: "over_budget" }
  /** The account's usage or rate limit. `resetsAt` is in epoch milliseconds. */
  | { kind: "limited"; resetsAt: number | undefined }
  | { kind: "failed"; problem: Problem };

/** Runners that use the same login give the same `id`, and so share its limits. */
export interface Payer extends Account {
  /** Such as "your Claude subscription". */
  name: string;
}

export interface Runner {
  /** Whether all that the agent does is confined. Only such a runner may see a stranger's text. */
  sandboxed: boolean;
  /** Says who pays. Throws a `Failure` when a run could not start. */
  probe(): Promise<Payer>;
  /** Rejects only when aborted. */
  run(request: RunRequest): Promise<RunOutcome>;
}
