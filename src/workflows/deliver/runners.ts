import type { Phase, Runner } from "../../core/ports/runner.js";
import { refused } from "../../core/problems.js";
import { parseRunner } from "../../core/runner-spec.js";
import type { Context } from "../../runtime/context.js";
import type { Settings } from "../../runtime/settings.js";
import type { Ticket } from "../../store/schema.js";

export interface ChosenRunner {
  name: string;
  runner: Runner;
}

/** Runners that this command has already probed and announced. */
const ready = new WeakMap<Context["adapters"], Map<string, Runner>>();

export function runnerName(phase: Phase, { options }: Pick<Ticket, "options">, { agent }: Settings): string {
  const configured = typeof agent === "string" ? { default: agent } : agent;
  return options.agent?.[phase] ?? options.agent?.default ?? configured?.[phase] ?? configured?.default ?? "claude";
}

/** The runner for a phase, known to be usable and to be allowed this ticket's text. */
export async function chooseRunner(
  context: Context,
  settings: Settings,
  ticket: Pick<Ticket, "options" | "text">,
  phase: Phase,
): Promise<ChosenRunner> {
  const name = runnerName(phase, ticket, settings);
  const probed = ready.get(context.adapters) ?? new Map<string, Runner>();
  const spec = parseRunner(name);
  const runner = probed.get(name) ?? (await context.adapters.runner(spec, { claudeLogin: settings.claude_login }));
  if (ticket.text.fromStranger && !runner.sandboxed) {
    const message = `${ticket.text.author} cannot push to this repository, and a ${spec.kind} runner has no sandbox to read their text in.`;
    throw refused(
      "needs_sandbox",
      message,
      "Use --agent claude for a plan, or put the ticket in your own words in a Markdown file.",
    );
  }
  if (!probed.has(name)) {
    context.audience.note(
      `Runs of ${spec.kind === "command" ? "the command" : name} are paid by ${await runner.probe()}.`,
    );
    ready.set(context.adapters, probed.set(name, runner));
  }
  return { name, runner };
}
