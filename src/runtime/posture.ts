import { type Posture, scheduledPosture } from "../core/posture.js";
import type { Settings } from "./settings.js";

/** A posture that was set by hand holds until its time is up. Outside every span of a schedule, nobody is watching. */
export function currentPosture(
  settings: Settings,
  now: number,
): { posture: Posture; source: "hand" | "schedule" | "default" } {
  const { posture, posture_until, posture_schedule, time_zone } = settings;
  if (posture && (!posture_until || Date.parse(posture_until) > now)) return { posture, source: "hand" };
  if (posture_schedule.length === 0) return { posture: "reachable", source: "default" };
  return {
    posture: scheduledPosture(posture_schedule, now, time_zone ?? undefined) ?? "unattended",
    source: "schedule",
  };
}
