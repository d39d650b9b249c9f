import { isAgentShell } from "../core/environment.js";
import type { Transaction } from "../store/store.js";
import { wakeAll } from "../store/tasks.js";
import type { Context } from "./context.js";
import { parseSetting } from "./settings/parse.js";
import type { Setting } from "./settings/setting.js";
import { type SettingKey, settingKeys, settingTable } from "./settings/table.js";

export type Settings = { [Key in SettingKey]: (typeof settingTable)[Key]["fallback"] };

export const settingSources = ["environment", "overlay", "autonomy", "global", "default"] as const;

export interface SettingValue {
  key: SettingKey;
  value: unknown;
  source: (typeof settingSources)[number];
}

export const variableOf = (key: SettingKey): string => `T3_${key.toUpperCase()}`;

const otherVariables: Partial<Record<SettingKey, string>> = {
  loop_cadence_seconds: "T3_LOOP_CADENCE",
  maintainer_enabled: "T3X_MAINTAINER_ENABLED",
  maintainer_poll_ms: "T3X_MAINTAINER_POLL_MS",
};

function fromEnvironment({ env, actor }: Context, key: SettingKey): unknown {
  const variable = env[variableOf(key)] ? variableOf(key) : (otherVariables[key] ?? "");
  const text = env[variable];
  if (!text) return undefined;
  const value = parseSetting(key, text, variable);
  const { fromAgents }: Setting<unknown> = settingTable[key];
  // An agent chooses its own environment, so it must not be a way to loosen a gate.
  return (actor === "agent" || isAgentShell(env)) && fromAgents && !fromAgents.includes(value) ? undefined : value;
}

/**
 * A tier that the user has chosen pins other settings, unless the environment or the overlay says otherwise. No tier
 * touches `on_behalf_post_mode` or `require_human_approval_to_merge`.
 */
function withAutonomy(values: SettingValue[]): SettingValue[] {
  const tier = values.find(({ key, source }) => key === "autonomy" && source !== "default")?.value;
  const pinned: Partial<Settings> = {
    ...(Boolean(tier) && { mode: tier === "babysit" ? "interactive" : "auto" }),
    ...(tier === "full" && { require_human_approval_to_answer: false }),
  };
  return values.map((setting) => {
    const yields = setting.source === "default" || (setting.key === "mode" && setting.source === "global");
    return yields && setting.key in pinned ? { ...setting, value: pinned[setting.key], source: "autonomy" } : setting;
  });
}

/** Every setting's value and where it came from: the environment, the overlay's row, the global row or the default. */
export async function explainSettings(context: Context, overlay: string | undefined): Promise<SettingValue[]> {
  const rows = await context.store.db
    .selectFrom("settings")
    .selectAll()
    .where("scope", "in", ["", overlay ?? ""])
    .execute();
  const values = settingKeys.map((key): SettingValue => {
    const value = fromEnvironment(context, key);
    if (value !== undefined) return { key, value, source: "environment" };
    const ofKey = rows.filter((row) => row.key === key);
    const row = ofKey.find(({ scope }) => scope !== "") ?? ofKey[0];
    if (row) return { key, value: row.value, source: row.scope === "" ? "global" : "overlay" };
    return { key, value: settingTable[key].fallback, source: "default" };
  });
  return withAutonomy(values);
}

export async function readSettings(context: Context, overlay: string | undefined): Promise<Settings> {
  const values = await explainSettings(context, overlay);
  // Each value was checked against its schema when it was written or read from the environment.
  return Object.fromEntries(values.map(({ key, value }) => [key, value])) as Settings;
}

/** An undefined value removes the row. An undefined overlay means the global one. */
export async function putSetting(tx: Transaction, overlay: string | undefined, key: SettingKey, value: unknown) {
  const row = { scope: overlay ?? "", key };
  await tx.db
    .deleteFrom("settings")
    .where((eb) => eb.and(row))
    .execute();
  if (value !== undefined)
    await tx.db
      .insertInto("settings")
      .values({ ...row, value: JSON.stringify(value) })
      .execute();
  const message = `${key} was ${value === undefined ? "unset" : "set"} for ${overlay ?? "every overlay"}`;
  await tx.log({ kind: "setting.changed", message, data: { ...row, value } });
  // A cap may just have been raised.
  await wakeAll(tx, "limit");
  tx.ring();
}

export const writeSetting = ({ store }: Context, overlay: string | undefined, key: SettingKey, value: unknown) =>
  store.write((tx) => putSetting(tx, overlay, key, value));
