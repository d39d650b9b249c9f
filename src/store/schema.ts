import type { Generated, Selectable } from "kysely";
import type { Account } from "../core/budget.js";
import type { EvidenceKind } from "../core/evidence.js";
import type { PullRequestState } from "../core/machines/pull-request.js";
import type { TaskState } from "../core/machines/task.js";
import type { TicketState } from "../core/machines/ticket.js";
import type { WorktreeState } from "../core/machines/worktree.js";
import type { DatabaseConfig } from "../core/overlay.js";
import type { Action, Actor } from "../core/permissions.js";
import type { LocalPull } from "../core/ports/local-forge.js";
import type { Phase } from "../core/ports/runner.js";
import type { Problem, Waiting } from "../core/problems.js";
import type { RunOptions } from "../core/run-options.js";
import type { Chore } from "../core/signals.js";
import type { Feedback, Footprint, PullWords, TicketOptions, TicketText } from "../core/ticket.js";
import { featureJsonColumns, type FeatureTables } from "./tables/features.js";
import type { MachineTables } from "./tables/machines.js";
import type { Json } from "./tables/maker.js";
import type { MemoryTables } from "./tables/memories.js";

// Times are epoch milliseconds. Flags are 0 or 1, which both SQLite and Postgres accept.

export const jsonColumns = [
  ...featureJsonColumns,
  "text",
  "options",
  "feedback",
  "guidance",
  "words",
  "chore",
  "errors",
  "notices",
  "heard",
  "footprint",
  "waiting",
  "data",
  "value",
  "commits",
  "tags",
];

export interface Schema extends FeatureTables, MachineTables, MemoryTables {
  schema_version: { version: number };

  tickets: {
    id: Generated<number>;
    /** The issue's address or the file's path. One source gives one ticket. */
    key: string;
    overlay: string;
    /** The repository that holds the issue. */
    repo: string;
    issue: number | null;
    source: string;
    title: string;
    /** The text as it was admitted. Later edits at the source do not change it. */
    text: Json<TicketText>;
    state: TicketState;
    hold: "paused" | "taken_over" | null;
    options: Json<TicketOptions>;
    branch: string | null;
    dir: string | null;
    plan: string | null;
    /** What the implementer must put right next. */
    feedback: Json<Feedback | null>;
    /** All that a person has told the agents since the ticket was admitted. */
    guidance: Json<string[]>;
    words: Json<PullWords>;
    /** The reviews and comments on its pull requests that the implementer has been given. */
    heard: Json<string[]>;
    /** Coding runs since a person last gave direction. */
    rounds: Generated<number>;
    created_at: number;
    moved_at: number;
    /** When a command last used its services. */
    used_at: Generated<number>;
  };

  worktrees: {
    id: Generated<number>;
    ticket_id: number;
    repo: string;
    /** Empty once it has been taken from a lost machine, until another opens it. */
    machine: string;
    path: string;
    /** Null while the worktree is not on disk. */
    git_dir: string | null;
    base: string;
    /** The newest commit of the base that the branch holds. */
    base_sha: string;
    head: string;
    /** The commit at which the setup commands last ran. */
    setup_sha: string | null;
    footprint: Json<Footprint>;
    state: WorktreeState;
  };

  /** `name` is a service's. */
  ports: { ticket_id: number; repo: string; name: string; machine: string; port: number };

  services: {
    ticket_id: number;
    repo: string;
    name: string;
    /** In the environment of every process of the service. */
    mark: string;
    /** The leader of its process group, once that has started. */
    process: string | null;
    /** The heads and ports that it was started with. */
    started_with: string;
    started_at: number;
  };

  /** The databases that t3 created, which are the only ones that it ever drops. */
  databases: { ticket_id: number; repo: string; kind: DatabaseConfig["kind"]; name: string; ready: number };

  pull_requests: {
    id: Generated<number>;
    ticket_id: number;
    repo: string;
    number: number;
    url: string;
    head: string;
    pushed_at: number;
    /** Hashes of the text that t3 last sent, and of what the forge made of it. Null if t3 did not write it. */
    text_sent: string | null;
    text_seen: string | null;
    state: PullRequestState;
  };

  evidence: {
    id: Generated<number>;
    ticket_id: number;
    repo: string;
    kind: EvidenceKind;
    sha: string;
    passed: number;
    /** The commit that was judged. It differs from `sha` when only automatic merges of the base lie between. */
    origin: string;
    run_id: number | null;
    actor: Actor;
    detail: string;
    at: number;
  };

  tasks: {
    id: Generated<number>;
    kind: string;
    /** Set for a step of a delivery. Loops and chores have none, so that cancelling a ticket's tasks leaves them be. */
    ticket_id: number | null;
    chore: Json<Chore | null>;
    /** At most one open task has a given key. */
    key: string;
    /** Where it runs or last ran. While it is pending in a shared store: whose queue it is in, or empty for anyone's. */
    machine: string;
    state: TaskState;
    /** The fencing token. Every change of state raises it, which cuts off whoever held the task before. */
    token: Generated<number>;
    owner: string | null;
    lease_until: number | null;
    lost_leases: Generated<number>;
    attempts: Generated<number>;
    waiting: Json<Waiting | null>;
    /** When a parked task is worth trying again. Null if only a person can wake it. */
    wake_at: number | null;
    error: string | null;
    error_code: string | null;
    created_at: number;
    moved_at: Generated<number>;
  };

  /** One stretch of work by one process. A conversation that is resumed has a run for each time. */
  runs: {
    id: Generated<number>;
    ticket_id: number | null;
    /** Where it belongs, as a `Scope` says. */
    overlay: string;
    repo: string;
    phase: Phase | "task" | "smoke" | "mcp" | "directive" | "eval";
    /** The start of its task, outside a ticket. */
    title: string | null;
    options: Json<RunOptions | null>;
    /** For a subagent, the conversation that it works for. */
    parent: string | null;
    /** An identity, as the process adapter gives it. */
    process: string | null;
    /** For a background run, the variable that marks all of its processes. */
    mark: string | null;
    waiting: Json<(Waiting & { call_id?: string }) | null>;
    error_code: string | null;
    runner: string;
    account: string;
    lane: Account["lane"];
    budget_usd: number;
    conversation: string | null;
    /** Null while it runs. */
    outcome: "finished" | "asked" | "waiting" | "failed" | "limited" | "over_budget" | "interrupted" | null;
    summary: string | null;
    model: string | null;
    cost_usd: Generated<number>;
    input_tokens: Generated<number>;
    cache_read_tokens: Generated<number>;
    output_tokens: Generated<number>;
    started_at: number;
    ended_at: number | null;
  };

  /** The ledger. Rows are only ever added. */
  events: {
    id: Generated<number>;
    ticket_id: number | null;
    run_id: number | null;
    kind: string;
    actor: Actor;
    message: string;
    data: Json<Record<string, unknown>>;
    at: number;
  };

  /** Kept apart from the ledger, so that pruning it resets no cap and erases no decision. An `entry` is a journal's. */
  transcripts: { id: Generated<number>; run_id: number; kind: "prompt" | "text" | "tool" | "entry"; content: string };

  approvals: {
    id: Generated<number>;
    ticket_id: number | null;
    /** What asked for it: a ticket's name, or something outside any ticket, such as a branch. */
    subject: string;
    /** Whose affair it is, where no ticket, run or commit tells. */
    overlay: string | null;
    action: Action;
    /** The exact thing shown. An approval is good for this and nothing else. */
    target: string;
    summary: string;
    detail: string;
    /** A shared store keeps each `diff`, since the commits may be on another machine than the person who decides. */
    commits: Json<{ repo: string; path: string; base: string; sha: string; diff?: string }[]>;
    state: "pending" | "approved" | "denied" | "used" | "withdrawn";
    created_at: number;
    decided_at: number | null;
  };

  questions: {
    id: Generated<number>;
    /** Null when a conversation asked it, outside any delivery. */
    ticket_id: number | null;
    /** Whose affair it is, where no ticket tells. */
    overlay: string | null;
    /** Names what was asked, so that it is asked once. */
    key: string;
    question: string;
    answer: string | null;
    state: "pending" | "answered" | "withdrawn";
    created_at: number;
  };

  /** `process` is an identity, as the process adapter gives it. */
  workers: { machine: string; process: string; started_at: number; seen_at: number };
  /** A process that is draining a ticket in the foreground. */
  attendants: { ticket_id: number; process: string };
  loops: {
    name: string;
    enabled: number;
    last_run_at: number | null;
    failures: number;
    errors: Json<Problem[]>;
    notices: Json<string[]>;
  };
  /** An account at its usage limit. */
  holds: { account: string; until: number };
  /** When a person last looked at something. */
  markers: { name: string; at: number };
  identities: { login: string; host: string };
  /** Whose turn it is to merge into a base branch. */
  lanes: { lane: string; ticket_id: number };
  responses: { key: string; response: string; at: number };
  outside_writes: {
    key: string;
    ticket_id: number | null;
    approval_id: number | null;
    state: "intended" | "failed" | "done";
    at: number;
  };
  /** `scope` is an overlay's id, or empty for a global setting. */
  settings: { scope: string; key: string; value: Json<unknown> };
  overlays: { name: string; file: string };
  local_pulls: LocalPull & { repository: string };
}

export type Ticket = Selectable<Schema["tickets"]>;
export type Worktree = Selectable<Schema["worktrees"]>;
export type PullRequest = Selectable<Schema["pull_requests"]>;
export type Evidence = Selectable<Schema["evidence"]>;
export type Task = Selectable<Schema["tasks"]>;
export type Approval = Selectable<Schema["approvals"]>;
export type Question = Selectable<Schema["questions"]>;
export type LedgerEvent = Selectable<Schema["events"]>;
