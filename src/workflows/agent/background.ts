import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { newMark } from "../../core/environment.js";
import { badUsage, failed, refused } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { closeDeadRuns, readRun, type Run } from "../../store/runs.js";
import { overlayById } from "../projects/overlays.js";
import { carryOut, type Ended } from "./carry-out.js";
import type { Where } from "./config-file.js";
import { openModel } from "./models.js";
import type { TaskPlan } from "./plan.js";
import { findRun, logOf, requireOwnAgent } from "./records.js";
import { type Attempt, startTask } from "./start.js";

const handOver = ({ store }: Context, run: number, process: string) =>
  store.write(({ db }) => db.updateTable("runs").set({ process }).where("id", "=", run).execute());

/** Starts a run here, so that whatever is wrong is said here, and hands it to a process that outlives this one. */
export async function startInBackground(context: Context, plan: TaskPlan): Promise<Attempt> {
  const mark = newMark();
  const started = await startTask(context, plan, mark);
  if ("waiting" in started) return started;
  const { id } = started.run;
  const log = logOf(context, id);
  mkdirSync(dirname(log), { recursive: true, mode: 0o700 });
  const launch = {
    program: process.execPath,
    args: [join(context.packageRoot, "bin/t3"), "ultrawork", "run", String(id)],
    cwd: context.home,
    env: { ...context.env, T3_HOME: context.home, [mark]: "1" },
  };
  await handOver(context, id, await (await context.adapters.processes()).detach(launch, log));
  return { run: id };
}

/** Only the process that was started for the run has its mark. */
export async function runInBackground(context: Context, id: number): Promise<Ended> {
  const run = await readRun(context.store, id);
  if (!run.mark || !context.env[run.mark] || run.outcome)
    throw refused("not_permitted", `Run ${id} is not this process's to carry out.`, "t3 ultrawork start --help");
  await handOver(context, id, (await context.adapters.processes()).self());
  const { options } = requireOwnAgent(run);
  const overlay = run.overlay ? await overlayById(context, run.overlay) : undefined;
  const settings = await readSettings(context, overlay?.id);
  return carryOut(
    context,
    { run, options, settings, overlay, model: await openModel(context, settings, options) },
    false,
  );
}

export async function findWorker(context: Context, where: Where, id: number): Promise<Run & { mark: string }> {
  const { mark, ...run } = await findRun(context, where, id);
  if (mark) return { ...run, mark };
  throw badUsage("unknown_run", `Run ${id} was not started in the background.`, `t3 agent show ${id}`);
}

/** Ends the run's process and all that it started, by force if asking does not do it. */
export async function stopWorker(context: Context, { id, process, mark }: Run & { mark: string }): Promise<Run> {
  const processes = await context.adapters.processes();
  if (!(await processes.stopTree(process, mark)))
    throw failed(
      "worker_survives",
      `A process of run ${id} would not end.`,
      `Wait a moment, then run t3 ultrawork stop ${id}`,
    );
  await context.store.write((tx) => closeDeadRuns(tx, (each) => processes.isAlive(each)));
  return readRun(context.store, id);
}
