import { join } from "node:path";
import type { ManagedRepo } from "../../core/guard/inquiry.js";
import { changedAt, readIfThere } from "./checkouts.js";

/** What the hook needs of the store and the overlays, so that it need open neither. */
export interface Snapshot {
  /** It is stale once any of these has changed. */
  inputs: [file: string, changedAt: number | null][];
  autoload: boolean;
  overlays: { id: string; autoload: boolean; skills: { name: string; file: string }[] }[];
  repos: ManagedRepo[];
  configuration: string[];
  /** Why an overlay could not be read. What was last known of it still holds. */
  warnings: string[];
}

export const snapshotFile = (home: string): string => join(home, "hooks", "snapshot.json");

/** The last one written, however old. */
export function readSnapshot(home: string): Snapshot | undefined {
  try {
    const snapshot: Snapshot = JSON.parse(readIfThere(snapshotFile(home)) ?? "");
    return Array.isArray(snapshot.inputs) ? snapshot : undefined;
  } catch {
    return undefined;
  }
}

export const isFresh = ({ inputs }: Snapshot): boolean => inputs.every(([file, time]) => changedAt(file) === time);

/** The skills that an overlay requires, and that are not among those given. */
export const skillsLacking = ({ overlays }: Snapshot, overlay: string | undefined, files: readonly string[]) =>
  overlays.find(({ id }) => id === overlay)?.skills.filter(({ file }) => !files.includes(file)) ?? [];
