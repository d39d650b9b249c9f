import { type Phase, phases } from "./ports/runner.js";
import { badUsage } from "./problems.js";
import { suggest } from "./suggest.js";

export type RunnerSpec =
  | { kind: "claude" | "codex"; model: string | undefined }
  | { kind: "builtin"; provider: string; model: string | undefined }
  | { kind: "command"; command: string };

/** Which runner takes each phase. `default` covers the phases that are not named. */
export type AgentChoice = Partial<Record<Phase | "default", string>>;

export function parseRunner(text: string): RunnerSpec {
  const [, kind = "", rest] = /^([^:]*)(?::(.*))?$/s.exec(text) ?? [];
  if ((kind === "claude" || kind === "codex") && !rest?.startsWith("-")) return { kind, model: rest || undefined };
  if (kind === "command" && rest?.trim()) return { kind, command: rest };
  const [, provider, model] = /^([\w.-]+)(?:\/(.+))?$/.exec(rest ?? "") ?? [];
  if (kind === "builtin" && provider) return { kind, provider, model };
  const usage = "Use claude[:MODEL], codex[:MODEL], builtin:PROVIDER[/MODEL] or command:CMD.";
  throw badUsage("unknown_agent", `${text} does not name an agent.`, suggest(text, ["claude", "codex"], usage));
}

/** Reads `--agent` values, each `RUNNER` or `PHASE=RUNNER`. */
export function parseAgentChoice(values: readonly string[]): AgentChoice {
  const choice: AgentChoice = {};
  for (const value of values) {
    const phase = phases.find((name) => value.startsWith(`${name}=`));
    const runner = phase ? value.slice(phase.length + 1) : value;
    parseRunner(runner);
    choice[phase ?? "default"] = runner;
  }
  return choice;
}
