import { openTaskStates } from "../../core/machines/task.js";
import { rowTaskKey } from "../../core/notion/chores.js";
import type { Overlay } from "../../core/overlay.js";
import type { Signal } from "../../core/signals.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { overlayById } from "../projects/overlays.js";
import { listRegistrations } from "../projects/registrations.js";
import type { Scanner } from "../worker/scanners/scanner.js";
import { BRIDGE_KIND } from "./provenance.js";

/** A row exists from the moment that somebody starts to type it. */
const STILL_TYPING_MS = 5 * 60_000;
const ROWS_PER_TICK = 20;

async function scanDatabase(context: Context, overlay: Overlay, day: string): Promise<Signal[]> {
  const { bridge } = overlay.notion ?? {};
  if (!bridge) return [];
  const [{ connect }, { chooseSource }] = await Promise.all([import("./connect.js"), import("./pages.js")]);
  const { db } = context.store;
  const { notion } = await connect(context, overlay);
  const filed = await db
    .selectFrom("claims")
    .select("url")
    .where("kind", "=", BRIDGE_KIND)
    .where("ref", "is not", null)
    .execute();
  const tasks = await db.selectFrom("tasks").select(["key", "state"]).where("kind", "=", "notion_row").execute();
  const done = new Set(filed.map(({ url }) => url));

  const signals: Signal[] = [];
  for await (const row of notion.query(await chooseSource(notion, bridge.database, bridge.source), bridge.filter)) {
    const isReady = row.state === "live" && row.title.trim() && context.now() - row.editedAt >= STILL_TYPING_MS;
    if (!isReady || done.has(row.url)) continue;
    // A row that was denied, or that failed, gets another go once it has been edited, and on the next day.
    const key = `${rowTaskKey(row.id)} ${row.editedAt} ${day}`;
    const isInHand = tasks.some((task) =>
      openTaskStates.some((state) => state === task.state)
        ? task.key?.startsWith(rowTaskKey(row.id))
        : task.key === key,
    );
    if (!isInHand && signals.push({ kind: "notion_row", overlay: overlay.id, page: row.id, key }) === ROWS_PER_TICK)
      break;
  }
  return signals;
}

export const bridgeScanner: Scanner = async ({ context, day, part }) => {
  const signals = [];
  for (const { name } of await listRegistrations(context)) {
    const scan = async () =>
      (await readSettings(context, name)).loop_runner_enabled
        ? scanDatabase(context, await overlayById(context, name), day)
        : [];
    signals.push(...(await part(name, scan)));
  }
  return signals;
};
