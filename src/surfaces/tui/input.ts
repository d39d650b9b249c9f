import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type AsyncCompleter, createInterface, type ReadLineOptions } from "node:readline";
import { PassThrough } from "node:stream";
import { inert } from "../../core/text.js";
import type { Context, Streams } from "../../runtime/context.js";

const HISTORY_LINES = 1000;
const CTRL_C = "\u0003";
const CTRL_BACKSLASH = "\u001c";

/** Where a session's lines come from. */
export interface Input {
  /** Undefined when there are no more. */
  command(prompt: string): Promise<string | undefined>;
  /** Undefined if nobody answers. */
  confirm(prompt: string): Promise<boolean | undefined>;
  close(): void;
}

const isYes = (answer: string) => /^y(es)?$/i.test(answer.trim());

/** A script. A line that is neither yes nor no leaves a question unanswered, and is the next command. */
export function pipedInput({ signal }: Context, { stdin, stderr }: Streams): Input {
  const reader = createInterface({ input: stdin, crlfDelay: Infinity, signal });
  const lines = reader[Symbol.asyncIterator]();
  let unread: string | undefined;
  const peek = async (): Promise<string | undefined> => (unread ??= (await lines.next()).value);
  return {
    async command(prompt) {
      const line = signal.aborted ? undefined : await peek();
      unread = undefined;
      if (line?.trim()) stderr.write(`${prompt}${inert(line)}\n`);
      return line;
    },
    async confirm(prompt) {
      stderr.write(prompt);
      const answer = /^(y|yes|n|no|)$/i.exec((await peek())?.trim() ?? "none")?.[0];
      stderr.write(`${answer ?? ""}\n`);
      if (answer !== undefined) unread = undefined;
      return answer === undefined ? undefined : isYes(answer);
    },
    close: () => reader.close(),
  };
}

/**
 * A person at a terminal, which stays raw so that Ctrl-C is a key and no process gets a signal. What is typed while a
 * command runs is held for the next prompt, and so can never approve something that had yet to be shown.
 */
export function keyboardInput(
  { home, signal }: Context,
  { stdin, stderr }: Streams,
  { completer, interrupt }: { completer: AsyncCompleter; interrupt(this: void): void },
): Input {
  const historyFile = join(home, "tui-history");
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const saved = existsSync(historyFile) ? readFileSync(historyFile, "utf8").split("\n").filter(Boolean) : [];
  const history = saved.slice(-HISTORY_LINES).reverse();
  let held = "";
  let listener: PassThrough | undefined;
  let ended = false;

  function receive(keys: string) {
    if (keys.includes(CTRL_BACKSLASH)) signalSelf("SIGQUIT");
    if (listener) {
      const end = /\r\n?|\n/.exec(keys);
      const [line, target] = [end ? keys.slice(0, end.index + end[0].length) : keys, listener];
      if (end) listener = undefined;
      held += keys.slice(line.length);
      target.write(line);
    } else if (keys.includes(CTRL_C)) {
      held = "";
      interrupt();
    } else held += keys;
  }

  /** Returns when a process that was stopped is continued. */
  function signalSelf(name: "SIGTSTP" | "SIGQUIT") {
    stdin.setRawMode?.(false);
    process.kill(process.pid, name);
    stdin.setRawMode?.(true);
  }

  /** Gives the line, null for Ctrl-C, or undefined at the end. */
  const read = (options: Partial<ReadLineOptions>, typedAhead = "") =>
    new Promise<string | null | undefined>((resolve) => {
      if (ended || signal.aborted) return resolve(undefined);
      const keys = (listener = new PassThrough());
      const editor = createInterface({ input: keys, output: stderr, terminal: true, signal, ...options });
      let outcome: string | null | undefined;
      function finish(line: string | null) {
        outcome = line;
        editor.close();
      }
      editor.on("line", finish).on("SIGINT", () => finish(null));
      editor.on("SIGTSTP", () => {
        signalSelf("SIGTSTP");
        editor.prompt(true);
      });
      editor.on("close", () => {
        listener = undefined;
        if (typeof outcome !== "string") stderr.write(outcome === null ? "^C\n" : "\n");
        resolve(outcome);
      });
      editor.prompt();
      receive(typedAhead);
    });

  function end() {
    ended = true;
    listener?.end();
  }
  stdin.setRawMode?.(true);
  stdin.setEncoding("utf8").on("data", receive).on("end", end).resume();
  // A terminal that has been closed fails reads, and fails being restored.
  stdin.on("error", end);

  return {
    async command(prompt) {
      const [typedAhead, last] = [held, history[0]];
      held = "";
      // The editor adds each line to `history` itself.
      const line = await read({ prompt, completer, history, historySize: HISTORY_LINES }, typedAhead);
      if (line?.trim() && line !== last) appendFileSync(historyFile, `${line}\n`, { mode: 0o600 });
      return line === null ? "" : line;
    },
    async confirm(prompt) {
      const answer = await read({ prompt, historySize: 0 });
      if (answer === null) held = "";
      return typeof answer === "string" ? isYes(answer) : undefined;
    },
    close() {
      stdin.off("data", receive).off("end", end).pause();
      stdin.setRawMode?.(false);
    },
  };
}
