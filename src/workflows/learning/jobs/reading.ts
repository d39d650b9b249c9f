import { withoutHiddenText } from "../../../core/hidden-text.js";
import type { ScheduledJob } from "../../../core/learning/jobs.js";
import type { IssueSummary } from "../../../core/ports/forge.js";
import { asFailure, badUsage, Failure } from "../../../core/problems.js";
import { clip, oneLine } from "../../../core/text.js";
import type { TicketText } from "../../../core/ticket.js";
import { DAY_MS } from "../../../core/time.js";
import type { Context } from "../../../runtime/context.js";
import type { Settings } from "../../../runtime/settings.js";
import { isBridgedFromStranger } from "../../notion/provenance.js";
import type { Repo } from "../../projects/project.js";
import { wasSuggested } from "../suggest.js";
import { ticketsOfJob } from "./schedule.js";

// What a job is given to read. It becomes its ticket's text, so that a stranger's words are treated as any ticket's are.

const NEWS_DAYS = 7;
const ITEMS_EACH = 20;
const RUNS_REMEMBERED = 60;
const MOST_ISSUES = 200;
const MOST_CHARACTERS = 120_000;

export type Reading = Pick<TicketText, "body" | "fromStranger"> & { remarks: string[] };

const excerpt = (text: string, among: number) =>
  clip(withoutHiddenText(text.slice(0, 50_000)), Math.min(4000, Math.floor(MOST_CHARACTERS / among)));

/** The items that no earlier run has been given. One feed that is down does not hold up the rest. */
async function readNews(context: Context, settings: Settings, job: ScheduledJob, repo: Repo): Promise<Reading> {
  const feeds = job.feeds ?? settings.news_feeds;
  if (feeds.length === 0)
    throw badUsage("no_feeds", `${job.name} has no feeds to read.`, `t3 config set news_feeds '["URL"]'`);
  const readFeed = await context.adapters.feedReader();
  const results = await Promise.allSettled(feeds.map((url) => readFeed(url, context.signal)));
  context.signal.throwIfAborted();
  const problems = results.flatMap((result) => (result.status === "rejected" ? asFailure(result.reason).problems : []));

  const earlier = await ticketsOfJob(context.store, job, repo).select("text").limit(RUNS_REMEMBERED).execute();
  const seen = new Set(earlier.flatMap(({ text }) => text.body.split("\n")));
  const oldest = context.now() - Math.max(NEWS_DAYS, job.every_days ?? 0) * DAY_MS;
  const items = results.flatMap((result) =>
    (result.status === "fulfilled" ? result.value : [])
      .filter(({ publishedAt = Infinity }) => publishedAt >= oldest)
      .map((item) => ({
        ...item,
        heading: `## ${clip(oneLine(item.title), 200)} ${clip(oneLine(item.link), 500)}`.trim(),
      }))
      .slice(0, ITEMS_EACH)
      .filter(({ heading }) => !seen.has(heading)),
  );
  if (items.length === 0 && problems.length > 0) throw new Failure("failed", problems);
  const body = items.map(({ heading, description }) => `${heading}\n\n${excerpt(description, items.length)}`);
  return { body: body.join("\n\n"), fromStranger: true, remarks: problems.map(({ message }) => message) };
}

/** A job has one say on an issue, until somebody rewrites it. */
export const identityOfIssue = ({ name }: ScheduledJob, { url, title, body }: IssueSummary): string =>
  JSON.stringify([name, url, title, body]);

async function readIssues({ store }: Context, job: ScheduledJob, repo: Repo): Promise<Reading> {
  const forge = await repo.hostedForge();
  const open = [];
  // Without a label, one that has had its suggestion is still needed, as a place for others to go.
  for (const issue of (await forge?.listIssues({ label: job.label })) ?? [])
    if (!job.label || !(await wasSuggested(store, repo.overlay.id, identityOfIssue(job, issue)))) open.push(issue);
  const issues = open.slice(-MOST_ISSUES);

  let fromStranger = false;
  for (const author of new Set(issues.map((issue) => issue.author))) fromStranger ||= !(await forge?.canWrite(author));
  for (const issue of issues) fromStranger ||= await isBridgedFromStranger(store, issue);
  const described = issues.map(
    ({ number, title, labels, body }) =>
      `## Issue ${number}: ${oneLine(title)}\n\nLabels: ${labels.join(", ") || "none"}\n\n${excerpt(body, issues.length)}`,
  );
  const remarks =
    open.length > issues.length ? [`Only the oldest ${MOST_ISSUES} of ${open.length} issues were read`] : [];
  return { body: described.join("\n\n"), fromStranger, remarks };
}

/** An empty body means that there is nothing to run for. */
export async function readFor(context: Context, settings: Settings, job: ScheduledJob, repo: Repo): Promise<Reading> {
  if (job.reads === "feeds") return readNews(context, settings, job, repo);
  if (job.reads === "issues") return readIssues(context, job, repo);
  return { body: `A scheduled job, on the base branch of ${repo.name}.`, fromStranger: false, remarks: [] };
}
