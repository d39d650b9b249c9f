import * as z from "zod";
import type { IssueSummary } from "./ports/forge.js";

const words = z.array(z.string().trim().min(1)).default([]);

/** `.t3x/maintainer.json`. */
export const maintainerSchema = z.strictObject({
  $schema: z.string().optional(),
  enabled: z.boolean().default(true),
  repo: z
    .string()
    .regex(/^[\w.-]+(\/[\w.-]+)+$/, "use owner/name")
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

export interface Candidate extends Pick<IssueSummary, "number" | "author" | "labels"> {
  hasTicket: boolean;
  /** The labels that it had when the repository was enabled. Undefined if it is newer than that. */
  labelsAtStart: readonly string[] | undefined;
}

export type Decision =
  { code: "take" | "has_ticket" } | { code: "author" | "label" | "backlog" | "capped"; reason: string };

export const BACKLOG_REASON = "it was open before the maintainer was enabled";

const among = (list: readonly string[], word: string) =>
  list.some((entry) => entry.replace(/^@/, "").toLowerCase() === word.toLowerCase());

function labelObjection(labels: readonly string[], { allow, deny }: MaintainerConfig["labels"]): string | undefined {
  const denied = labels.find((label) => among(deny, label));
  if (denied) return `it is labelled ${denied}`;
  return allow.length === 0 || labels.some((label) => among(allow, label))
    ? undefined
    : `it has none of the labels ${allow.join(", ")}`;
}

export function capReached({ open, takenThisHour, usdToday }: Load, config: MaintainerConfig): string | undefined {
  if (open >= config.maxOpenAtOnce) return `${config.maxOpenAtOnce} issues are open already (maxOpenAtOnce)`;
  if (takenThisHour >= config.maxNewThreadsPerHour)
    return `${config.maxNewThreadsPerHour} issues were taken in the last hour (maxNewThreadsPerHour)`;
  return usdToday >= config.maxUsdPerDay ? "today's budget is spent (maxUsdPerDay)" : undefined;
}

/** What to do about one open issue. Every poll asks afresh, so one that is passed over now is not lost. */
export function decideIssue(issue: Candidate, config: MaintainerConfig, load: Load): Decision {
  if (issue.hasTicket) return { code: "has_ticket" };
  if (among(config.ignoreAuthors, issue.author))
    return { code: "author", reason: `${issue.author} is in ignoreAuthors` };
  const objection = labelObjection(issue.labels, config.labels);
  if (objection) return { code: "label", reason: objection };
  // An old issue gets in only when somebody has since labelled it so.
  if (issue.labelsAtStart && !config.backlog && !labelObjection(issue.labelsAtStart, config.labels)) {
    return { code: "backlog", reason: BACKLOG_REASON };
  }
  const cap = capReached(load, config);
  return cap ? { code: "capped", reason: `${cap}, so it will be taken later` } : { code: "take" };
}

const common = new Set(
  "the and for with when not does from that this are was can cannot should after error bug issue".split(" "),
);

/** Words, or pairs of characters in scripts that are written without spaces. */
function termsOf(text: string): Set<string> {
  const terms = text.toLowerCase().match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]{2}|[\p{L}\p{N}]{3,}/gu) ?? [];
  return new Set(terms.filter((term) => !common.has(term)).map((term) => term.replace(/(?<=\w{3})(ing|ed|es|s)$/, "")));
}

function overlap(one: ReadonlySet<string>, other: ReadonlySet<string>): number {
  const shared = [...one].filter((term) => other.has(term)).length;
  return shared < 2 ? 0 : (2 * shared) / (one.size + other.size);
}

/** Other open issues that use much the same words. No model compares them, so one stranger's text never meets another's. */
export function likelyDuplicates(issue: IssueSummary, others: readonly IssueSummary[]): number[] {
  const whole = ({ title, body }: IssueSummary) => termsOf(`${title} ${body.slice(0, 1000)}`);
  const [title, text] = [termsOf(issue.title), whole(issue)];
  return others
    .filter(({ number }) => number !== issue.number)
    .map((other) => ({
      number: other.number,
      score: Math.max(overlap(title, termsOf(other.title)), overlap(text, whole(other)) - 0.25),
    }))
    .filter(({ score }) => score >= 0.6)
    .sort((a, b) => b.score - a.score)
    .slice(0, 3)
    .map(({ number }) => number);
}
