import * as z from "zod";
import { inspect } from "node:util";
import { nouns, registry } from "../../commands/registry.js";
import { isAgentShell } from "../../core/environment.js";
import { badUsage, exitCodes, jsonOf, type Result, setbackOf, type Waiting } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import { inert, spelledOut } from "../../core/text.js";
import type { Command } from "../../runtime/command.js";
import type { Context } from "../../runtime/context.js";
import { invoke } from "../../runtime/invoke.js";
import type { RunCommand } from "./ask.js";
import { parseFlags } from "./flags.js";
import type { Host } from "./host.js";
import { createLayout, disarm, painterFor } from "./layout.js";
import { commandsOf } from "./overview.js";
import { createProgress, type Progress } from "./progress.js";
import { type Route, route as routeOf } from "./route.js";

// Most schemas check one value and are never used again, so compiling them costs more than it saves.
z.config({ jitless: true });

export function show(host: Host, command: Command | undefined, result: Result<unknown>): void {
  const text =
    result.value !== undefined &&
    command?.render(
      command.escapesItself ? result.value : disarm(result.value),
      createLayout(painterFor(host.stdout, host.env)),
    );
  if (text) host.stdout.write(`${text}\n`);
  if (!("problems" in result)) return;
  const paint = painterFor(host.stderr, host.env);
  for (const { message, next } of result.problems) {
    host.stderr.write(
      `${paint("red", result.status === "refused" ? "refused" : "error")}: ${inert(message)}\n${paint("bold", "next")}: ${inert(next)}\n`,
    );
  }
}

export async function loadCommand(name: string, [word = ""]: readonly string[] = []): Promise<Command> {
  const entry = registry.get(name);
  if (entry) return entry.load();
  const typed = `${name} ${word}`.trim();
  const known = name ? commandsOf(name) : [...nouns, ...registry.keys()];
  const help = name ? `t3 ${name} --help` : "t3 --help";
  if (!word) throw badUsage("unknown_command", `${`t3 ${name}`.trim()} needs a command.`, help);
  const longer = known.filter((other) => other.startsWith(`${typed} `)).map((other) => `t3 ${other}`);
  if (longer.length > 0) throw badUsage("unknown_command", `t3 ${typed} needs a command.`, longer.join(", or "));
  throw badUsage("unknown_command", `There is no command ${typed}.`, suggest(typed, known, help));
}

/**
 * `t3 OVERLAY NAME …` runs one of the overlay's own commands, which takes the rest as it is. With no name, or with
 * `--help`, it lists them and runs none.
 */
async function overlayCommand(context: Context, route: Route): Promise<Route> {
  const [prefix = "", ...words] = route.rest;
  const { listRegistrations } = await import("../../workflows/projects/registrations.js");
  const known = await listRegistrations(context).finally(() => context.store.close());
  if (prefix !== "teatree" && !known.some(({ name }) => name === prefix)) return route;
  const overlay = route.overlay ?? (prefix === "teatree" ? undefined : ({ name: prefix, by: "prefix" } as const));
  return {
    ...route,
    overlay,
    name: "overlay run",
    rest: route.help ? [] : ["--", ...words.filter((word, index) => word !== "--" || index > 1)],
  };
}

/**
 * The input that `--config` and `--profile` make. So that an alias can carry them, a command that only reads takes them
 * even if it has no use for them. One that acts does not, since it would seem to be held to their permission mode.
 */
async function leadingInput(context: Context, { name, leading }: Route, command: Command) {
  const [key] = Object.keys(leading);
  if (!key || key in command.input.shape) return leading;
  if (command.needs !== "read") {
    const message = `--${key} gives defaults to the built-in agent's own commands, and would not limit t3 ${name}.`;
    throw badUsage("bad_usage", message, "Leave it out. t3 config list shows the settings that do apply.");
  }
  await (await import("../../workflows/agent/config-file.js")).readConfig(context, leading);
  return {};
}

/** What a waiting command needs from a person, if that is what it waits for. */
function personNeeded(result: Result<unknown>): Waiting | undefined {
  // Every command that exits as waiting gives `waiting`.
  const waiting = result.status === "waiting" ? (result.value as { waiting: Waiting }).waiting : undefined;
  return waiting?.kind === "approval" || waiting?.kind === "question" ? waiting : undefined;
}

/** Runs a command and, at a terminal, puts what it waits for to the person and goes on. */
async function converse(
  host: Host,
  context: Context,
  progress: Progress,
  { name, json }: Route,
  command: Command,
  input: Record<string, unknown>,
) {
  const run: RunCommand = async (other, otherInput, options) => {
    const loaded = await loadCommand(other);
    const result = await invoke(other, loaded, otherInput, context);
    if (options?.show || result.status !== "done") show(host, loaded, result);
    return result.status === "done";
  };
  for (;;) {
    const result = await invoke(name, command, input, context);
    progress.settle();
    const waiting = personNeeded(result);
    if (!waiting || !command.resume || json || context.actor !== "person" || !host.stdin.isTTY || !host.stderr.isTTY)
      return result;
    const { askPerson, isAskingNow } = await import("./ask.js");
    if (!(await isAskingNow(context)) || !(await askPerson(host, waiting, run))) return result;
    input = command.resume(command.input.parse(input), result.value);
  }
}

export async function runCommand(host: Host, route: Route): Promise<number> {
  const { env, cwd, packageRoot, signal } = host;
  let command: Command | undefined;
  let context: Context | undefined;
  let result: Result<unknown>;
  try {
    const audience = host.progress ?? createProgress(host, route);
    const actor = isAgentShell(env) ? "agent" : "person";
    const streams = () => ({ stdin: host.stdin, stdout: route.json ? host.stderr : host.stdout, stderr: host.stderr });
    const caller = { actor, cwd, env, packageRoot, signal, audience, streams, now: Date.now } as const;
    if (!route.name && route.rest.length > 0) route = await overlayCommand(await host.open(caller), route);
    command = await loadCommand(route.name, route.rest);
    const input = parseFlags(route.name, command, route.rest);
    context = await host.open({ ...caller, overlay: route.overlay });
    const leading = await leadingInput(context, route, command);
    result = await converse(host, context, audience, route, command, { ...leading, ...input });
  } catch (error) {
    result = setbackOf(error);
  }
  await context?.store.close();

  if (env.T3_DEBUG && "cause" in result) host.stderr.write(`${inert(inspect(result.cause))}\n`);
  if (route.json) host.stdout.write(`${spelledOut(JSON.stringify(jsonOf(result)))}\n`);
  else show(host, command, result);
  const argv = result.status === "done" && !route.json && command?.leadsTo?.(result.value);
  if (argv) return runCommand(host, routeOf(argv));
  const problem = "problems" in result ? result.problems[0] : undefined;
  return command?.exits?.find(({ code }) => code === problem?.code)?.exit ?? exitCodes[result.status];
}
