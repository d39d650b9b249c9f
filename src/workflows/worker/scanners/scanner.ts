import type { Signal } from "../../../core/signals.js";
import type { Context } from "../../../runtime/context.js";
import type { Settings } from "../../../runtime/settings.js";
import type { Project, Repo } from "../../projects/project.js";

/** What one tick shares between its scanners. */
export interface Scan {
  context: Context;
  settings: Settings;
  /** Names today, for what is done once a day. */
  day: string;
  /** An overlay, opened once for the tick. */
  open(this: void, overlay: string): Promise<Project>;
  /** Runs one part of a scan. A failure is reported under `label`, and costs only that part's signals. */
  part(this: void, label: string, work: () => Promise<Signal[]>): Promise<Signal[]>;
  /** Runs a part for each hosted repository of each registered overlay that `wants` it. */
  eachHostedRepo(
    this: void,
    wants: (settings: Settings) => boolean,
    work: (repo: Repo, overlay: string, settings: Settings) => Promise<Signal[]>,
  ): Promise<Signal[]>;
}

/** A scanner only looks. What is done about a signal is for `dispatch` to say. */
export type Scanner = (scan: Scan) => Promise<Signal[]>;
