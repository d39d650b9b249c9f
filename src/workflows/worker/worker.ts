import { ticketName } from "../../core/machines/ticket.js";
import { type PoolName, poolOfKind } from "../../core/pools.js";
import type { Chore } from "../../core/signals.js";
import { oneLine } from "../../core/text.js";
import { isoTime } from "../../core/time.js";
import { type Audience, type Context, noAudience } from "../../runtime/context.js";
import { type Pool, serve } from "../../runtime/serve.js";
import { readSettings, type Settings } from "../../runtime/settings.js";
import { withLockIfFree } from "../../store/locks.js";
import { readLoops } from "../../store/loops.js";
import { restartWaits } from "../../store/machines.js";
import { saveWorker } from "../../store/presence.js";
import type { StepName } from "../deliver/steps.js";
import { replaceFile } from "../files.js";
import { workerHandler } from "./handler.js";
import { loopNames, scheduleLoops, toLoopName } from "./loops.js";
import { joinMachines, keepInTouch } from "./machines.js";
import { liveWorker, requireLoopsOn, workerProcessFile, workerRunning, writingSlots } from "./state.js";
import { keepStatusline, writeStatusline } from "./statusline.js";
import { tick } from "./tick.js";

// A kind of task with no pool would never be claimed.
poolOfKind satisfies Record<StepName | Chore["kind"], PoolName>;

const poolsFor = (settings: Settings): Pool[] => [
  { name: "writing", slots: writingSlots(settings) },
  { name: "merging", slots: 4 },
  { name: "chores", slots: 2 },
];

/** A log of several tickets at once: each line says when, and about which. */
function logTo(audience: Audience, now: () => number): Audience {
  const line = (text: string) => audience.output(`${isoTime(now()).slice(0, 19)}Z ${oneLine(text).slice(0, 400)}`);
  const worthLogging = /^(ticket\.(added|moved)|task\.|account\.|approval\.requested|question\.asked|remark)/;
  return {
    ...noAudience,
    event({ kind, ticket_id, message }) {
      if (worthLogging.test(kind))
        line(ticket_id && kind !== "ticket.added" ? `${ticketName(ticket_id)} ${message}` : message);
    },
    note: line,
  };
}

/** Runs `work` as the worker: in no directory and no overlay, and leaving part of each forge's quota to the user. */
async function asWorker<T>(caller: Context, work: (context: Context) => Promise<T>): Promise<T> {
  const { forge_quota_reserve: quotaReserve } = await readSettings(caller, undefined);
  const env = { ...caller.env, T3_HOME: caller.home };
  const context = caller.open({
    actor: "worker",
    cwd: caller.home,
    env,
    overlay: undefined,
    quotaReserve,
    audience: logTo(caller.audience, caller.now),
  });
  return work(context).finally(() => context.store.close());
}

/** Runs `work` as this store's only worker on the machine, by a lock that dies with its process. False if there is one. */
const asOnlyWorker = (context: Context, work: () => Promise<void>) =>
  withLockIfFree(context, "worker", async () => {
    const { store, machine } = context;
    if (store.isShared) await joinMachines(context);
    const process = (await context.adapters.processes()).self();
    replaceFile(workerProcessFile(context), process);
    await store.write((tx) => saveWorker(tx, machine, { process, started_at: tx.now, seen_at: tx.now }));
    const done = new AbortController();
    const inTouch = store.isShared && keepInTouch({ ...context, signal: done.signal });
    await work().finally(() => {
      done.abort();
      return inTouch;
    });
    await store.write(async (tx) => {
      await saveWorker(tx, machine);
      if (store.isShared) await restartWaits(tx, machine);
    });
  });

/** Does all that is due, without the loops, and returns when only waiting is left. */
async function workUntilIdle(context: Context): Promise<void> {
  async function pools() {
    const settings = await readSettings(context, undefined);
    return settings.loop_runner_enabled ? poolsFor(settings) : [];
  }
  if (!(await asOnlyWorker(context, () => serve(context, { handler: workerHandler, untilIdle: true, pools }))))
    context.audience.note("A worker is running, so the work is left to it.");
}

/** Ticks the named loops, or else those that are on, and then with `work` does what is due. */
export async function tickByHand(caller: Context, typed: readonly string[] | undefined, work: boolean) {
  await requireLoopsOn(caller);
  const enabled = (await readLoops(caller.store, loopNames)).filter((loop) => loop.enabled).map(({ name }) => name);
  return asWorker(caller, async (context) => {
    const ticked = await tick(context, typed?.map(toLoopName) ?? enabled);
    if (work) await workUntilIdle(context);
    context.signal.throwIfAborted();
    return { ticked, statusline: await writeStatusline(context) };
  });
}

async function serveForEver(context: Context): Promise<void> {
  // The worker mostly waits. Left to itself, V8 would keep 50 MiB more after a busy spell, for no gain in speed.
  (await import("node:v8")).setFlagsFromString("--semi-space-growth-factor=1 --optimize-for-size --no-opt");
  const { loop_runner_enabled } = await readSettings(context, undefined);
  const caveat = loop_runner_enabled ? "" : ", and will do nothing until loop_runner_enabled is true";
  context.audience.note(`The worker has started${caveat}.`);
  const statusline = keepStatusline(context);
  await serve(context, {
    handler: workerHandler,
    onRound: statusline.refreshSoon,
    async pools() {
      const settings = await readSettings(context, undefined);
      if (!settings.loop_runner_enabled) return [];
      await scheduleLoops(context, settings);
      return [...poolsFor(settings), { name: "loops", slots: 2 }];
    },
  }).finally(statusline.stop);
}

/** Works until it is signalled. */
export const runWorker = (caller: Context): Promise<void> =>
  asWorker(caller, async (context) => {
    if (!(await asOnlyWorker(context, () => serveForEver(context))))
      throw workerRunning((await liveWorker(context))?.pid);
    await writeStatusline(context);
  });
