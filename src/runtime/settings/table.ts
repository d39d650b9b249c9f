import * as z from "zod";
import { phases } from "../../core/ports/runner.js";
import { badUsage } from "../../core/problems.js";
import { parseRunner } from "../../core/runner-spec.js";
import { suggest } from "../../core/suggest.js";
import { agentSettings } from "./agent.js";
import { experimentSettings } from "./experiment.js";
import { leakSettings } from "./leak.js";
import { learningSettings } from "./learning.js";
import { machineSettings } from "./machine.js";
import { notionSettings } from "./notion.js";
import { pluginSettings } from "./plugin.js";
import { presenceSettings } from "./presence.js";
import { setting } from "./setting.js";
import { slackSettings } from "./slack.js";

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

const isKey = (key: string): key is SettingKey => Object.hasOwn(settingTable, key);

export const settingKeys = Object.keys(settingTable).filter(isKey);

export function toSettingKey(key: string): SettingKey {
  if (isKey(key)) return key;
  throw badUsage(
    "unknown_setting",
    `There is no setting ${key}.`,
    suggest(key, settingKeys, "t3 config list shows them all."),
  );
}
