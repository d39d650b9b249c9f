import { ticketName } from "../../core/machines/ticket.js";
import { refused } from "../../core/problems.js";
import { oneLine } from "../../core/text.js";
import type { Audience, Context } from "../../runtime/context.js";
import { type Pool, serve } from "../../runtime/serve.js";
import { readSettings, type Settings } from "../../runtime/settings.js";
import { withLockIfFree } from "../../store/locks.js";
import { readLoops } from "../../store/loops.js";
import { saveWorker } from "../../store/presence.js";
import { enqueueTask, latestTask, moveTask } from "../../store/tasks.js";
import { workerHandler } from "./handler.js";
import { cadenceOf, LOOP_KIND, loopKey, loopNames } from "./loops.js";
import { liveWorker, writingSlots } from "./state.js";
import { writeStatusline } from "./statusline.js";

const STATUSLINE_PAUSE_MS = 500;

/** Steps that run an agent or the project's code take a writing slot. The rest are quick, and must not queue behind those. */
const poolsFor = (settings: Settings): Pool[] => [
  {
    name: "writing",
    slots: writingSlots(settings),
    kinds: ["triage", "scope", "start", "plan", "code", "test", "review", "ship", "retro", "review_pull"],
  },
  { name: "merging", slots: 4, kinds: ["clear", "merge", "cleanup"] },
  { name: "chores", slots: 2, kinds: ["admit", "post", "sync", "requeue", "tidy", "housekeep", "backup"] },
];

/** Gives each enabled loop a task, takes a disabled one's away, and brings a tick forward if its cadence was shortened. */
function reconcileLoops({ store, machine }: Context, settings: Settings): Promise<void> {
  return store.write(async (tx) => {
    for (const { name, enabled, last_run_at, failures } of await readLoops(tx, loopNames)) {
      const key = loopKey(name);
      const task = await latestTask(tx, { key });
      const isOpen = task && ["pending", "claimed", "parked"].includes(task.state);
      const isOverdue = failures === 0 && (last_run_at ?? 0) + cadenceOf(name, settings) * 1000 <= tx.now;
      if (enabled && !isOpen) await enqueueTask(tx, { kind: LOOP_KIND, key, machine, ticket_id: null });
      else if (!enabled && isOpen) await moveTask(tx, task, "cancel");
      else if (task?.state === "parked" && isOverdue) await moveTask(tx, task, "wake");
    }
  });
}

/** A log of several tickets at once: each line says when, and about which. */
function logTo(audience: Audience, now: () => number): Audience {
  const line = (text: string) =>
    audience.output(`${new Date(now()).toISOString().slice(0, 19)}Z ${oneLine(text).slice(0, 400)}`);
  const worthLogging = /^(ticket\.(added|moved)|task\.|account\.|approval\.requested|question\.asked|remark)/;
  return {
    event({ kind, ticket_id, message }) {
      if (worthLogging.test(kind))
        line(ticket_id && kind !== "ticket.added" ? `${ticketName(ticket_id)} ${message}` : message);
    },
    note: line,
    output: () => {},
    activity: () => {},
    yieldTerminal: () => false,
  };
}

/** Runs `work` as the worker: in no directory and no overlay, and leaving part of each forge's quota to the user. */
export async function asWorker<T>(caller: Context, work: (context: Context) => Promise<T>): Promise<T> {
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

/** Does all that is due, without the loops, and returns when only waiting is left. */
export const workUntilIdle = (context: Context): Promise<void> =>
  serve(context, {
    handler: workerHandler,
    untilIdle: true,
    onRound: async () => {},
    async pools() {
      const settings = await readSettings(context, undefined);
      return settings.loop_runner_enabled ? poolsFor(settings) : [];
    },
  });

async function serveForEver(context: Context): Promise<void> {
  let statusline: NodeJS.Timeout | undefined;
  let writing = Promise.resolve();
  const refresh = () => {
    statusline = undefined;
    writing = writeStatusline(context).then(
      () => {},
      () => {},
    );
  };
  await serve(context, {
    handler: workerHandler,
    async onRound() {
      statusline ??= setTimeout(refresh, STATUSLINE_PAUSE_MS);
    },
    async pools() {
      const settings = await readSettings(context, undefined);
      if (!settings.loop_runner_enabled) return [];
      await reconcileLoops(context, settings);
      return [...poolsFor(settings), { name: "loops", slots: 2, kinds: [LOOP_KIND] }];
    },
  });
  clearTimeout(statusline);
  await writing;
}

/** Works until it is signalled. There is one for each store on a machine, by a lock that dies with its process. */
export const runWorker = (caller: Context): Promise<void> =>
  asWorker(caller, async (context) => {
    const { store, machine, audience } = context;
    const process = (await context.adapters.processes()).self();
    const hasRun = await withLockIfFree(context, "worker", async () => {
      await store.write((tx) => saveWorker(tx, machine, { process, started_at: tx.now }));
      const { loop_runner_enabled } = await readSettings(context, undefined);
      audience.note(
        `The worker has started${loop_runner_enabled ? "" : ", and will do nothing until loop_runner_enabled is true"}.`,
      );
      await serveForEver(context);
      await store.write((tx) => saveWorker(tx, machine));
      await writeStatusline(context);
    });
    if (!hasRun)
      throw refused(
        "worker_running",
        `A worker is already running, as process ${(await liveWorker(context))?.pid ?? "unknown"}.`,
        "t3 worker status",
      );
  });
