import type { Context } from "../../../runtime/context.js";
import { readSettings } from "../../../runtime/settings.js";
import { dreamsOf } from "../../../store/dreams.js";
import type { Scanner } from "../../worker/scanners/scanner.js";
import { eachOverlay } from "../overlays.js";
import type { Pass } from "./dream.js";

const SLOT_HOUR = 4;

/** The last time that it was 04:00 on this machine. A laptop that slept through it dreams when it wakes. */
function lastSlot(now: number): number {
  const slot = new Date(now);
  if (slot.getHours() < SLOT_HOUR) slot.setDate(slot.getDate() - 1);
  return slot.setHours(SLOT_HOUR, 0, 0, 0);
}

/** The day's pass, or why there is none. It leaves alone what a person has brought back by undoing one. */
export async function dreamIfDue(context: Context, overlay: string): Promise<Pass | "off" | "not_due"> {
  if (!(await readSettings(context, overlay || undefined)).dream_enabled) return "off";
  const dreams = dreamsOf(context.store, overlay);
  if (await dreams.select("id").where("at", ">=", lastSlot(context.now())).executeTakeFirst()) return "not_due";
  const undone = await dreams.select("data").where("state", "=", "undone").execute();
  const spare = undone.flatMap(({ data }) => data.removed.map(({ digest }) => digest));
  return (await import("./dream.js")).dream(context, overlay, { spare });
}

export const dreamScanner: Scanner = (scan) =>
  eachOverlay(scan, async (overlay) => {
    const pass = await dreamIfDue(scan.context, overlay);
    if (typeof pass !== "string" && pass.lost.length > 0) throw (await import("./dream.js")).rejectionOf(pass);
  });
