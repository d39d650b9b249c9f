import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Signal } from "../../core/signals.js";
import type { Context } from "../../runtime/context.js";
import { readSettings, type Settings } from "../../runtime/settings.js";
import { listRegistrations } from "../projects/registrations.js";
import type { Scan } from "../worker/scanners/scanner.js";

/** The registered ones, and each unregistered repository on this machine that has tickets, memories or settings. */
async function overlaysInUse(context: Context): Promise<string[]> {
  const { db } = context.store;
  const used = await db
    .selectFrom("tickets")
    .select("overlay")
    .union(db.selectFrom("memories").select("overlay"))
    .union(db.selectFrom("settings").select("scope as overlay"))
    .execute();
  const paths = used.map(({ overlay }) => overlay).filter((id) => isAbsolute(id) && existsSync(join(id, ".git")));
  return [...(await listRegistrations(context)).map(({ name }) => name), ...paths.sort()];
}

/** Runs a part of a scan for each overlay whose loops are on. */
export async function eachOverlay(
  { context, part }: Scan,
  work: (overlay: string, settings: Settings) => Promise<Signal[] | void>,
): Promise<Signal[]> {
  const signals: Signal[] = [];
  for (const overlay of await overlaysInUse(context)) {
    const found = await part(overlay, async () => {
      const settings = await readSettings(context, overlay);
      return (settings.loop_runner_enabled && (await work(overlay, settings))) || [];
    });
    signals.push(...found);
  }
  return signals;
}
