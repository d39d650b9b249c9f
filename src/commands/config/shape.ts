import * as z from "zod";
import type { Context } from "../../runtime/context.js";
import {
  explainSettings,
  settingSources,
  type SettingValue,
  variableOf,
  writeSetting,
} from "../../runtime/settings.js";
import type { SettingKey } from "../../runtime/settings/table.js";
import { currentPlace } from "../../workflows/projects/overlays.js";
import { namedOverlay } from "../shapes.js";

export const keyInput = z.string().describe("The setting's name");

export const settingShape = z.object({ key: z.string(), value: z.unknown(), source: z.enum(settingSources) });

export const changeShape = z.object({
  key: z.string(),
  value: z.unknown(),
  scope: z.enum(["global", "overlay"]),
  overlay: z.string().nullable(),
});

export const showValue = (value: unknown): string =>
  typeof value === "string" && value ? value : JSON.stringify(value);

export const showScope = ({ overlay }: z.output<typeof changeShape>): string =>
  overlay ? `for the overlay ${overlay}` : "globally";

export const settingsHere = async (context: Context): Promise<SettingValue[]> =>
  explainSettings(context, (await currentPlace(context))?.overlay.id);

/** Only `--overlay` scopes a write. An undefined value removes it. */
export async function changeSetting(
  context: Context,
  key: SettingKey,
  value: unknown,
): Promise<z.output<typeof changeShape>> {
  const named = await namedOverlay(context);
  const overlay = context.overlay?.by === "flag" ? named : undefined;
  await writeSetting(context, overlay, key, value);
  // A broken overlay is no reason to report a write that worked as a failure.
  const here = named ?? (await currentPlace(context).catch(() => undefined))?.overlay.id;
  const { source } = (await explainSettings(context, here)).find((setting) => setting.key === key) ?? {};
  if (source === "environment") context.audience.note(`${variableOf(key)} is set, and overrides this.`);
  if (source === "autonomy" && value !== undefined)
    context.audience.note("The autonomy tier overrides this. Change that tier, or set this with --overlay NAME.");
  if (source === "overlay" && !overlay)
    context.audience.note(`The overlay ${here} has a value of its own, which overrides this.`);
  return { key, value: value ?? null, scope: overlay ? "overlay" : "global", overlay: overlay ?? null };
}
