import { startOfDay } from "../../../core/budget.js";
import { HOUR_MS } from "../../../core/time.js";
import type { Context } from "../../../runtime/context.js";
import { readSettings } from "../../../runtime/settings.js";
import type { Scanner } from "../../worker/scanners/scanner.js";
import { eachOverlay } from "../overlays.js";
import type { Pass } from "./dream.js";

const SLOT_MS = 4 * HOUR_MS;

/** The last time that it was four hours past midnight. A laptop that slept through it dreams when it wakes. */
const lastSlot = (now: number, timeZone: string | null): number => startOfDay(now - SLOT_MS, timeZone) + SLOT_MS;

/** The day's pass, or why there is none. It leaves alone what a person has brought back by undoing one. */
export async function dreamIfDue(context: Context, overlay: string): Promise<Pass | "off" | "not_due"> {
  const { dream_enabled, time_zone } = await readSettings(context, overlay || undefined);
  if (!dream_enabled) return "off";
  const dreams = (await import("../../../store/dreams.js")).dreamsOf(context.store, overlay);
  if (await dreams.select("id").where("at", ">=", lastSlot(context.now(), time_zone)).executeTakeFirst())
    return "not_due";
  const undone = await dreams.select("data").where("state", "=", "undone").execute();
  const spare = undone.flatMap(({ data }) => data.removed.map(({ digest }) => digest));
  return (await import("./dream.js")).dream(context, overlay, { spare });
}

export const dreamScanner: Scanner = (scan) =>
  eachOverlay(scan, async (overlay) => {
    const pass = await dreamIfDue(scan.context, overlay);
    if (typeof pass !== "string" && pass.lost.length > 0) throw (await import("./dream.js")).rejectionOf(pass);
  });
