import type { Signal } from "../../core/signals.js";
import { readSettings, type Settings } from "../../runtime/settings.js";
import { listRegistrations } from "../projects/registrations.js";
import type { Scan } from "../worker/scanners/scanner.js";

/** Runs a part of a scan for each registered overlay, and for each unregistered repository that has the setting itself. */
export async function eachOverlayWith(
  { context, part }: Scan,
  key: keyof Settings,
  work: (overlay: string, settings: Settings) => Promise<void>,
): Promise<Signal[]> {
  const rows = await context.store.db.selectFrom("settings").select("scope").where("key", "=", key).execute();
  const paths = rows.map(({ scope }) => scope).filter((scope) => scope.startsWith("/"));
  for (const overlay of [...(await listRegistrations(context)).map(({ name }) => name), ...paths]) {
    await part(overlay, async () => {
      const settings = await readSettings(context, overlay);
      if (settings.loop_runner_enabled) await work(overlay, settings);
      return [];
    });
  }
  return [];
}
