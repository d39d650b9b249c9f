import type { Reply } from "./ports/model.js";
import type { Usage } from "./ports/runner.js";
import type { ToolCall, ToolResult } from "./ports/tools.js";

/** The before-image of an edit. It holds only the bytes that changed, so a small edit of a large file stays small. */
export interface Edit {
  path: string;
  /** Hashes of the whole file. `before` is null if the edit created it. */
  before: string | null;
  after: string;
  /** The file was its first `head` bytes, then `removed` (in base64), then its last `tail` bytes. */
  head: number;
  removed: string;
  tail: number;
}

/** Plain JSON. A call is known by its `number` in the conversation, because a model may use one id twice. */
export type Entry =
  /** The system prompt, kept so that it stays the same, and stays cached, when the files behind it change. */
  | { kind: "instructions"; text: string }
  | { kind: "task"; text: string; memories: string[] }
  | { kind: "reply"; reply: Reply; usage: Usage }
  /** What a request cost that gave no reply. */
  | { kind: "wasted"; usage: Usage }
  | { kind: "reminder"; text: string }
  | { kind: "tool_started"; number: number; call: ToolCall }
  /** A call that was refused or malformed finishes without having started. */
  | ({ kind: "tool_finished"; number: number; call: Pick<ToolCall, "id" | "name"> } & ToolResult)
  /** A subagent's edits are in its parent's journal as well as its own. */
  | ({ kind: "edit" } & Edit)
  | { kind: "delegated"; number: number; journal: string }
  /** `text` stands in for all the messages before it. */
  | { kind: "compaction"; text: string; usage: Usage };

/** One conversation. It is all that a run needs in order to continue, and has one writer at a time. */
export interface Journal {
  id: string;
  /** What it held when it was opened. */
  entries: readonly Entry[];
  /** Resolves once the entry would survive a crash. Is never called again before that. */
  append(entry: Entry): Promise<void>;
}

export interface Journals {
  /** `parent` is the journal of the run that delegates the task. */
  create(task: string, parent?: string): Promise<Journal>;
  /** Undefined if it is gone. */
  open(id: string): Promise<Journal | undefined>;
}

/** A journal's entries and then those of all its subagents: what a budget counts, and what a replay needs. */
export async function withSubagents({ entries }: Journal, journals: Pick<Journals, "open">): Promise<Entry[]> {
  let all = [...entries];
  for (const entry of entries) {
    const child = entry.kind === "delegated" && (await journals.open(entry.journal));
    if (child) all = all.concat(await withSubagents(child, journals));
  }
  return all;
}

/** One line about a call, such as `read_file src/a.ts`. */
export function titleOf({ name, input }: ToolCall): string {
  const { command, pattern, path, task }: Record<string, unknown> = Object(input);
  const subject = [command, pattern, path, task].find((value) => typeof value === "string");
  return [name.replace(/^workspace_/, ""), subject].filter(Boolean).join(" ");
}
