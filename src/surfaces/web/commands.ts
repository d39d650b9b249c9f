import type * as z from "zod";
import { registry } from "../../commands/registry.js";
import { badUsage, Failure } from "../../core/problems.js";
import { inert } from "../../core/text.js";
import { type Context, noAudience } from "../../runtime/context.js";
import { invoke } from "../../runtime/invoke.js";
import { createLayout } from "../cli/layout.js";

// All that the dashboard shows or does goes through these two functions, and so through `invoke`.

/** The commands that pages are drawn from. Only their types come from here. */
interface Views {
  status: typeof import("../../commands/status.js");
  activity: typeof import("../../commands/activity.js");
  health: typeof import("../../commands/health.js");
  cost: typeof import("../../commands/cost.js");
  "approvals show": typeof import("../../commands/approvals/show.js");
  "maintainer show": typeof import("../../commands/maintainer/show.js");
  "ticket list": typeof import("../../commands/ticket/list.js");
  "ticket show": typeof import("../../commands/ticket/show.js");
  "ticket output": typeof import("../../commands/ticket/output.js");
  "worktree status": typeof import("../../commands/worktree/status.js");
  "worker status": typeof import("../../commands/worker/status.js");
  "loop list": typeof import("../../commands/loop/list.js");
  "claims list": typeof import("../../commands/claims/list.js");
  "config list": typeof import("../../commands/config/list.js");
  "prompts list": typeof import("../../commands/prompts/list.js");
  "prompts show": typeof import("../../commands/prompts/show.js");
  "prompts render": typeof import("../../commands/prompts/render.js");
}

export type View<Name extends keyof Views> = z.output<Views[Name]["command"]["output"]>;

/** The commands that have a button. Most others need a terminal or a working directory. */
const actions = [
  "approvals approve",
  "approvals deny",
  "questions answer",
  "questions dismiss",
  "maintainer accept",
  "maintainer reject",
  "deliver",
  "ticket pause",
  "ticket cancel",
  "worktree start",
  "worktree stop",
  "worker ensure",
  "worker stop",
  "health",
  "loop enable",
  "loop disable",
  "claims dismiss",
  "config set",
  "config unset",
  "prompts save",
  "prompts delete",
] as const;

export type ActionName = (typeof actions)[number];

async function call(context: Context, name: string, input: Record<string, unknown>) {
  const command = await registry.get(name)?.load();
  if (!command) throw new Error(`The dashboard uses t3 ${name}, which does not exist.`);
  const notes: string[] = [];
  const note = (message: string) => void notes.push(message);
  const audience = { ...noAudience, note, output: note };
  return { command, notes, result: await invoke(name, command, input, { ...context, audience }) };
}

/** A command's value. Only a failure with no value throws, since red health is still something to show. */
export async function read<Name extends keyof Views>(
  context: Context,
  name: Name,
  input: Partial<Record<keyof z.input<Views[Name]["command"]["input"]>, unknown>> = {},
): Promise<View<Name>> {
  const { result } = await call(context, name, input);
  if ("problems" in result && result.value === undefined) throw new Failure(result.status, result.problems);
  return result.value as View<Name>;
}

const plain = createLayout((_style, text) => text);

/** Runs a button's command, and gives what it would have printed. */
export async function act(context: Context, name: string, input: Record<string, unknown>): Promise<string> {
  if (!actions.some((offered) => offered === name))
    throw badUsage("unknown_command", `The dashboard does not run t3 ${name}.`, "Run it in a terminal.");
  const { command, notes, result } = await call(context, name, input);
  if ("problems" in result) throw new Failure(result.status, result.problems);
  return inert([command.render(result.value, plain), ...notes].join("\n"));
}
