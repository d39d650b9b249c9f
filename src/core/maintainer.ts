import * as z from "zod";
import { type Limit, startOfDay } from "./budget.js";
import type { IssueSummary } from "./ports/forge.js";
import { dollars } from "./text.js";
import type { Terms } from "./ticket.js";

const JITTER = 0.1;
const RECHECK_MS = 30_000;

const words = z.array(z.string().trim().min(1)).default([]);

/** `.t3x/maintainer.json`. */
export const maintainerSchema = z.strictObject({
  $schema: z.string().optional(),
  enabled: z.boolean().default(true),
  repo: z
    .string()
    .regex(/^[\w-][\w.-]*(\/(?!\.+(\/|$))[\w.-]+)+$/, "use owner/name")
    .optional(),
  baseBranch: z
    .string()
    .regex(/^\w[\w./+-]*$/, "use a branch name")
    .optional(),
  labels: z.strictObject({ allow: words, deny: words }).prefault({}),
  ignoreAuthors: words,
  backlog: z.boolean().default(false),
  maxOpenAtOnce: z.int().min(0).default(3),
  maxNewThreadsPerHour: z.int().min(0).default(5),
  maxUsdPerIssue: z.number().positive().default(5),
  maxUsdPerDay: z.number().positive().default(20),
  openDraftPr: z.boolean().default(false),
});

export type MaintainerConfig = z.output<typeof maintainerSchema>;

export const triageVerdicts = ["easy", "complex", "declined"] as const;

/** What the maintainer has in hand, across every repository. */
export interface Load {
  open: number;
  takenThisHour: number;
  usdToday: number;
}

export interface Candidate extends Pick<IssueSummary, "author" | "labels"> {
  /** The labels that it had when the repository was enabled. Null if it is newer than that. */
  labelsAtStart: readonly string[] | null;
}

/** Why an issue is passed over. `unfit` means that taking it was tried. */
export interface Objection {
  code: "author" | "label" | "backlog" | "capped" | "unfit";
  reason: string;
}

export const inBacklog: Objection = { code: "backlog", reason: "it was open before the maintainer was enabled" };

const among = (list: readonly string[], word: string) =>
  list.some((entry) => entry.replace(/^@/, "").toLowerCase() === word.toLowerCase());

function labelObjection(labels: readonly string[], { allow, deny }: MaintainerConfig["labels"]): string | undefined {
  const denied = labels.find((label) => among(deny, label));
  if (denied) return `it is labelled ${denied}`;
  return allow.length === 0 || labels.some((label) => among(allow, label))
    ? undefined
    : `it has none of the labels ${allow.join(", ")}`;
}

export function capObjection({ open, takenThisHour, usdToday }: Load, config: MaintainerConfig): Objection | undefined {
  const { maxOpenAtOnce, maxNewThreadsPerHour, maxUsdPerDay } = config;
  const reached = [
    open >= maxOpenAtOnce && `maxOpenAtOnce (${maxOpenAtOnce})`,
    takenThisHour >= maxNewThreadsPerHour && `maxNewThreadsPerHour (${maxNewThreadsPerHour})`,
    usdToday >= maxUsdPerDay && `maxUsdPerDay (${dollars(maxUsdPerDay)})`,
  ].find(Boolean);
  return reached ? { code: "capped", reason: `${reached} is reached, so it will be taken later` } : undefined;
}

/** Undefined if the issue is to be taken. Every poll asks afresh, so one that is passed over now is not lost. */
export function objectionTo(issue: Candidate, config: MaintainerConfig, load: Load): Objection | undefined {
  const { author, labels, labelsAtStart } = issue;
  const reason = labelObjection(labels, config.labels);
  // An old issue gets in only when somebody has since labelled it so.
  if (labelsAtStart && !config.backlog && (reason || !labelObjection(labelsAtStart, config.labels))) return inBacklog;
  if (among(config.ignoreAuthors, author)) return { code: "author", reason: `${author} is in ignoreAuthors` };
  return reason ? { code: "label", reason } : capObjection(load, config);
}

/** Each repository keeps its own `phase` of the interval, so they stay apart. Both it and `luck` are fractions. */
export function nextPollAt(now: number, interval: number, phase: number, luck: number): number {
  const untilItsTurn = interval - ((now + phase * interval) % interval);
  return Math.ceil(now + untilItsTurn + luck * JITTER * interval);
}

export interface MaintainerSpending {
  issueUsd: number;
  /** On all unaccepted work today, and that with all that the runs in progress may yet spend. */
  dayUsd: number;
  dayCommittedUsd: number;
}

/** How much of `wanted` the next run of an unaccepted ticket may spend, or the limit that keeps it from starting. */
export function maintainerBudget(
  name: string,
  { usdPerIssue, usdPerDay }: Terms,
  { issueUsd, dayUsd, dayCommittedUsd }: MaintainerSpending,
  wanted: number,
  now: number,
  timeZone: string | null,
): number | Limit {
  const raise = (key: string) => `raise ${key} in .t3x/maintainer.json and run t3 maintainer work ${name}`;
  if (issueUsd >= usdPerIssue) {
    const message = `${name} has spent ${dollars(issueUsd)}, and the maintainer may spend ${dollars(usdPerIssue)} on an issue`;
    return { message, next: `Accept or reject it, or ${raise("maxUsdPerIssue")}` };
  }
  const isSpent = dayUsd >= usdPerDay;
  const share = Math.min(wanted, usdPerIssue - issueUsd, usdPerDay - dayUsd);
  if (!isSpent && share <= usdPerDay - dayCommittedUsd) return share;
  return {
    message: `The maintainer's runs have ${isSpent ? "spent" : "claimed"} its ${dollars(usdPerDay)} for today`,
    next: `Wait, or ${raise("maxUsdPerDay")}`,
    until: isSpent ? startOfDay(now, timeZone, 1) : now + RECHECK_MS,
  };
}
