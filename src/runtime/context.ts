import type { Readable, Writable } from "node:stream";
import type { Actor, PermissionMode } from "../core/permissions.js";
import type { Adapters } from "../core/ports/adapters.js";
import type { AgentEvent } from "../core/ports/agent.js";
import type { Environment } from "../core/ports/processes.js";
import type { Result, Waiting } from "../core/problems.js";
import type { LedgerEvent } from "../store/schema.js";
import type { Store } from "../store/store.js";

/** Whoever is watching a command run. */
export interface Audience {
  event(event: LedgerEvent): void;
  /** Something worth knowing that is not part of any ticket's history. */
  note(message: string): void;
  /** What is happening right now, and what the ticket has cost so far. Each replaces the one before. */
  activity(message: string, costUsd?: number): void;
  /** A line from a program or a log that the caller asked to watch. */
  output(line: string): void;
  /** True if a program may now take over this process's own input and output. */
  yieldTerminal(): boolean;
  /** Asks a person yes or no in the middle of a command. Undefined if nobody answers. */
  confirm?(this: void, question: string, detail: string): Promise<boolean | undefined>;
  /** Takes all that the built-in agent says and does, in place of notes and activity about it. */
  follow?(this: void, event: AgentEvent, costUsd: number): void;
}

/** Nobody is watching. */
export const noAudience: Audience = { event() {}, note() {}, activity() {}, output() {}, yieldTerminal: () => false };

export interface Streams {
  stdin: Readable & { isTTY?: boolean; setRawMode?(isRaw: boolean): void };
  stdout: Writable & { isTTY?: boolean; columns?: number };
  stderr: Streams["stdout"];
}

/** Who is running a command, and from where. */
export interface Caller {
  actor: Actor;
  cwd: string;
  env: Environment;
  /** The overlay that the caller named. Only a `flag` scopes a write to it. */
  overlay?: { name: string; by: "flag" | "prefix" } | undefined;
  /** The folder that holds `bin/` and `plugin/`. */
  packageRoot: string;
  /** The fraction of a forge's quota to leave unspent. Only background work leaves any. */
  quotaReserve?: number | undefined;
  /** A hook would rather go without a store that is unreachable than wait for it. */
  hurried?: boolean;
  signal: AbortSignal;
  audience: Audience;
  /** Those of the command line, for a surface that talks to a person there. */
  streams?: (() => Streams) | undefined;
  now(this: void): number;
}

/** A word that may come next in a command line. */
export interface Suggestion {
  word: string;
  about: string;
}

/** How each line of a terminal session ended. */
export interface Transcript {
  lines: { line: string; exit: number }[];
  waiting: Waiting | null;
}

export interface McpHttp {
  host: string;
  port: number;
  token: string;
  /** The web origins that may call it. */
  origins: string[];
  onListening(url: string): void;
}

export interface McpOptions {
  /** Serves the workspace tools in place of the commands. */
  workspace:
    | (Record<"root" | "config" | "profile", string | undefined> & { permission_mode: PermissionMode | undefined })
    | undefined;
  http: McpHttp | undefined;
}

export interface DashboardOptions {
  host: string;
  port: number;
  user: string;
  password: string;
}

export interface Dashboard {
  url: string;
  closed: Promise<void>;
}

export interface Context extends Caller {
  /** `T3_HOME`. */
  home: string;
  userHome: string;
  machine: string;
  store: Store;
  adapters: Adapters;
  /** The other ways in, for the commands that open them. Each resolves when it has closed. */
  surfaces: {
    /** This one resolves once it is listening. */
    web(context: Context, options: DashboardOptions): Promise<Dashboard>;
    tui(context: Context, flags: object): Promise<Result<Transcript>>;
    ui(context: Context): Promise<string[] | undefined>;
    complete(context: Context, line: string): Promise<Suggestion[]>;
    mcp(context: Context, options: McpOptions): Promise<void>;
  };
  /** A separate context, whose store its user must close. */
  open(changes: Partial<Caller>): Context;
}

/** Adds a line to a ticket's timeline. */
export const remark = ({ store }: Context, ticket: number, message: string): Promise<void> =>
  store.write((tx) => tx.log({ kind: "remark", ticket, message }));
