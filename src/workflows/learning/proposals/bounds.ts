import { parseRunner } from "../../../core/runner-spec.js";
import type { Origin } from "../../../core/proposals.js";
import type { Context } from "../../../runtime/context.js";
import type { Setting } from "../../../runtime/settings/setting.js";
import { readSettings, type Settings } from "../../../runtime/settings.js";
import { type SettingKey, settingTable } from "../../../runtime/settings/table.js";

// A setting that is in none of these lists is a gate too, so that a new one is safe before anybody thinks of it.

/** These guard nothing, and may take any value. */
const tunable: readonly SettingKey[] = [
  "agent",
  "wip",
  "boost_concurrency",
  "retro",
  "loop_cadence_seconds",
  "loop_cadences",
  "maintainer_poll_ms",
  "idle_stop_minutes",
  "stale_days",
  "slack_digest_hours",
  "speak",
  "time_zone",
  "billing_cycle_day",
];
const onlyLowered = /^max_/;
const onlyExtended: readonly SettingKey[] = ["protected_branches"];

export const isGate = (key: SettingKey): boolean => !tunable.includes(key);

/** The values that an agent's environment may give a gate are those that cannot loosen it. */
const strictValuesOf = (key: SettingKey) => (settingTable[key] as Setting<unknown>).fromAgents ?? [];

/** What a proposal may do with a setting, in words. Undefined if nothing. */
export function allowanceOf(origin: Origin, key: SettingKey): string | undefined {
  if (!isGate(key)) return key === "agent" ? "any runner but a command" : "any value";
  // An experiment that fails is undone with nobody watching, and undoing a stricter gate would loosen it.
  if (origin === "experiment") return undefined;
  if (onlyLowered.test(key)) return "only a lower value";
  if (onlyExtended.includes(key)) return "only a longer list";
  return strictValuesOf(key).length > 0 ? `only ${strictValuesOf(key).join(" or ")}` : undefined;
}

/** The runners that have no sandbox. */
const commandsIn = (agent: unknown) =>
  (agent instanceof Object ? Object.values(agent) : [agent]).filter(
    (runner) => typeof runner === "string" && parseRunner(runner).kind === "command",
  );

/** `value` has passed the setting's schema. */
export function isWithinBounds(origin: Origin, key: SettingKey, value: unknown, settings: Settings): boolean {
  const current: unknown = settings[key];
  if (!allowanceOf(origin, key)) return false;
  if (!isGate(key)) return key !== "agent" || commandsIn(value).length === 0;
  if (onlyLowered.test(key)) return Number(value) <= Number(current);
  if (onlyExtended.includes(key)) return [current].flat().every((item) => [value].flat().includes(item));
  return strictValuesOf(key).includes(value);
}

/** A proposal changes what is stored, so it is weighed against that, whatever this process's environment says. */
export const storedSettings = (context: Context, scope: string): Promise<Settings> =>
  readSettings({ ...context, env: {} }, scope || undefined);
