import type { Message } from "../core/ports/model.js";
import type { ToolCall, ToolResult } from "../core/ports/tools.js";
import { estimateTokens } from "../core/usage.js";
import type { Entry } from "../core/journal.js";

export interface OpenCall {
  number: number;
  call: ToolCall;
  started?: boolean;
  /** The journal of the subagent that is working on it. */
  delegatedTo?: string;
  result?: ToolResult;
}

/** Where a run stands. It changes only by `apply`, so a run that resumes is in the state of one that never stopped. */
export interface Conversation {
  system: string | undefined;
  /** Each as it was sent, with its memories. */
  tasks: string[];
  /** The latest task, the replies to it and whether the model has been reminded how to end it. */
  task: string | undefined;
  turn: number;
  reminded: boolean;
  messages: Message[];
  /** The last reply's calls, until all of them have finished. */
  open: OpenCall[];
  calls: number;
  /** The size of `messages`, estimated. */
  tokens: number;
}

/** Providers reject text that was cut in the middle of a character. */
export const wellFormed = (text: string): string => Buffer.from(text).toString();

function say(conversation: Conversation, message: Message): void {
  conversation.messages.push(message);
  conversation.tokens += estimateTokens(message.role === "tool" ? message.output : JSON.stringify(message));
}

function withMemories({ text, memories }: Extract<Entry, { kind: "task" }>): string {
  const notes = memories.map((memory) => `- ${memory}`).join("\n");
  return notes ? `${text}\n\nNotes saved from earlier work, which may be out of date:\n${notes}` : text;
}

export function apply(conversation: Conversation, entry: Entry): void {
  const update = (number: number, changes: Partial<OpenCall>) =>
    Object.assign(conversation.open.find((open) => open.number === number) ?? {}, changes);

  switch (entry.kind) {
    case "instructions":
      conversation.system = entry.text;
      break;
    case "task":
      Object.assign(conversation, { task: entry.text, turn: 0, reminded: false });
      conversation.tasks.push(withMemories(entry));
      say(conversation, { role: "user", text: withMemories(entry) });
      break;
    case "reply":
      conversation.turn++;
      conversation.open = entry.reply.calls.map((call) => ({ number: ++conversation.calls, call }));
      if (conversation.open.length > 0) conversation.reminded = false;
      say(conversation, { role: "assistant", ...entry.reply });
      break;
    case "reminder":
      conversation.reminded = true;
      say(conversation, { role: "user", text: entry.text });
      break;
    case "tool_started":
      update(entry.number, { started: true });
      break;
    case "delegated":
      update(entry.number, { delegatedTo: entry.journal });
      break;
    case "tool_finished":
      update(entry.number, { result: { output: entry.output, failed: entry.failed } });
      // Calls may finish in any order, but the model gets their results in its own.
      if (conversation.open.some(({ result }) => !result)) break;
      for (const { call, result } of conversation.open.splice(0))
        if (result) say(conversation, { role: "tool", call, ...result });
      break;
    case "compaction":
      Object.assign(conversation, { messages: [], tokens: 0 });
      say(conversation, { role: "user", text: entry.text });
      break;
    case "edit":
    case "wasted":
  }
}

export function rebuild(entries: readonly Entry[]): Conversation {
  const conversation: Conversation = {
    system: undefined,
    tasks: [],
    task: undefined,
    turn: 0,
    reminded: false,
    messages: [],
    open: [],
    calls: 0,
    tokens: 0,
  };
  for (const entry of entries) apply(conversation, entry);
  return conversation;
}
