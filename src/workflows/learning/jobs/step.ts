import { withoutHiddenText } from "../../../core/hidden-text.js";
import type { ScheduledJob } from "../../../core/learning/jobs.js";
import { lessonTags } from "../../../core/learning/lessons.js";
import type { Suggestion } from "../../../core/learning/suggestion.js";
import { badUsage } from "../../../core/problems.js";
import { clip, count, fenced, oneLine } from "../../../core/text.js";
import { runAgent } from "../../deliver/agent-run.js";
import type { Section } from "../../deliver/prompt.js";
import type { PhaseResult } from "../../deliver/results.js";
import type { Outcome } from "../../deliver/step.js";
import type { Job } from "../../job.js";
import { openLibrary } from "../../plugin/library.js";
import { type Repo, repoNamed } from "../../projects/project.js";
import { harmless } from "../../publish/pull-text.js";
import { withReadingCopy } from "../../workspace/reading-copy.js";
import { suggestTicket } from "../issues.js";
import { suggest } from "../suggest.js";
import { identityOfIssue } from "./reading.js";
import { jobNamed } from "./schedule.js";

type Result = PhaseResult<"job">;
type Found = { suggestion: Suggestion; identity?: string }[];

const MOST_REMINDED = 50;

/** Only open issues that the job may have read, and never into one that is itself to be closed. */
async function issueChanges(row: ScheduledJob, repo: Repo, advice: NonNullable<Result["issues"]>): Promise<Found> {
  const open = (await (await repo.hostedForge())?.listIssues({ label: row.label })) ?? [];
  const closing = advice.filter(({ close, into }) => close || into).map(({ issue }) => issue);
  return advice.flatMap(({ issue: number, reason, labels, into }) => {
    const issue = open.find((each) => each.number === number);
    const host = open.find((each) => each.number === into && !closing.includes(into));
    if (!issue || (into && !host)) return [];
    const { url, title, body } = issue;
    const ideas = fenced(clip(withoutHiddenText(`# ${title}\n\n${body}`), 50_000));
    const suggestion: Suggestion = {
      kind: "issue",
      url,
      title,
      comment: host ? `Folded into ${host.url}. ${harmless(reason)}` : harmless(reason),
      addLabels: (labels ?? []).map(oneLine).filter((label) => label && label !== row.label),
      removeLabel: row.label,
      close: closing.includes(number),
      into: host && { url: host.url, comment: `Folded in from ${url}:\n\n${ideas}` },
    };
    return [{ suggestion, identity: identityOfIssue(row, issue) }];
  });
}

/** Whatever the result holds besides the kind that the job's row names is ignored. */
async function suggestionsIn({ ticket }: Job, row: ScheduledJob, repo: Repo, result: Result): Promise<Found> {
  switch (row.suggests) {
    case "issues":
      return issueChanges(row, repo, result.issues ?? []);
    case "tickets":
      return (result.tickets ?? []).map(({ title, body }) => ({
        suggestion: suggestTicket(repo.name, title, body, ticket.text.fromStranger),
        identity: `${repo.name} ${title.toLowerCase()}`,
      }));
    case "lessons": {
      const tags = lessonTags({ id: ticket.id, title: "" });
      return (result.lessons ?? []).map((lesson) => ({
        suggestion: { kind: "lesson", repo: repo.config.path, content: oneLine(lesson), tags },
      }));
    }
  }
}

export async function briefOf({ context, project, ticket }: Job, { name, skill, prompt, suggests }: ScheduledJob) {
  const method = skill && openLibrary(context, project.overlay, []).find(skill);
  if (skill && !method)
    throw badUsage("unknown_skill", `The job ${name} names no known skill: ${skill}.`, "Correct it in the overlay.");
  const earlier = await context.store.db
    .selectFrom("approvals")
    .innerJoin("tickets", "tickets.id", "ticket_id")
    .select("summary")
    .where("tickets.overlay", "=", ticket.overlay)
    .where((eb) => eb.and({ repo: ticket.repo, source: ticket.source, action: "adopt" }))
    .orderBy("approvals.id", "desc")
    .limit(MOST_REMINDED)
    .execute();
  const summaries = earlier.map(({ summary }) => summary).join("\n");
  const form = `Change no file. Give what you suggest under \`${suggests}\`, which may be empty.`;
  return [
    ["The job", [method && method.body, prompt, form].filter(Boolean).join("\n\n")],
    ["What it has suggested before, which is not to be repeated", summaries && fenced(summaries)],
  ] satisfies Section[];
}

/** A job's only step: one read-only run on a scratch copy of the base, whose result becomes suggestions. */
export async function runJob(job: Job): Promise<Outcome> {
  const { context, project, ticket } = job;
  const row = jobNamed(project.overlay, ticket.options.job ?? "");
  const repo = repoNamed(project, ticket.repo);
  const brief = await briefOf(job, row);
  const { name, sha } = await repo.base();
  const ran = await withReadingCopy(job, repo, { base: name, base_sha: sha, head: sha }, (checkout) =>
    runAgent(job, "job", [checkout], brief),
  );
  if ("waiting" in ran) return ran;

  const found = await suggestionsIn(job, row, repo, ran.result);
  const origin = {
    machine: context.machine,
    overlay: ticket.overlay,
    ticket: ticket.id,
    fromStranger: ticket.text.fromStranger,
    unasked: !row.ask && row.suggests !== "issues",
  };
  await context.store.write(async (tx) => {
    for (const { suggestion, identity } of found) await suggest(tx, origin, suggestion, identity);
  });
  const note = `${count(found.length, "suggestion")}. ${clip(oneLine(ran.result.summary), 500)}`;
  return { move: "mark_review_no_action", note };
}
