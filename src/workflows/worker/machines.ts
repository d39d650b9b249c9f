import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isTimeZone } from "../../core/posture.js";
import { asFailure, badUsage, Failure, refused } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import {
  forgetLeftover,
  listLeftovers,
  listWorkers,
  markSeen,
  noteHome,
  noteTimeZone,
  strandedTasks,
  tasksByMachine,
  workspacesByMachine,
} from "../../store/machines.js";
import { saveWorker } from "../../store/presence.js";
import { enqueueOnce } from "../../store/tasks.js";
import { listRegistrations } from "../projects/registrations.js";
import { liveWorker } from "./state.js";

const LONGEST_BEAT_MS = 10_000;
/** After an outage every worker looks silent, so each gives the others this many beats to be heard from again. */
const BEATS_BEFORE_JUDGING = 4;

export const machineStates = ["running", "stopped", "lost"] as const;

/** A machine that has not been heard from since this time is lost. */
export const lostBefore = async (context: Context): Promise<number> =>
  (await readSettings(context, undefined)).machine_lost_seconds * -1000 + context.now();

/** Each machine's worker. This machine can see whether its own is alive. Any other has to keep saying so. */
export async function readWorkers(context: Context) {
  const [since, own] = [await lostBefore(context), await liveWorker(context)];
  return (await listWorkers(context.store))
    .filter(({ machine }) => context.store.isShared || machine === context.machine)
    .map((worker) => ({
      ...worker,
      isLost: worker.machine === context.machine ? !own : worker.seen_at < since,
    }));
}

/** This machine, and then every other that has a worker, an open task or a workspace. */
export async function listMachines(context: Context) {
  const { store, machine: here } = context;
  const workers = await readWorkers(context);
  const [tasks, workspaces] = [await tasksByMachine(store), await workspacesByMachine(store)];
  const leftovers = await listLeftovers(store);
  const others = store.isShared ? [workers, tasks, workspaces, leftovers].flat().map(({ machine }) => machine) : [];

  return [...new Set([here, ...others.filter(Boolean).sort()])].map((name) => {
    const its = <Row extends { machine: string }>(rows: Row[]) =>
      rows.filter(({ machine }) => machine === name || !store.isShared);
    const sum = (rows: { total: number }[]) => rows.reduce((all, { total }) => all + total, 0);
    const inState = (wanted: string) => sum(its(tasks).filter(({ state }) => state === wanted));
    const [worker] = its(workers);
    const state: (typeof machineStates)[number] = worker ? (worker.isLost ? "lost" : "running") : "stopped";
    return {
      name,
      here: name === here,
      state,
      seen_at: store.isShared ? worker?.seen_at : undefined,
      tasks: { claimed: inState("claimed"), pending: inState("pending"), parked: inState("parked") },
      workspaces: sum(its(workspaces)),
      left_behind: its(leftovers),
    };
  });
}

/** For a machine that will not come back. The ledger keeps what it was known to hold. */
export async function forgetMachine(context: Context, name: string): Promise<void> {
  const machine = (await listMachines(context)).find((known) => known.name === name);
  if (!machine) throw badUsage("unknown_machine", `There is no machine ${name}.`, "t3 worker status lists them.");
  if (machine.state === "running")
    throw refused("worker_running", `The worker on ${name} is running.`, "Run t3 worker stop there first.");
  await context.store.write(async (tx) => {
    await saveWorker(tx, name);
    for (const leftover of machine.left_behind) await forgetLeftover(tx, leftover);
    await tx.log({ kind: "machine.forgotten", message: `Forgot the machine ${name}` });
  });
}

/** A machine that lacks an overlay or a clone would take the others' tasks, and fail them. */
async function requireOverlays(context: Context): Promise<void> {
  if (!(await readWorkers(context)).some(({ machine, isLost }) => machine !== context.machine && !isLost)) return;
  const { overlayById } = await import("../projects/overlays.js");
  const { openProject } = await import("../projects/project.js");
  for (const { name } of await listRegistrations(context)) {
    try {
      await openProject(context, await overlayById(context, name));
    } catch (error) {
      const problems = asFailure(error).problems.map((problem) => ({
        ...problem,
        message: `This machine cannot join the others until it has ${name}: ${problem.message}`,
      }));
      throw new Failure("refused", problems, { cause: error });
    }
  }
}

export async function joinMachines(context: Context): Promise<void> {
  await requireOverlays(context);
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  await context.store.write(async (tx) => {
    await noteHome(tx, context.userHome);
    // A host whose TZ is a POSIX rule has no name for its zone.
    await noteTimeZone(tx, timeZone && isTimeZone(timeZone) ? timeZone : "UTC");
  });
}

/** Queues a rescue for each lost machine, and again whenever more of its tasks have become due. */
async function noticeLostMachines(context: Context): Promise<void> {
  const { store, machine: here } = context;
  const lost = await strandedTasks(store, await lostBefore(context), here)
    .select((eb) => ["tasks.machine", "seen_at", eb.fn.max("moved_at").as("latest")])
    .groupBy(["tasks.machine", "seen_at"])
    .execute();
  for (const { machine, seen_at, latest } of lost) {
    const key = `rescue ${machine} ${seen_at} ${latest}`;
    await store.write((tx) =>
      enqueueOnce(tx, { kind: "rescue", key, machine: here, chore: { kind: "rescue", machine } }),
    );
  }
}

/** Tells the other machines that this one is alive, and watches for those that are not, until the signal ends it. */
export async function keepInTouch(context: Context): Promise<void> {
  const { store, machine, signal } = context;
  let [beats, pause, lastBeat] = [0, LONGEST_BEAT_MS, 0];
  while (!signal.aborted) {
    try {
      await store.write((tx) => markSeen(tx, machine));
      beats = performance.now() - lastBeat < 3 * pause ? beats + 1 : 1;
      lastBeat = performance.now();
      pause = Math.min(LONGEST_BEAT_MS, (context.now() - (await lostBefore(context))) / 4);
      if (beats >= BEATS_BEFORE_JUDGING) await noticeLostMachines(context);
      for (const leftover of await listLeftovers(store))
        if (leftover.machine === machine && !existsSync(leftover.dir))
          await store.write((tx) => forgetLeftover(tx, leftover));
    } catch {
      // The worker's own round says what is wrong with the store.
      beats = 0;
    }
    await sleep(pause, undefined, { signal }).catch(() => {});
  }
}
