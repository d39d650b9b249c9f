import { startOfDay } from "../../core/budget.js";
import { asFailure, hasCode, type Problem } from "../../core/problems.js";
import { dispatch, type Signal } from "../../core/signals.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { updateLoops } from "../../store/loops.js";
import { enqueueOnce } from "../../store/tasks.js";
import { overlayById } from "../projects/overlays.js";
import { openProject } from "../projects/project.js";
import { listRegistrations } from "../projects/registrations.js";
import { isResting, loops } from "./loops.js";
import type { Scan } from "./scanners/scanner.js";

export interface Ticked {
  loop: string;
  signals: number;
  queued: number;
  problems: Problem[];
  notices: string[];
}

const MAX_REMEMBERED = 20;

function createOpener(context: Context): Scan["open"] {
  const opened = new Map<string, ReturnType<Scan["open"]>>();
  return (id) => {
    const project = opened.get(id) ?? overlayById(context, id).then((overlay) => openProject(context, overlay));
    opened.set(id, project);
    return project;
  };
}

async function tickOne(shared: Omit<Scan, "part" | "eachHostedRepo">, loop: string): Promise<Ticked> {
  const { context, open } = shared;
  const problems: Problem[] = [];

  const part: Scan["part"] = (label, work) =>
    work().catch((error: unknown) => {
      context.signal.throwIfAborted();
      if (hasCode(error, "task_lost")) throw error;
      // What a removed overlay left behind rests until it is added again.
      if (hasCode(error, "unknown_overlay")) return [];
      problems.push(
        ...asFailure(error).problems.map((problem) => ({ ...problem, message: `${label}: ${problem.message}` })),
      );
      return [];
    });

  const eachHostedRepo: Scan["eachHostedRepo"] = async (wants, work) => {
    const signals: Signal[] = [];
    for (const { name } of await listRegistrations(context)) {
      await part(name, async () => {
        const settings = await readSettings(context, name);
        if (!settings.loop_runner_enabled || !wants(settings)) return [];
        for (const repo of (await open(name)).repos)
          if (repo.hosting.kind === "hosted")
            signals.push(...(await part(`${name}/${repo.name}`, () => work(repo, name, settings))));
        return [];
      });
    }
    return signals;
  };

  const signals = isResting(loop, shared.settings, context.now())
    ? []
    : await part(loop, async () => (await loops.get(loop)?.load())?.({ ...shared, part, eachHostedRepo }) ?? []);
  const { chores, notices } = dispatch(signals);
  let queued = 0;
  if (chores.length > 0)
    await context.store.write(async (tx) => {
      for (const { key, chore } of chores)
        queued += Number(await enqueueOnce(tx, { key, kind: chore.kind, chore, machine: context.machine }));
    });
  return { loop, signals: signals.length, queued, problems, notices };
}

/** Runs these loops' scanners once, and queues what their signals call for. One that fails does not stop the others. */
export async function tick(context: Context, names: readonly string[]): Promise<Ticked[]> {
  const settings = await readSettings(context, undefined);
  const day = String(startOfDay(context.now(), settings.time_zone));
  const shared = { context, settings, day, open: createOpener(context) };
  const results = new Map<string, Ticked>();
  for (const name of names) results.set(name, await tickOne(shared, name));
  await context.store.write((tx) =>
    updateLoops(tx, [...results.keys()], ({ name, failures }) => {
      const { problems = [], notices = [] } = results.get(name) ?? {};
      return {
        last_run_at: tx.now,
        errors: problems.slice(0, MAX_REMEMBERED),
        failures: problems.length > 0 ? failures + 1 : 0,
        notices: notices.slice(0, MAX_REMEMBERED),
      };
    }),
  );
  return [...results.values()];
}
