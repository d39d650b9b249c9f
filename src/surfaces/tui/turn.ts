import { exitCodes, type Result } from "../../core/problems.js";
import { inert } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { fieldsOf, valueOf } from "../cli/flags.js";
import type { Host } from "../cli/host.js";
import { loadCommand, show } from "../cli/run.js";
import { describeSession, invokeWith, type Session, termsOf, withdraw } from "./session.js";
import type { Turn } from "./verbs.js";
import type { Watcher } from "./watch.js";

/** One line's view of the terminal. Its signal stops that line alone. */
export type Stage = Host & { progress: Watcher };

/** A next step, as it is typed in a session. */
const reworded = (next: string) =>
  next
    .replace(/t3 agent resume \S+/, "resume")
    .replace("approves it and goes on", "asks again")
    .replace(/Check --root|(Name one with) --model/, (_, naming) =>
      naming ? `${naming} model NAME` : "Check the path",
    );

/** Leaves out an answer that was streamed and a diff that was asked about. */
export function asShown(result: Result<unknown>, { hasShown }: Watcher): Result<unknown> {
  const { answer, preview, waiting } = Object(result.value);
  const changes = {
    ...(hasShown(answer) && { answer: null }),
    ...(hasShown(preview) && { preview: null }),
    ...(waiting && { waiting: { ...waiting, next: reworded(waiting.next) } }),
  };
  const value = Object.keys(changes).length > 0 ? { ...Object(result.value), ...changes } : result.value;
  if (!("problems" in result)) return { ...result, value };
  return { ...result, value, problems: result.problems.map((one) => ({ ...one, next: reworded(one.next) })) };
}

/** Gives the exit code of the first of the turn's commands that did not succeed. */
export async function takeTurn(
  outer: Context,
  stage: Stage,
  session: Session,
  act: (turn: Turn) => Promise<void> | void,
): Promise<number> {
  const { progress, signal } = stage;
  const context = outer.open({
    signal,
    audience: {
      ...progress,
      event: ({ kind, data }) => kind === "tool.preapproved" && withdraw(session, data.call_id),
    },
  });
  const say = (words: string) => void stage.stdout.write(`${inert(words)}\n`);
  let exit = 0;

  const change: Turn["change"] = async (changes) => {
    const flags = { ...session.flags, ...changes };
    Object.assign(session, { terms: await termsOf(context, flags), flags });
    say(describeSession(session));
  };

  const run: Turn["run"] = async (name, text, more) => {
    const command = await loadCommand(name);
    const last = fieldsOf(command).positionals.at(-1);
    const given = last && text !== undefined && { [last.key]: last.many ? [text] : valueOf(last, text) };
    const asking = { hitl_approval: context.actor === "person" };
    const result = await invokeWith(context, name, { ...session.flags, ...asking, ...given, ...more });
    progress.settle();
    show(stage, command, asShown(result, progress));
    if ("hitl_approval" in command.input.shape) session.waiting = Object(result.value).waiting ?? null;
    exit ||= exitCodes[result.status];
  };

  try {
    await act({ session, say, change, run });
    return exit;
  } finally {
    await context.store.close();
  }
}
