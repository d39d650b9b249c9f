import { Readable } from "node:stream";
import { command as tui } from "../../commands/tui.js";
import { badUsage, exitCodes, refused, type Result, setbackOf } from "../../core/problems.js";
import { count } from "../../core/text.js";
import type { Context, Transcript } from "../../runtime/context.js";
import { runCli } from "../cli/cli.js";
import type { Host } from "../cli/host.js";
import { createLayout, painterFor } from "../cli/layout.js";
import { createProgress } from "../cli/progress.js";
import { show } from "../cli/run.js";
import { splitWords } from "../cli/words.js";
import { type Input, keyboardInput, pipedInput } from "./input.js";
import { asksNothing, describeSession, type Session, termsOf } from "./session.js";
import { asShown, takeTurn } from "./turn.js";
import type { Verb } from "./verbs.js";
import { completeLine, help, readVerb } from "./vocabulary.js";
import { createWatcher } from "./watch.js";

/** A person has seen each failure and gone on. A script's caller has only the exit code. */
function scriptResult(value: Transcript): Result<Transcript> {
  const failures = value.lines.filter(({ exit }) => exit !== exitCodes.done && exit !== exitCodes.waiting);
  if (failures.length === 0) return { status: value.waiting ? "waiting" : "done", value };
  const message = `${count(failures.length, "line")} of ${value.lines.length} failed, starting with: ${failures[0]?.line}`;
  return {
    status: "failed",
    value,
    problems: [{ code: "lines_failed", message, next: "See each one's error above." }],
  };
}

/** Reads commands and runs them, until `exit` or the end of the input. */
export async function runTui(context: Context, given: object): Promise<Result<Transcript>> {
  const flags = tui.input.parse(given);
  const { env, cwd, packageRoot } = context;
  const streams = context.streams?.();
  if (!streams) throw badUsage("no_terminal", "t3 tui needs a terminal or piped input.", "Run it from a shell.");
  const { stdout, stderr } = streams;
  const session: Session = { flags, terms: await termsOf(context, flags), progress: true, waiting: null };
  const isScript = !streams.stdin.isTTY;
  const paint = painterFor(stderr, env);
  const unconfined = new Set<Verb>();
  let running = new AbortController();
  const stop = () => running.abort();

  const input: Input = isScript
    ? pipedInput(context, streams)
    : keyboardInput(context, streams, {
        interrupt: stop,
        completer: (line, give) =>
          void completeLine(context, line, session.terms.root).then(
            (offers) => give(null, offers),
            () => give(null, [[], line]),
          ),
      });

  /** Keys belong to the session, so a command that it runs gets no input of its own. */
  function newStage() {
    const { signal } = (running = new AbortController());
    const open: Host["open"] = async (caller) =>
      context.open({ ...caller, overlay: caller.overlay ?? context.overlay });
    const host = { argv: [], env, cwd, packageRoot, signal, stdin: Readable.from([]), stdout, stderr, open };
    return { ...host, progress: createWatcher(host, input, session) };
  }

  async function obey(line: string): Promise<number> {
    const stage = newStage();
    if (/^(t3|teaagent)(\s|$)/.test(line)) {
      const { confirm, yieldTerminal } = stage.progress;
      const progress = { ...createProgress(stage, { json: false }), confirm, yieldTerminal };
      return runCli({ ...stage, progress, argv: splitWords(line).slice(1) });
    }
    try {
      const { name, verb, text } = readVerb(line);
      if (isScript && verb.confines) unconfined.add(verb);
      if (Boolean(text) !== Boolean(verb.takes))
        throw badUsage(
          "bad_usage",
          `${name} ${text ? "takes nothing" : "needs"} more.`,
          `${name} ${verb.takes}`.trim(),
        );
      if (unconfined.size > 0 && (name === "ask" || name === "resume"))
        throw refused("terms_not_set", "An earlier line failed to set the root or the mode.", "Correct that line.");
      const exit = await takeTurn(context, stage, session, (turn) => verb.act(text, turn));
      unconfined.delete(verb);
      return exit;
    } catch (error) {
      const setback = setbackOf(error);
      show(stage, undefined, asShown(setback, stage.progress));
      return exitCodes[setback.status];
    }
  }

  function prompt(): string {
    const mode = session.terms.permission_mode;
    return `${paint("bold", "t3")} ${paint(asksNothing(session) ? "red" : "cyan", mode)} › `;
  }

  const lines: Transcript["lines"] = [];
  context.signal.addEventListener("abort", stop);
  try {
    if (!isScript) {
      const keys = "ask TASK starts a run, Ctrl-C stops it, and Ctrl-D leaves. help lists the rest.";
      stderr.write(`${paint("bold", "teatree")} ${describeSession(session)}\n${paint("dim", keys)}\n\n`);
    }
    for (let line; (line = (await input.command(prompt()))?.trim()) !== undefined;) {
      if (line === "exit" || line === "quit") break;
      if (!line || line.startsWith("#")) continue;
      if (/^help(\s|$)/.test(line)) stdout.write(`${help(createLayout(painterFor(stdout, env)))}\n`);
      else lines.push({ line, exit: await obey(line) });
      if (!isScript) stderr.write("\n");
    }
  } finally {
    input.close();
  }
  if (!isScript) return { status: "done", value: { lines, waiting: null } };
  context.signal.throwIfAborted();
  return scriptResult({ lines, waiting: session.waiting });
}
