import { startOfDay } from "../../core/budget.js";
import { asFailure, hasCode, type Problem } from "../../core/problems.js";
import { dispatch, type Signal } from "../../core/signals.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { updateLoop } from "../../store/loops.js";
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
  const queued = await context.store.write(async (tx) => {
    let added = 0;
    for (const { key, chore } of chores)
      added += Number(await enqueueOnce(tx, { key, kind: chore.kind, chore, machine: context.machine }));
    const errors = problems.slice(0, MAX_REMEMBERED);
    await updateLoop(tx, loop, ({ failures }) => ({
      last_run_at: tx.now,
      errors,
      failures: errors.length > 0 ? failures + 1 : 0,
      notices: notices.slice(0, MAX_REMEMBERED),
    }));
    return added;
  });
  return { loop, signals: signals.length, queued, problems };
}

/** Runs these loops' scanners once, and queues what their signals call for. One that fails does not stop the others. */
export async function tick(context: Context, names: readonly string[]): Promise<Ticked[]> {
  const settings = await readSettings(context, undefined);
  const day = String(startOfDay(context.now(), settings.time_zone));
  const shared = { context, settings, day, open: createOpener(context) };
  const results = [];
  for (const name of names) results.push(await tickOne(shared, name));
  return results;
}
