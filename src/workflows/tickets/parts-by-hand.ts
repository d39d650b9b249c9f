import { advance, InvalidTransitionError } from "../../core/machines/machine.js";
import { pullRequestMachine, type PullRequestMove } from "../../core/machines/pull-request.js";
import type { TaskMove } from "../../core/machines/task.js";
import type { Pull } from "../../core/ports/forge.js";
import { badUsage } from "../../core/problems.js";
import { shortSha } from "../../core/text.js";
import { listApprovals, withdrawApprovals } from "../../store/approvals.js";
import { passedAt } from "../../store/evidence.js";
import { listPullRequests, movePullRequest } from "../../store/pull-requests.js";
import type { PullRequest } from "../../store/schema.js";
import { latestTask, moveTask } from "../../store/tasks.js";
import { type Job, nameOf, rerun } from "../job.js";
import { leaveMergeQueues } from "../merge/queue.js";
import { repoNamed } from "../projects/project.js";
import { awaitStop } from "./steer.js";

/** The other moves of a task belong to the process that runs it. */
export const taskMovesByHand = ["cancel", "reopen", "wake"] as const satisfies TaskMove[];

export async function moveTaskByHand(job: Job, move: (typeof taskMovesByHand)[number]): Promise<void> {
  const { context, ticket } = job;
  const before = await context.store.write(async (tx) => {
    const task = await latestTask(tx, { ticket_id: ticket.id });
    if (!task) throw badUsage("no_task", `${nameOf(job)} has no task yet.`, rerun(job));
    const { state } = await moveTask(tx, task, move, { lost_leases: 0 });
    await tx.log({ kind: "remark", ticket: ticket.id, message: `The ${task.kind} task is ${state}` });
    return task;
  });
  await awaitStop(context, [before]);
}

interface PullFacts {
  /** Read from the forge just now. */
  live: Pull;
  /** Both are about the live head. */
  cleared: boolean;
  approved: boolean;
}

/** Gives what is missing, if anything is. */
type Requirement = (facts: PullFacts) => string | undefined;

const forgeShows =
  (state: Pull["state"]): Requirement =>
  ({ live }) =>
    live.state === state ? undefined : `the forge shows it as ${live.state}`;

const headIs =
  (quality: "cleared" | "approved"): Requirement =>
  (facts) =>
    forgeShows("open")(facts) ?? (facts[quality] ? undefined : `${shortSha(facts.live.head)} has not been ${quality}`);

const requirements: Record<PullRequestMove, Requirement> = {
  request_review: headIs("cleared"),
  approve: headIs("approved"),
  withdraw_approval: () => undefined,
  enqueue: ({ live }) => (live.queued ? undefined : "the forge does not show it in a merge queue"),
  eject: (facts) => (facts.live.queued ? "the forge still shows it in the merge queue" : forgeShows("open")(facts)),
  mark_merged: forgeShows("merged"),
  mark_closed: forgeShows("closed"),
  reopen: forgeShows("open"),
};

async function choosePull(job: Job, repo: string | undefined): Promise<PullRequest> {
  const pulls = await listPullRequests(job.context.store, job.ticket.id);
  const repos = [...new Set(pulls.map((pull) => pull.repo))];
  if (!repo && repos.length > 1) {
    throw badUsage("bad_usage", `${nameOf(job)} has pull requests in ${repos.join(", ")}.`, "Choose one with --repo.");
  }
  const chosen = pulls.findLast((pull) => !repo || pull.repo === repo);
  if (chosen) return chosen;
  const message = `${nameOf(job)} has no pull request${repo ? ` in ${repo}` : ""}.`;
  throw badUsage("no_pull_request", message, `t3 ticket show ${nameOf(job)}`);
}

async function readPullFacts({ context: { store }, project }: Job, record: PullRequest): Promise<PullFacts> {
  const live = await (await repoNamed(project, record.repo).forge()).readPull(record.number);
  const approvals = await listApprovals(store, record.ticket_id, ["approved"]);
  return {
    live,
    cleared: (await passedAt(store, { ...record, head: live.head })).has("clear"),
    approved: approvals.some(
      ({ action, commits }) => action === "merge" && commits.some(({ sha }) => sha === live.head),
    ),
  };
}

/** Moves t3's record of a pull request, if the forge and the store bear the move out. Only leaving a queue writes to the forge. */
export async function movePullByHand(job: Job, move: PullRequestMove, repo: string | undefined): Promise<void> {
  const record = await choosePull(job, repo);
  if (move === "withdraw_approval" && record.state === "queued") {
    await job.context.store.write((tx) => withdrawApprovals(tx, record.ticket_id, ["pending", "approved"]));
    await leaveMergeQueues(job.context, record.ticket_id);
    return;
  }
  const state = advance(pullRequestMachine, record.state, move);
  const missing = requirements[move](await readPullFacts(job, record));
  if (missing) {
    const message = `${record.url} cannot become ${state}: ${missing}.`;
    throw new InvalidTransitionError(message, `t3 ticket show ${nameOf(job)}`, "missing_evidence");
  }
  await job.context.store.write(async (tx) => {
    if (move === "withdraw_approval") await withdrawApprovals(tx, record.ticket_id, ["pending", "approved"]);
    await movePullRequest(tx, record.id, move);
  });
}
