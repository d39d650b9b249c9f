import { isDue, jobTable, type ScheduledJob } from "../../../core/learning/jobs.js";
import { finishedStates } from "../../../core/machines/ticket.js";
import type { Overlay } from "../../../core/overlay.js";
import { badUsage } from "../../../core/problems.js";
import { suggest } from "../../../core/suggest.js";
import type { Context } from "../../../runtime/context.js";
import type { Reader } from "../../../store/store.js";
import { sourceOfJob } from "../../../store/tickets.js";
import { type Project, type Repo, repoNamed } from "../../projects/project.js";

export function jobNamed(overlay: Overlay, typed: string): ScheduledJob {
  const table = jobTable(overlay.jobs);
  const job = table.find(({ name }) => name === typed.replaceAll("-", "_"));
  if (job) return job;
  const names = table.map(({ name }) => name);
  throw badUsage(
    "unknown_job",
    `${overlay.name} has no job ${typed}.`,
    suggest(typed, names, "t3 jobs list shows them."),
  );
}

/** Unless its row says otherwise, news is read once for an overlay, and all else once for each repository. */
export function reposOfJob(project: Project, { repos, reads }: ScheduledJob): Repo[] {
  const named = repos?.map((name) => repoNamed(project, name));
  if (reads === "feeds") return named ?? project.repos.slice(0, 1);
  return (named ?? project.repos).filter(({ hosting }) => reads === "code" || hosting.kind === "hosted");
}

/** Names one job on one repository, for its lock and for the marker of when it last looked. */
export const slotOf = (job: ScheduledJob, repo: Repo): string => `${sourceOfJob(job)} ${repo.overlay.id} ${repo.name}`;

/** Each run of a job is a ticket. Newest first. */
export const ticketsOfJob = ({ db }: Reader, job: ScheduledJob, repo: Repo) =>
  db
    .selectFrom("tickets")
    .where((eb) => eb.and({ overlay: repo.overlay.id, repo: repo.name, source: sourceOfJob(job) }))
    .orderBy("id", "desc");

export async function standingOf({ store, now }: Context, job: ScheduledJob, repo: Repo) {
  const { db } = store;
  const last = await db.selectFrom("markers").select("at").where("name", "=", slotOf(job, repo)).executeTakeFirst();
  const unfinished = await ticketsOfJob(store, job, repo)
    .select("id")
    .where("state", "not in", finishedStates)
    .executeTakeFirst();
  const merged = await db
    .selectFrom("evidence")
    .innerJoin("tickets", "tickets.id", "ticket_id")
    .select("ticket_id")
    .distinct()
    .where((eb) => eb.and({ overlay: repo.overlay.id, "evidence.repo": repo.name, kind: "merge" }))
    .where("at", ">", last?.at ?? 0)
    .limit(job.after_merges ?? 0)
    .execute();
  const since = { ms: last ? now() - last.at : Infinity, merges: merged.length };
  return { lastAt: last?.at, unfinished: unfinished?.id, isDue: !unfinished && isDue(job, since) };
}
