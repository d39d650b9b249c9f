import { listProviders } from "../../core/models/providers.js";
import type { Payer, Phase, Runner } from "../../core/ports/runner.js";
import { failed, refused } from "../../core/problems.js";
import { parseRunner } from "../../core/runner-spec.js";
import type { Context } from "../../runtime/context.js";
import type { Settings } from "../../runtime/settings.js";
import type { Ticket } from "../../store/schema.js";

export interface ChosenRunner {
  name: string;
  runner: Runner;
  account: Payer;
}

/** Runners that this command has already probed and announced. */
const ready = new WeakMap<Context["adapters"], Map<string, ChosenRunner>>();

/** One that is installed but broken is an error, and no reason to bill a key that happens to be set. */
async function defaultRunner({ adapters, env }: Context, { models }: Settings): Promise<string> {
  const processes = await adapters.processes();
  const installed = ["claude", "codex"].find((program) => processes.find(program, env));
  if (installed) return installed;
  for (const [name, { key_variable = "", key_optional, url_variable = "", models: offered }] of listProviders(models)) {
    if (offered.medium && env[key_optional ? url_variable : key_variable]) return `builtin:${name}`;
  }
  throw failed(
    "agent_missing",
    "There is no agent: neither Claude Code nor Codex is installed, and no provider's key is set.",
    "Install one, set a key that t3 model providers names, or use --agent builtin:ollama.",
  );
}

export async function runnerName(
  context: Context,
  settings: Settings,
  { options }: Pick<Ticket, "options">,
  phase: Phase,
): Promise<string> {
  const configured = typeof settings.agent === "string" ? { default: settings.agent } : settings.agent;
  const named = options.agent?.[phase] ?? options.agent?.default ?? configured?.[phase] ?? configured?.default;
  return named ?? defaultRunner(context, settings);
}

/** The runner for a phase, known to be usable and to be allowed this ticket's text. */
export async function chooseRunner(
  context: Context,
  settings: Settings,
  ticket: Pick<Ticket, "options" | "text">,
  phase: Phase,
): Promise<ChosenRunner> {
  const name = await runnerName(context, settings, ticket, phase);
  const probed = ready.get(context.adapters) ?? new Map<string, ChosenRunner>();
  const spec = parseRunner(name);
  const key = JSON.stringify([name, settings.claude_login, settings.codex_login, settings.models]);
  const known = probed.get(key);
  const runner = known?.runner ?? (await context.adapters.runner(spec, settings));
  if (ticket.text.fromStranger && !runner.sandboxed) {
    const message = `${ticket.text.author} cannot push to this repository, and a ${spec.kind} runner has no sandbox to read their text in.`;
    // The maintainer's commands have no --agent.
    const how = phase === "triage" ? "with t3 config set agent RUNNER" : "--agent";
    throw refused(
      "needs_sandbox",
      message,
      `Choose another ${how}, or put the ticket in your own words in a Markdown file.`,
    );
  }
  if (known) return known;

  const account = await runner.probe();
  const label = { claude: name, codex: name, builtin: name.split("/")[0], command: "the command" }[spec.kind];
  context.audience.note(`Runs of ${label} are paid by ${account.name}.`);
  ready.set(context.adapters, probed.set(key, { name, runner, account }));
  return { name, runner, account };
}
