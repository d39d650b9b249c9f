import { badUsage } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import type { Settings } from "../../runtime/settings.js";
import type { Scanner } from "./scanners/scanner.js";

interface Loop {
  about: string;
  /** Seconds between its ticks, where that is not `loop_cadence_seconds`. */
  every?: number;
  load(): Promise<Scanner>;
}

const HOUR = 3600;
const forge = () => import("./scanners/forge.js");
const local = () => import("./scanners/local.js");

/** Every loop. A new one is a scanner and a row here. */
export const loops: ReadonlyMap<string, Loop> = new Map(
  Object.entries({
    assigned_issues: {
      about: "Takes up issues assigned to you, where pick_up_assigned is on",
      load: async () => (await forge()).assignedIssues,
    },
    my_prs: {
      about: "Notices CI, reviews, conflicts and merges on t3's pull requests",
      load: async () => (await forge()).myPulls,
    },
    review_requests: {
      about: "Finds pull requests that await your review",
      load: async () => (await forge()).reviewRequests,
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

export const cadenceOf = (name: string, { loop_cadences, loop_cadence_seconds }: Settings): number =>
  loop_cadences[name] ?? loops.get(name)?.every ?? loop_cadence_seconds;

/** Each enabled loop is one task, which parks itself until its next tick. */
export const LOOP_KIND = "loop";

export const loopKey = (name: string): string => `${LOOP_KIND} ${name}`;
