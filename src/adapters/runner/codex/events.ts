import { relative } from "node:path";
import * as z from "zod";
import { jsonOrText } from "../../../core/json.js";
import type { RunEvent } from "../../../core/ports/runner.js";
import { clip, oneLine } from "../../../core/text.js";

const item = z.discriminatedUnion("type", [
  z.object({ type: z.literal("agent_message"), text: z.string() }),
  z.object({ type: z.literal("command_execution"), command: z.string() }),
  z.object({ type: z.literal("file_change"), changes: z.array(z.object({ path: z.string() })) }),
]);

/** The few events of `exec --json` that matter here. Any other line is passed over. */
const codexEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: z.string() }),
  z.object({ type: z.literal("item.started"), item }),
  z.object({ type: z.literal("item.completed"), item }),
  z.object({ type: z.literal("turn.completed") }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
]);

/** What a run has said about itself. */
export interface Ending {
  conversation?: string;
  lastMessage?: string;
  completed?: boolean;
  error?: string;
}

const tool = (text: string): RunEvent => ({ kind: "tool", text: clip(oneLine(text), 120) });

const withoutShell = (command: string) => command.replace(/^\S+ -c (['"]?)(.*)\1$/s, "$2");

/** Turns Codex's output into run events. */
export function createEventReader(cwd: string, emit: (event: RunEvent) => void) {
  const ending: Ending = {};

  function read(line: string): void {
    const event = codexEvent.safeParse(jsonOrText(line)).data;
    switch (event?.type) {
      case "thread.started":
        ending.conversation = event.thread_id;
        return emit({ kind: "conversation", id: event.thread_id });
      case "item.started":
        if (event.item.type === "command_execution") emit(tool(`Shell ${withoutShell(event.item.command)}`));
        return;
      case "item.completed":
        if (event.item.type === "file_change") {
          for (const { path } of event.item.changes) emit(tool(`Edit ${relative(cwd, path)}`));
        } else if (event.item.type === "agent_message") {
          const { text } = event.item;
          ending.lastMessage = text;
          // The result is a message too.
          if (text.trim() && typeof jsonOrText(text) === "string") emit({ kind: "text", text });
        }
        return;
      case "turn.completed":
        ending.completed = true;
        return;
      case "turn.failed":
        ending.error = event.error.message;
        return;
      case undefined:
    }
  }

  return { read, ending };
}
