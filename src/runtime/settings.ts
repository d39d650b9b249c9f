import * as z from "zod";
import { isAgentShell } from "../core/environment.js";
import { phases } from "../core/ports/runner.js";
import { badUsage } from "../core/problems.js";
import { parseRunner } from "../core/runner-spec.js";
import { suggest } from "../core/suggest.js";
import type { Transaction } from "../store/store.js";
import { wakeAll } from "../store/tasks.js";
import { agentSettings } from "./agent-settings.js";
import type { Context } from "./context.js";
import { experimentSettings } from "./experiment-settings.js";
import { machineSettings } from "./machine-settings.js";
import { notionSettings } from "./notion-settings.js";
import { leakSettings } from "./leak-settings.js";
import { learningSettings } from "./learning-settings.js";
import { pluginSettings } from "./plugin-settings.js";
import { presenceSettings } from "./presence-settings.js";
import { type Setting, setting } from "./setting.js";
import { slackSettings } from "./slack-settings.js";

const runner = z.string().refine((text) => Boolean(parseRunner(text)));
const seconds = z
  .int()
  .min(1)
  .max(7 * 24 * 3600);

const fraction = z.number().min(0).lt(1);

export const wipLevels = ["slow", "medium", "full", "boost"] as const;

export const settingTable = {
  agent: setting(
    () => z.union([runner, z.partialRecord(z.enum(["default", ...phases]), runner), z.null()]),
    null,
    'A runner, or one for each phase as {"default": …, "review": …}. Unset, t3 uses what is installed.',
    [],
  ),
  ...agentSettings,
  mode: setting(() => z.enum(["auto", "interactive"]), "auto", "interactive asks before every push and merge.", [
    "interactive",
  ]),
  require_human_approval_to_merge: setting(() => z.boolean(), true, "A person approves each merge.", [true]),
  user_identity_aliases: setting(
    () => z.array(z.string().min(1)),
    [],
    "Logins that are you on every forge, besides those of t3 identities.",
    [],
  ),
  max_ticket_usd: setting(() => z.number().positive(), 20, "The most that one ticket may spend on agents.", []),
  max_run_usd: setting(() => z.number().positive(), 10, "The most that one agent run may spend.", []),
  max_day_usd: setting(() => z.number().positive(), 100, "The most that all metered runs may spend in a day.", []),
  subscription_window_tokens: setting(
    () => z.int().positive(),
    5_000_000,
    "The effective tokens that your subscription allows in one window.",
    [],
  ),
  subscription_window_hours: setting(() => z.number().positive(), 5, "How long that window is.", []),
  subscription_reserve: setting(() => fraction, 0.3, "The share of the window that t3 leaves to you.", []),
  forge_quota_reserve: setting(
    () => fraction,
    0.2,
    "The share of a forge's request quota that the worker leaves to you.",
    [],
  ),
  billing_cycle_day: setting(() => z.int().min(1).max(28), 1, "The day of the month from which t3 cost counts."),
  max_attempts: setting(
    () => z.int().min(1).max(20),
    3,
    "How often the worker tries a step whose agent or forge fails.",
    [],
  ),
  agent_stall_seconds: setting(() => seconds, 1200, "How long an agent may show no sign of life.", []),
  max_rounds: setting(() => z.int().min(1).max(100), 4, "Coding runs for a ticket before it needs a person.", []),
  agent_timeout_seconds: setting(() => seconds, 3600, "The longest that one agent run may take.", []),
  command_timeout_seconds: setting(
    () => seconds,
    1800,
    "The longest that one check, setup command or git hook may take.",
  ),
  ci_start_seconds: setting(() => z.int().min(0), 180, "How long a pull request may have no checks before t3 asks."),
  idle_stop_minutes: setting(
    () => z.number().min(0),
    240,
    "How long a ticket's services run unused before they stop. 0 is for ever.",
  ),
  loop_runner_enabled: setting(
    () => z.boolean(),
    true,
    "The kill switch. While it is false, the worker starts no step and no loop.",
    [false],
  ),
  loop_cadence_seconds: setting(
    () => seconds,
    720,
    "The time between a loop's ticks. T3_LOOP_CADENCE sets it too.",
    [],
  ),
  loop_cadences: setting(() => z.record(z.string(), seconds), {}, 'The same for single loops, as {"my_prs": 60}.', []),
  wip: setting(() => z.enum(wipLevels), "medium", "How many tickets the worker writes at once.", []),
  boost_concurrency: setting(() => z.int().min(1).max(64), 8, "That number when wip is boost.", []),
  pick_up_assigned: setting(
    () => z.boolean(),
    false,
    "The worker delivers the issues that are assigned to you. Set it for an overlay.",
    [false],
  ),
  review_requested_prs: setting(
    () => z.boolean(),
    false,
    "The worker drafts a review of each pull request that awaits yours.",
    [false],
  ),
  stale_days: setting(
    () => z.number().positive(),
    3,
    "How long a ticket may stand still before the statusline says so.",
  ),
  transcript_days: setting(
    () => z.number().positive(),
    30,
    "How long a finished ticket's agent transcripts are kept.",
    [],
  ),
  maintainer_enabled: setting(
    () => z.boolean(),
    false,
    "The maintainer works the repositories that have its file. T3X_MAINTAINER_ENABLED sets it too.",
    [false],
  ),
  maintainer_poll_ms: setting(
    () => z.int().min(100),
    300_000,
    "The time between its polls of a repository. T3X_MAINTAINER_POLL_MS sets it too.",
    [],
  ),
  ...presenceSettings,
  ...pluginSettings,
  ...slackSettings,
  ...leakSettings,
  ...notionSettings,
  ...machineSettings,
  ...experimentSettings,
  retro: setting(() => z.boolean(), true, "Ask the agent for lessons after a merge."),
  ...learningSettings,
  workspace_dir: setting(
    () => z.string().regex(/^(\/|~\/|~$)/, "use an absolute path, or one that starts with ~/"),
    "~/workspace",
    "Where tickets' worktrees go.",
  ),
};

export type SettingKey = keyof typeof settingTable;
export type Settings = { [Key in SettingKey]: (typeof settingTable)[Key]["fallback"] };

export const settingSources = ["environment", "overlay", "autonomy", "global", "default"] as const;

export interface SettingValue {
  key: SettingKey;
  value: unknown;
  source: (typeof settingSources)[number];
}

const isKey = (key: string): key is SettingKey => Object.hasOwn(settingTable, key);

const settingKeys = Object.keys(settingTable).filter(isKey);

export const variableOf = (key: SettingKey): string => `T3_${key.toUpperCase()}`;

export function toSettingKey(key: string): SettingKey {
  if (isKey(key)) return key;
  throw badUsage(
    "unknown_setting",
    `There is no setting ${key}.`,
    suggest(key, settingKeys, "t3 config list shows them all."),
  );
}

function jsonOrWord(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Every value that a setting can have, if they are few. */
export function choicesOf(key: SettingKey): string[] {
  const schema = settingTable[key].schema();
  if (schema instanceof z.ZodBoolean) return ["true", "false"];
  return schema instanceof z.ZodEnum ? schema.options.map(String) : [];
}

/** Reads a value typed as JSON or as a bare word. `where` names it in an error. */
export function parseSetting(key: SettingKey, text: string, where: string = key): unknown {
  const { about } = settingTable[key];
  const schema = settingTable[key].schema();
  const switches: Record<string, boolean | undefined> = {
    1: true,
    on: true,
    yes: true,
    true: true,
    0: false,
    off: false,
    no: false,
    false: false,
  };
  const parsed = schema.safeParse(schema instanceof z.ZodBoolean ? switches[text.toLowerCase()] : jsonOrWord(text));
  if (parsed.success) return parsed.data;
  const words = choicesOf(key);
  const why = words.length > 0 ? `use ${words.join(" or ")}` : parsed.error.issues[0]?.message;
  throw badUsage("bad_setting", `${where} cannot be ${text}: ${why}.`, suggest(text, words, about));
}

const otherVariables: Partial<Record<SettingKey, string>> = {
  loop_cadence_seconds: "T3_LOOP_CADENCE",
  maintainer_enabled: "T3X_MAINTAINER_ENABLED",
  maintainer_poll_ms: "T3X_MAINTAINER_POLL_MS",
};

function fromEnvironment({ env, actor }: Context, key: SettingKey): unknown {
  const text = env[variableOf(key)] || env[otherVariables[key] ?? ""];
  if (!text) return undefined;
  const value = parseSetting(key, text, variableOf(key));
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
