import { conductOf } from "../../core/posture.js";
import { openTaskStates } from "../../core/machines/task.js";
import { badUsage } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import { currentPosture } from "../../runtime/posture.js";
import type { Context } from "../../runtime/context.js";
import { readSettings, type Settings } from "../../runtime/settings.js";
import { readLoops, updateLoops } from "../../store/loops.js";
import type { Task } from "../../store/schema.js";
import type { Reader, Transaction } from "../../store/store.js";
import { enqueueTask, moveTask } from "../../store/tasks.js";
import type { Scanner } from "./scanners/scanner.js";

interface Loop {
  about: string;
  /** Seconds between its ticks, where that is not `loop_cadence_seconds`. */
  every?: number | ((settings: Settings) => number);
  /** It takes on new work, and so rests on holiday. */
  takesWork?: boolean;
  load(): Promise<Scanner>;
}

const HOUR = 3600;
const forge = () => import("./scanners/forge.js");
const local = () => import("./scanners/local.js");

/** Until Slack is set up, its loops are as slow as any other, and load nothing. */
const withSlack = (seconds: number, load: Loop["load"]): Pick<Loop, "every" | "load"> => ({
  every: ({ slack_enabled, loop_cadence_seconds }) =>
    Math.min(slack_enabled ? seconds : Infinity, loop_cadence_seconds),
  load: async () => async (scan) => (scan.settings.slack_enabled ? (await load())(scan) : []),
});

/** Every loop. A new one is a scanner and a row here. */
export const loops: ReadonlyMap<string, Loop> = new Map(
  Object.entries<Loop>({
    assigned_issues: {
      about: "Takes up issues assigned to you, where pick_up_assigned is on",
      takesWork: true,
      load: async () => (await forge()).assignedIssues,
    },
    my_prs: {
      about: "Notices CI, reviews, conflicts and merges on t3's pull requests",
      load: async () => (await forge()).myPulls,
    },
    review_requests: {
      about: "Finds pull requests that await your review",
      takesWork: true,
      load: async () => (await forge()).reviewRequests,
    },
    maintainer: {
      about: "Triages new issues where the maintainer is on, and lands nothing",
      // Each repository has its own time, so the loop only has to come round often enough to meet it.
      every: ({ maintainer_enabled, maintainer_poll_ms, loop_cadence_seconds }) =>
        maintainer_enabled ? maintainer_poll_ms / 10_000 : Math.min(loop_cadence_seconds, maintainer_poll_ms / 1000),
      takesWork: true,
      load: async () => (await import("../maintainer/scanner.js")).maintainerScanner,
    },
    slack: {
      about: "Sends you questions, approvals and digests in Slack, and hears your replies",
      ...withSlack(10, async () => (await import("../inbox/scanner.js")).inboxScanner),
    },
    slack_mentions: {
      about: "Finds where you are mentioned in Slack, and drafts replies in the channels of answer_in",
      takesWork: true,
      ...withSlack(60, async () => (await import("../inbox/mentions.js")).mentionScanner),
    },
    notion_bridge: {
      about: "Files an issue for each new row of the Notion database that an overlay names",
      takesWork: true,
      load: async () => (await import("../notion/bridge-scanner.js")).bridgeScanner,
    },
    jobs: {
      about: "Starts the jobs of scheduled_jobs that are due",
      every: HOUR,
      takesWork: true,
      load: async () => (await import("../learning/jobs/scanner.js")).jobScanner,
    },
    dream: {
      about: "Consolidates memories once a day, where dream_enabled is on",
      every: HOUR,
      load: async () => (await import("../learning/dream/tick.js")).dreamScanner,
    },
    claims: {
      about: "Reads your posts again, to find edits and deletions",
      load: async () => (await import("../posts/drift.js")).claimScanner,
    },
    proposals: {
      about: "Takes directives and experiments further, where they are on",
      load: async () => (await import("../learning/proposals/scanner.js")).proposalScanner,
    },
    task_queue: {
      about: "Queues the last steps of tickets that were merged by hand",
      load: async () => (await local()).taskQueue,
    },
    stale_work: {
      about: "Points out tickets that have stopped moving",
      every: HOUR,
      load: async () => (await local()).staleWork,
    },
    cleanup: {
      about: "Removes finished workspaces, old tasks and old transcripts",
      every: HOUR,
      load: async () => (await local()).cleanup,
    },
    store_backup: {
      about: "Copies the store once a day, and keeps a week of copies",
      every: HOUR,
      load: async () => (await local()).storeBackup,
    },
  }),
);

export const loopNames = [...loops.keys()];

export function toLoopName(typed: string): string {
  const name = typed.replaceAll("-", "_");
  if (loops.has(name)) return name;
  throw badUsage("unknown_loop", `There is no loop ${typed}.`, suggest(name, loopNames, "t3 loops list shows them."));
}

export function cadenceOf(name: string, settings: Settings): number {
  const every = settings.loop_cadences[name] ?? loops.get(name)?.every ?? settings.loop_cadence_seconds;
  return typeof every === "number" ? every : every(settings);
}

export const isResting = (name: string, settings: Settings, now: number): boolean =>
  Boolean(loops.get(name)?.takesWork) && !conductOf[currentPosture(settings, now).posture].takesNewWork;

/** Each enabled loop is one task, which parks itself until its next tick. */
export const LOOP_KIND = "loop";

export const loopKey = (name: string): string => `${LOOP_KIND} ${name}`;

/** Each loop's record, with its open task if it has one. */
async function readTimers(reader: Reader) {
  const tasks: Task[] = await reader.db
    .selectFrom("tasks")
    .selectAll()
    .where("key", "in", loopNames.map(loopKey))
    .where("state", "in", openTaskStates)
    .execute();
  const rows = await readLoops(reader, loopNames);
  return rows.map((row) => ({ ...row, task: tasks.find(({ key }) => key === loopKey(row.name)) }));
}

/** The changes that give each enabled loop a task, and take a disabled one's away. */
async function timerChanges(reader: Reader, { machine, now }: Context, settings: Settings) {
  return (await readTimers(reader)).flatMap(({ name, enabled, task }): ((tx: Transaction) => Promise<unknown>)[] => {
    if (!task)
      return enabled
        ? [(tx) => enqueueTask(tx, { kind: LOOP_KIND, key: loopKey(name), machine, ticket_id: null })]
        : [];
    if (!enabled) return [(tx) => moveTask(tx, task, "cancel")];
    // Its cadence has been shortened, or the clock put back.
    const isTooFarOff =
      task.waiting?.kind === "schedule" && (task.wake_at ?? 0) > now() + cadenceOf(name, settings) * 1000;
    return isTooFarOff ? [(tx) => moveTask(tx, task, "wake")] : [];
  });
}

/** Every worker does this in every round, so it writes only when there is something to change. */
export async function scheduleLoops(context: Context, settings: Settings): Promise<void> {
  if ((await timerChanges(context.store, context, settings)).length === 0) return;
  await context.store.write(async (tx) => {
    for (const change of await timerChanges(tx, context, settings)) await change(tx);
  });
}

export async function listLoops(context: Context) {
  const settings = await readSettings(context, undefined);
  return (await readTimers(context.store)).map((loop) => ({
    ...loop,
    cadence: cadenceOf(loop.name, settings),
    about: loops.get(loop.name)?.about ?? "",
  }));
}

export const switchLoop = ({ store }: Context, name: string, enabled: boolean): Promise<void> =>
  store.write(async (tx) => {
    await updateLoops(tx, [name], () => ({ enabled: Number(enabled) }));
    await tx.log({ kind: "loop.switched", message: `The ${name} loop is ${enabled ? "on" : "off"}` });
    tx.ring();
  });
