import type { Message } from "../core/ports/model.js";
import { clip, tail } from "../core/text.js";
import { estimateTokens } from "../core/usage.js";
import type { Conversation } from "./conversation.js";

/** Beyond this, models get dearer and less attentive, however much they accept. */
const MOST_TOKENS = 150_000;
const CLIPPED_CHARACTERS = 1500;

export const SUMMARY_INSTRUCTIONS =
  "This is the record of a coding agent's work, which is about to be dropped from its context. Write the notes that " +
  "it needs to go on: what it learned, which files it changed, what failed and what is left. Be brief and exact.";

const keptTasks = ({ tasks }: Conversation) => [...new Set([tasks[0], tasks.at(-1)])].join("\n\n");

/** Whether there is enough work to be worth dropping. A replay's context has no limit, and it could write no notes. */
export function isCrowded(conversation: Conversation, contextTokens: number): boolean {
  const { system = "", messages, tokens } = conversation;
  const room = Math.min(contextTokens * 0.75 - estimateTokens(system), MOST_TOKENS);
  if (contextTokens === Infinity || tokens <= room || messages.length < 2) return false;
  return tokens - estimateTokens(keptTasks(conversation)) > room / 2;
}

function render(message: Message, most: number): string {
  if (message.role === "user") return message.text;
  if (message.role === "tool") return `Result of ${message.call.name}:\n${clip(message.output, most)}`;
  const calls = message.calls.map(({ name, input }) => `Called ${name} ${clip(JSON.stringify(input ?? {}), most)}`);
  return [message.text, ...calls].filter(Boolean).join("\n");
}

/**
 * Plans to replace a conversation with one message: its task, notes on the `record`, and its latest steps as they
 * were. One plain message suits every provider, whereas signed reasoning is valid only after the history that it had.
 * Undefined when there is no work to drop.
 */
export function planCompaction(conversation: Conversation, contextTokens: number) {
  const { messages, tokens } = conversation;
  if (!messages.some(({ role }) => role === "assistant")) return undefined;
  // In characters, this is about a sixth of what the conversation may hold.
  const share = Math.floor(Math.min(contextTokens * 0.75, MOST_TOKENS, tokens) / 2);
  const [opening, ...rest] = messages;
  const steps = (most: number) => rest.map((message) => render(message, most)).join("\n\n");
  return {
    record: `${clip(opening ? render(opening, share) : "", share * 2)}\n\n${tail(steps(CLIPPED_CHARACTERS), share * 3)}`,
    replacement: (notes: string) =>
      [
        keptTasks(conversation),
        `Your earlier work on this was dropped to save space. Your notes on it:\n${clip(notes, Math.max(share, CLIPPED_CHARACTERS))}`,
        `Your latest steps:\n${tail(steps(Math.floor(share / 2)), share)}`,
      ].join("\n\n"),
  };
}
