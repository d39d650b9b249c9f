import { Readable } from "node:stream";
import { command as tui } from "../../commands/tui.js";
import { badUsage, exitCodes, refused, type Result, setbackOf } from "../../core/problems.js";
import { count, inert, oneLine } from "../../core/text.js";
import type { Context, Transcript } from "../../runtime/context.js";
import { runCli } from "../cli/cli.js";
import { fieldsOf, valueOf } from "../cli/flags.js";
import type { Host } from "../cli/host.js";
import { createLayout, painterFor } from "../cli/layout.js";
import { loadCommand, show } from "../cli/run.js";
import { splitWords } from "../cli/words.js";
import { type Input, keyboardInput, pipedInput } from "./input.js";
import { invokeWith, type Session, termsOf } from "./session.js";
import { type Turn, type Verb, withdraw } from "./verbs.js";
import { completeLine, help, readVerb } from "./vocabulary.js";
import { createWatcher, type Watcher } from "./watch.js";

/** One line's view of the terminal. Its signal stops that line alone. */
type Stage = Host & { progress: Watcher };

function describe({ terms, flags }: Session): string {
  const model = flags.route_model && !flags.model ? "(routed)" : (terms.model ?? "(no model yet)");
  const extras = [
    flags.subagent && "subagents",
    flags.heartbeat && `a heartbeat every ${flags.heartbeat}s`,
    flags.database && `graph ${flags.database}`,
  ];
  const parts = [`${terms.provider}/${model}`, `mode ${terms.permission_mode}`, terms.root, ...extras];
  return oneLine(parts.filter(Boolean).join(" · "));
}

/** Leaves out an answer that was streamed, and words the way on as it is typed here. */
function asShown(result: Result<unknown>, said: string): Result<unknown> {
  const value = Object(result.value).answer === said ? { ...Object(result.value), answer: null } : result.value;
  if (!("problems" in result)) return { ...result, value };
  const here = (next: string) =>
    next.replace(/t3 agent resume \S+/, "resume").replace("Check --root.", "Check the path.");
  return { ...result, value, problems: result.problems.map((problem) => ({ ...problem, next: here(problem.next) })) };
}

/** Gives the exit code of the first command that did not succeed. */
async function perform(outer: Context, stage: Stage, session: Session, verb: Verb, text: string): Promise<number> {
  const { progress } = stage;
  const context = outer.open({
    signal: stage.signal,
    audience: {
      ...progress,
      event: ({ kind, data }) => kind === "tool.preapproved" && withdraw(session, data.call_id),
    },
  });
  let exit = 0;
  const say = (words: string) => void stage.stdout.write(`${inert(words)}\n`);
  const turn: Turn = {
    session,
    say,
    async change(changes) {
      const flags = { ...session.flags, ...changes };
      Object.assign(session, { terms: await termsOf(context, flags), flags });
      say(describe(session));
    },
    async run(name, words, more) {
      const command = await loadCommand(name);
      const last = fieldsOf(command).positionals.at(-1);
      const given = last && words !== undefined && { [last.key]: last.many ? [words] : valueOf(last, words) };
      const asking = { hitl_approval: context.actor === "person" };
      const result = await invokeWith(context, name, { ...session.flags, ...asking, ...given, ...more });
      progress.settle();
      show(stage, command, asShown(result, progress.said()));
      if ("hitl_approval" in command.input.shape) session.waiting = Object(result.value).waiting ?? null;
      exit ||= exitCodes[result.status];
    },
  };
  try {
    await verb.act(text, turn);
    return exit;
  } finally {
    await context.store.close();
  }
}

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

  async function obey(line: string): Promise<number> {
    const { signal } = (running = new AbortController());
    const open: Host["open"] = async (caller) => context.open({ overlay: context.overlay, ...caller });
    // Keys belong to the session, so a command that it runs gets no input of its own.
    const host = { argv: [], env, cwd, packageRoot, signal, stdin: Readable.from([]), stdout, stderr, open };
    const stage = { ...host, progress: createWatcher(host, input, session) };
    if (/^(t3|teaagent)(\s|$)/.test(line)) return runCli({ ...stage, argv: splitWords(line).slice(1) });
    if (line === "help") return (stdout.write(`${help(createLayout(painterFor(stdout, env)))}\n`), 0);
    try {
      const { verb, text } = readVerb(line);
      if (isScript && verb.confines) unconfined.add(verb);
      if (unconfined.size > 0 && /^(ask|resume)\s/.test(line))
        throw refused("terms_not_set", "An earlier line failed to set the root or the mode.", "Correct that line.");
      const exit = await perform(context, stage, session, verb, text);
      unconfined.delete(verb);
      return exit;
    } catch (error) {
      const setback = setbackOf(error);
      show(stage, undefined, asShown(setback, ""));
      return exitCodes[setback.status];
    }
  }

  function prompt(): string {
    const mode = session.terms.permission_mode;
    const colour = mode === "allow" || mode === "danger-full-access" ? "red" : mode === "read-only" ? "green" : "cyan";
    return `${paint("bold", "t3")} ${paint(colour, mode)} › `;
  }

  const lines: Transcript["lines"] = [];
  context.signal.addEventListener("abort", stop);
  try {
    if (!isScript) {
      const keys = "ask TASK starts a run, and help lists the rest. Ctrl-C stops a run, and Ctrl-D leaves.";
      stderr.write(`${paint("bold", "teatree")} ${describe(session)}\n${paint("dim", keys)}\n\n`);
    }
    for (let line; (line = (await input.command(prompt()))?.trim()) !== undefined;) {
      if (line === "exit" || line === "quit") break;
      if (!line || line.startsWith("#")) continue;
      lines.push({ line, exit: await obey(line) });
      if (!isScript) stderr.write("\n");
    }
  } finally {
    input.close();
  }
  if (!isScript) return { status: "done", value: { lines, waiting: null } };
  context.signal.throwIfAborted();
  return scriptResult({ lines, waiting: session.waiting });
}
