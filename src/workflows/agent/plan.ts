import { type Clarity, clarify } from "../../core/clarify.js";
import { isWithin } from "../../core/paths.js";
import { authorize, type PermissionMode, widens } from "../../core/permissions.js";
import { badUsage, refused } from "../../core/problems.js";
import type { RunOptions } from "../../core/run-options.js";
import type { Context } from "../../runtime/context.js";
import type { Memory } from "../../store/memories.js";
import { realPath } from "../files.js";
import { recall } from "../memory/recall.js";
import { hiddenPaths } from "../workspace/sandbox.js";
import { chooseModel, type ModelRequested, type Surroundings, survey } from "./models.js";

/** What both starting and resuming a run can be told. */
export interface RunFlags extends ModelRequested {
  provider: string;
  permission_mode?: PermissionMode | undefined;
  allow_destructive?: boolean;
  approve_call_id?: string[] | undefined;
  subagent?: boolean;
  max_subagent_depth?: number | undefined;
  heartbeat?: number | undefined;
}

export interface TaskFlags extends RunFlags {
  task: string;
  clarify?: boolean;
  route_model?: boolean;
  memory_limit?: number | undefined;
  label?: string | undefined;
}

export interface TaskPlan extends Surroundings {
  options: RunOptions;
  category: string | null;
  task: string;
  clarity: Clarity | undefined;
  memories: Memory[];
}

function configuredMode({ audience }: Context, { config, settings }: Surroundings): PermissionMode {
  const { permission_mode: mode = settings.permission_mode, trusted } = config;
  if (trusted || !widens(mode, settings.permission_mode)) return mode;
  audience.note(
    `The config file cannot widen the mode from ${settings.permission_mode} to ${mode}. --permission-mode can.`,
  );
  return settings.permission_mode;
}

function chooseMode(context: Context, around: Surroundings, flags: RunFlags, earlier?: PermissionMode): PermissionMode {
  const { permission_mode: named, allow_destructive } = flags;
  const flagged = allow_destructive && (named ?? "prompt") === "prompt" ? "allow" : named;
  const mode = flagged ?? earlier ?? configuredMode(context, around);
  const verdict = authorize(context.actor, "widen");
  if (verdict.answer === "allow" || !widens(mode, around.settings.permission_mode)) return mode;
  throw refused(
    "not_permitted",
    `An agent cannot run in the mode ${mode}: ${verdict.reason}.`,
    "Ask the user to run it in their own terminal.",
  );
}

/** A flag wins over how an `earlier` run of the conversation was started. Its approvals never carry over. */
export function optionsFor(
  context: Context,
  around: Surroundings,
  flags: RunFlags,
  model: string | undefined,
  earlier?: RunOptions,
): RunOptions {
  const { root } = around.config;
  if (hiddenPaths(context).some((path) => isWithin(root, realPath(path))))
    throw refused(
      "hidden_root",
      `${root} holds credentials or t3's own store, so no agent works there.`,
      "Choose another --root.",
    );
  if (around.overlay && !around.scope.repo)
    throw badUsage(
      "no_repository",
      `${root} is not in a repository of ${around.overlay.name}.`,
      "Name one with --root.",
    );
  const delegates = flags.subagent || Boolean(earlier?.subagentDepth);
  return {
    root,
    provider: flags.provider,
    model,
    mode: chooseMode(context, around, flags, earlier?.mode),
    subagentDepth: delegates ? (flags.max_subagent_depth ?? (earlier?.subagentDepth || 1)) : 0,
    heartbeatSeconds: flags.heartbeat ?? earlier?.heartbeatSeconds,
    approveCallIds: flags.approve_call_id ?? [],
  };
}

/** All that can be known of a task before any model is called. */
export async function planTask(context: Context, flags: TaskFlags): Promise<TaskPlan> {
  const around = await survey(context, flags);
  const { overlay, repo } = around.scope;
  const { model, category } = chooseModel(context, around, flags, flags.route_model ? flags.task : undefined);
  const clarity = flags.clarify ? clarify(flags.task) : undefined;
  return {
    ...around,
    options: { ...optionsFor(context, around, flags, model), label: flags.label },
    category,
    task: flags.task,
    clarity,
    memories: await recall(context.store, overlay, [repo], flags.task, flags.memory_limit),
  };
}
