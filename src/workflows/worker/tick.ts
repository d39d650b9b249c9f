import { once } from "../../core/async.js";
import { RateLimited } from "../../core/ports/forge.js";
import { asFailure, hasCode, type Problem } from "../../core/problems.js";
import { dispatch, type Signal } from "../../core/signals.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { updateLoop } from "../../store/loops.js";
import { enqueueOnce } from "../../store/tasks.js";
import { listRegistrations, overlayById } from "../projects/overlays.js";
import { openProject } from "../projects/project.js";
import { isResting, loops } from "./loops.js";
import type { Scan } from "./scanners/scanner.js";

export interface Ticked {
  loop: string;
  signals: number;
  queued: number;
  problems: Problem[];
  /** When a forge that said "slow down" may be asked again. */
  pausedUntil: number | undefined;
}

const MAX_REMEMBERED = 20;

function createOpener(context: Context): Scan["open"] {
  const opened = new Map<string, () => ReturnType<Scan["open"]>>();
  return (id) => {
    const open =
      opened.get(id) ??
      once(async () => ({
        project: await openProject(context, await overlayById(context, id)),
        settings: await readSettings(context, id),
      }));
    opened.set(id, open);
    return open();
  };
}

async function tickOne(shared: Pick<Scan, "context" | "settings" | "open">, loop: string): Promise<Ticked> {
  const { context, open } = shared;
  const problems: Problem[] = [];
  let pausedUntil: number | undefined;

  const part: Scan["part"] = (label, work) =>
    work().catch((error: unknown) => {
      context.signal.throwIfAborted();
      if (hasCode(error, "task_lost")) throw error;
      if (error instanceof RateLimited) pausedUntil = Math.max(pausedUntil ?? 0, error.resetsAt);
      problems.push(
        ...asFailure(error).problems.map((problem) => ({ ...problem, message: `${label}: ${problem.message}` })),
      );
      return [];
    });

  const eachHostedRepo: Scan["eachHostedRepo"] = async (wants, work) => {
    const signals: Signal[] = [];
    for (const { name } of await listRegistrations(context)) {
      await part(name, async () => {
        if (!wants(await readSettings(context, name))) return [];
        const { project, settings } = await open(name);
        for (const repo of project.repos)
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
  return { loop, signals: signals.length, queued, problems, pausedUntil };
}

/** Runs these loops' scanners once, and queues what their signals call for. One that fails does not stop the others. */
export async function tick(context: Context, names: readonly string[]): Promise<Ticked[]> {
  const shared = { context, settings: await readSettings(context, undefined), open: createOpener(context) };
  const results = [];
  for (const name of names) results.push(await tickOne(shared, name));
  return results;
}
