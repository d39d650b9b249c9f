import { titleOf } from "../../core/journal.js";
import { clip, inert, oneLine } from "../../core/text.js";
import type { Host } from "../cli/host.js";
import { createLayout, painterFor } from "../cli/layout.js";
import { createProgress, type Progress } from "../cli/progress.js";
import type { Input } from "./input.js";

export interface Watcher extends Progress {
  /** Whether this is the latest reply that was streamed, or the latest call that was asked about. */
  hasShown(this: void, text: unknown): boolean;
  confirm: NonNullable<Progress["confirm"]>;
  yieldTerminal(this: void): boolean;
}

/** Shows one command at work: the model's words as they arrive, each tool call, and each call that needs a person. */
export function createWatcher(host: Host, input: Input, { progress }: { progress: boolean }): Watcher {
  const usual = createProgress(host, { json: false });
  const paint = painterFor(host.stderr, host.env);
  let said = "";
  let asked = "";
  let isSpeaking = false;

  function settle() {
    usual.settle();
    if (isSpeaking) host.stdout.write(said.endsWith("\n") ? "" : "\n");
    isSpeaking = false;
  }

  function speak(delta: string) {
    usual.settle();
    said = (isSpeaking ? said : "") + delta;
    isSpeaking = true;
    host.stdout.write(inert(delta));
  }

  const note = (text: string) => usual.note(clip(oneLine(text.slice(0, 2000)), 200));

  return {
    ...usual,
    settle,
    hasShown: (text) => Boolean(text) && (text === said || text === asked),
    yieldTerminal: () => false,

    follow(event, costUsd) {
      if (!progress) return;
      if (event.kind === "text") return speak(event.delta);
      settle();
      if (event.kind === "retry") note(`Trying again: ${event.reason}`);
      if (event.kind === "tool_started") note(titleOf(event.call));
      if (event.kind === "tool_finished" && event.failed) note(event.output.replace(/^Error: /, ""));
      usual.activity(event.kind === "tool_started" ? titleOf(event.call) : "Working. Ctrl-C stops it.", costUsd);
    },

    async confirm(question, detail) {
      settle();
      asked = detail;
      host.stderr.write(`\n${createLayout(paint).diff(inert(detail).trimEnd())}\n\n`);
      return input.confirm(`${paint("yellow", `${oneLine(question)}?`)} ${paint("dim", "[y/N]")} `);
    },
  };
}
