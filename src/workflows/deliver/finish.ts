import { Failure, hasCode } from "../../core/problems.js";
import { clip, count, oneLine, slug } from "../../core/text.js";
import { remark } from "../../runtime/context.js";
import { seekPermit, writeOutside } from "../../runtime/outside-writes.js";
import type { Parked } from "../../runtime/scheduler.js";
import { listPullRequests } from "../../store/pull-requests.js";
import type { PullRequest } from "../../store/schema.js";
import { listWorktrees } from "../../store/worktrees.js";
import { branchOf, type Job } from "../job.js";
import { describeSetbacks, type Learned, recordLessons } from "../learning/retro/lessons.js";
import { repoNamed } from "../projects/project.js";
import { cleanWorkspace } from "../workspace/cleanup.js";
import { openWorkspace } from "../workspace/provision.js";
import { runAgent } from "./agent-run.js";
import { isSuspect } from "./review.js";
import type { Outcome } from "./step.js";

/** The change has merged, so what goes wrong afterwards is reported but does not undo the delivery. */
async function orReason<T>(work: () => Promise<T>): Promise<T | string> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Failure && !hasCode(error, "task_lost")) return clip(oneLine(error.message), 300);
    throw error;
  }
}

async function history({ context, ticket }: Job): Promise<string> {
  const kinds = ["ticket.moved", "evidence.checks", "evidence.review", "question.asked", "question.answered"];
  const events = await context.store.db
    .selectFrom("events")
    .select("message")
    .where("ticket_id", "=", ticket.id)
    .where("kind", "in", kinds)
    .orderBy("id")
    .execute();
  return events.map(({ message }) => `- ${clip(message, 2000).replaceAll("\n", "\n  ")}`).join("\n");
}

/** The lessons, or why there are none. */
async function gatherLessons(job: Job): Promise<Learned | string | Parked> {
  if (!job.settings.retro) return "the retro setting is off";
  const ran = await runAgent(job, "retro", await openWorkspace(job), [
    ["The plan", job.ticket.plan],
    ["What happened", await history(job)],
    await describeSetbacks(job),
  ]);
  if ("waiting" in ran) return ran.waiting.kind === "question" ? ran : ran.waiting.message;
  const { lessons, skill_changes } = ran.result;
  const skillChanges = (skill_changes ?? [])
    .map(({ skill, text, general }) => ({ skill: slug(skill.replace(/^.*:/, "")), text, general: Boolean(general) }))
    .filter(({ skill }) => skill);
  return { lessons, skillChanges, fromStranger: await isSuspect(job, job.project.repos) };
}

export async function retro(job: Job): Promise<Outcome> {
  const learned = await orReason(() => gatherLessons(job));
  if (typeof learned === "string") {
    await recordLessons(job, { lessons: [] });
    return { move: "retrospect", note: `No retro: ${learned}` };
  }
  if ("waiting" in learned) return learned;
  await recordLessons(job, learned);
  return { move: "retrospect", note: `Retro done, with ${count(learned.lessons.length, "lesson")}` };
}

/** Tidying never waits for an approval, but it still goes through the permission function. */
export async function tidyPermit({ context, ticket }: Job, summary: string) {
  const protectedBranch = (await listWorktrees(context.store, ticket.id)).some(({ base }) => base === ticket.branch);
  const permit = await seekPermit(
    context,
    ticket,
    "tidy",
    { protectedBranch },
    { summary, target: summary, detail: "", commits: [] },
  );
  if ("waiting" in permit) throw new Failure("refused", [{ code: "not_permitted", ...permit.waiting }]);
  return permit;
}

async function deleteRemoteBranch(job: Job, { repo: name, head }: PullRequest): Promise<void> {
  const repo = repoNamed(job.project, name);
  const remote = await repo.remote();
  if (!remote) return;
  const branch = branchOf(job.ticket);
  const description = `Delete the merged branch ${branch} from ${name}`;
  await writeOutside(job.context, await tidyPermit(job, description), {
    key: `delete branch ${job.ticket.id} ${name} ${head}`,
    description,
    isRepeatable: true,
    act: () => repo.exclusively(() => repo.git.deleteBranch(branch, head, remote)),
    readBack: async () => (await repo.fetch(branch)) !== head || undefined,
  });
}

export async function cleanUp(job: Job): Promise<Outcome> {
  const { context, ticket } = job;
  for (const pull of await listPullRequests(context.store, ticket.id)) {
    const attempt = () => orReason(() => deleteRemoteBranch(job, pull));
    const reason = pull.state === "merged" && (await attempt()) && (await attempt());
    if (!reason) continue;
    // A remote that refuses twice is told of. One that cannot be reached fails here, so that the step is tried again.
    await repoNamed(job.project, pull.repo).fetch(branchOf(ticket));
    await remark(context, ticket.id, `The merged branch is still on ${pull.repo}'s remote: ${reason}`);
  }
  const kept = await cleanWorkspace(job);
  for (const sentence of kept) await remark(context, ticket.id, sentence);
  return { move: "mark_delivered", note: kept.length > 0 ? "Delivered" : "Delivered, and the workspace is gone" };
}
