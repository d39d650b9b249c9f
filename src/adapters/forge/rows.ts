import * as z from "zod";
import type { HostedForge, IssueSummary, PullSummary } from "../../core/ports/forge.js";

export const timeSchema = z.iso.datetime({ offset: true }).transform(Date.parse);

export const shaSchema = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);

/** Text that a forge leaves out when it is empty. */
export const textSchema = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

export const listOf = <T>(item: z.ZodType<T>) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

export const hasName = (names: string[], wanted: string): boolean =>
  names.some((name) => name.toLowerCase() === wanted.toLowerCase());

const admits = (names: string[], wanted: string | undefined) => wanted === undefined || hasName(names, wanted);

/** A row that is added between two pages makes another one appear on both. */
const newestFirst = <T extends { number: number }>(rows: T[]): T[] =>
  [...new Map(rows.map((row) => [row.number, row])).values()].sort((a, b) => b.number - a.number);

export type IssueFilter = NonNullable<Parameters<HostedForge["listIssues"]>[0]>;
export type PullFilter = NonNullable<Parameters<HostedForge["listPulls"]>[0]>;

/** The query for a filter, given the forge's name for an assignee. Forges would split a label at its comma. */
export const issueQuery = ({ assignee, label }: IssueFilter, assigneeKey: string) => ({
  ...(assignee && { [assigneeKey]: assignee }),
  ...(label && !label.includes(",") && { labels: label }),
});

/** The server's filter only saves pages: Gitea ignores an unknown label, and the others give "none" a meaning. */
export const selectIssues = (issues: IssueSummary[], { assignee, label }: IssueFilter): IssueSummary[] =>
  newestFirst(issues.filter((issue) => admits(issue.assignees, assignee) && admits(issue.labels, label)));

/** Filtering here lets every filter share one request, and its ETag. */
export function selectPulls(rows: { pull: PullSummary; reviewers: string[] }[], filter: PullFilter): PullSummary[] {
  const wanted = rows.filter(
    ({ pull, reviewers }) => admits([pull.author], filter.author) && admits(reviewers, filter.reviewRequested),
  );
  return newestFirst(wanted.map(({ pull }) => pull));
}
