import type { Account } from "../../core/budget.js";
import type { Phase, Runner } from "../../core/ports/runner.js";
import { refused } from "../../core/problems.js";
import { parseRunner } from "../../core/runner-spec.js";
import type { Context } from "../../runtime/context.js";
import type { Settings } from "../../runtime/settings.js";
import type { Ticket } from "../../store/schema.js";

export interface ChosenRunner {
  name: string;
  runner: Runner;
  account: Account;
}

/** Runners that this command has already probed and announced. */
const ready = new WeakMap<Context["adapters"], Map<string, ChosenRunner>>();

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
  const probed = ready.get(context.adapters) ?? new Map<string, ChosenRunner>();
  const spec = parseRunner(name);
  const key = `${name} ${settings.claude_login}`;
  const known = probed.get(key);
  const runner = known?.runner ?? (await context.adapters.runner(spec, { claudeLogin: settings.claude_login }));
  if (ticket.text.fromStranger && !runner.sandboxed) {
    const message = `${ticket.text.author} cannot push to this repository, and a ${spec.kind} runner has no sandbox to read their text in.`;
    throw refused(
      "needs_sandbox",
      message,
      "Use --agent claude for a plan, or put the ticket in your own words in a Markdown file.",
    );
  }
  if (known) return known;

  const payer = await runner.probe();
  context.audience.note(`Runs of ${spec.kind === "command" ? "the command" : name} are paid by ${payer}.`);
  const account: Account = {
    id: spec.kind === "command" ? name : payer,
    lane: (await runner.isSubscription?.()) ? "subscription" : "metered",
  };
  ready.set(context.adapters, probed.set(key, { name, runner, account }));
  return { name, runner, account };
}
