import { inParallel } from "../../core/async.js";
import { advance } from "../../core/machines/machine.js";
import { hasMerged, ticketMachine, type TicketMove } from "../../core/machines/ticket.js";
import { badUsage, Failure, refused } from "../../core/problems.js";
import { shortSha } from "../../core/text.js";
import type { Parked } from "../../runtime/scheduler.js";
import { recordEvidence } from "../../store/evidence.js";
import { cancelTasks } from "../../store/tasks.js";
import { requireEvidence } from "../../store/tickets.js";
import { catchUp } from "../merge/catch-up.js";
import { readyForChecks, recordChecks, runCheck } from "../deliver/checks.js";
import { describeFailure } from "../deliver/commit.js";
import { cleanUp } from "../deliver/finish.js";
import { recordLessons } from "../learning/retro/lessons.js";
import { problemsOf, readGate, recordReading, tookChange } from "../merge/gate.js";
import { recordClearance } from "../merge/land.js";
import { publish } from "../publish/ship.js";
import { type Advance, changesOf, type Outcome } from "../deliver/step.js";
import { commitAdvance } from "../deliver/steps.js";
import { checksFor } from "../deliver/test.js";
import { branchOf, type Job, nameOf } from "../job.js";
import { leaveMergeQueues } from "../merge/queue.js";
import { verifyRepo } from "../projects/project.js";
import { type Checkout, headsOf, requireClean } from "../workspace/checkout.js";
import { cleanWorkspace } from "../workspace/cleanup.js";
import { openWorkspace } from "../workspace/provision.js";
import { affectedRepos, layOutWorkspace } from "../workspace/scope.js";
import { awaitStop } from "./steer.js";

/** Does the mechanical part of a move that a person makes, so that the store finds its evidence. */
type Gather = (job: Job, note: string | undefined) => Promise<Partial<Advance> | Parked | void>;

async function layOut(job: Job): Promise<void> {
  const repos = await affectedRepos(job);
  await inParallel(repos, verifyRepo);
  job.ticket = await layOutWorkspace(job, repos);
}

/** The ticket's checkouts, made now if it has not got that far. */
export async function workspaceOf(job: Job): Promise<Checkout[]> {
  if (!job.ticket.branch) await layOut(job);
  return openWorkspace(job);
}

const changesIn = async (job: Job) => changesOf(job, await workspaceOf(job));

const openIt: Gather = async (job) => {
  await workspaceOf(job);
};

const takePlan: Gather = async (job, plan) => {
  if (plan) return { changes: { plan }, note: "Planned by hand" };
  throw badUsage("bad_usage", "The plan is missing.", `t3 ticket transition ${nameOf(job)} plan --note TEXT`);
};

const takeCommits: Gather = async (job) => {
  for (const checkout of await workspaceOf(job)) requireClean(job, checkout);
  return { changes: { feedback: null } };
};

export async function runChecks(job: Job): Promise<Parked | undefined> {
  const checkouts = await workspaceOf(job);
  for (const change of await changesOf(job, checkouts)) {
    requireClean(job, change);
    const commands = await checksFor(job, change);
    if ("waiting" in commands) return commands;
    let failure = await readyForChecks(job, checkouts);
    for (const command of commands) failure ??= await runCheck(job, change, command);
    await recordChecks(job, change, commands, failure);
    if (failure)
      throw refused(
        "checks_failed",
        describeFailure(change, failure),
        `Fix it in ${change.worktree.path}, commit, and try again.`,
      );
  }
  return undefined;
}

const takeReview: Gather = async (job, detail) => {
  for (const { worktree } of await changesIn(job)) {
    const message = `A person approved ${worktree.repo} at ${shortSha(worktree.head)}`;
    await job.context.store.write((tx) => recordEvidence(tx, worktree, "review", { passed: true, message, detail }));
  }
};

const checkAndReview: Gather = async (job, note) => (await runChecks(job)) ?? takeReview(job, note);

/** A push cannot be taken back, so the evidence is looked at before it as well as after. */
export async function publishByHand(job: Job): Promise<Outcome> {
  const checkouts = await workspaceOf(job);
  await requireEvidence(job.context.store, job.ticket, "reviewed", "be published");
  // An agent may ask for this, and then t3 does it for them.
  const actor = job.context.actor === "person" ? "person" : "worker";
  const outcome = await publish({ ...job, context: { ...job.context, actor } }, checkouts);
  if (!("objections" in outcome)) return outcome;
  const next = `Put that right, then run t3 pr create ${nameOf(job)}, which takes --title and --body.`;
  throw new Failure(
    "refused",
    outcome.objections.map((message) => ({ code: `${outcome.source}_refused`, message, next })),
  );
}

const passGate: Gather = async (job) => {
  const readings = await readGate(job, await changesIn(job));
  const problems = problemsOf(job, readings);
  if (problems.length > 0) throw new Failure("refused", problems);
  await recordClearance(job, readings);
};

/** Looks for merges made without t3: through a pull request from the ticket's branch, or with git itself. */
const findMerges: Gather = async (job) => {
  for (const change of await changesIn(job)) {
    const { repo, worktree } = change;
    const pull = await (await repo.forge()).findPull(branchOf(job.ticket));
    if (pull && (await tookChange(job, change, pull))) await recordReading(job, change, pull);
    else if (await repo.git.isAncestor(worktree.head, (await repo.fetch(worktree.base)) ?? worktree.base_sha)) {
      const message = `${worktree.base} of ${repo.name} holds ${shortSha(worktree.head)}`;
      await job.context.store.write((tx) => recordEvidence(tx, worktree, "merge", { passed: true, message }));
    }
  }
};

/** Work after a merge starts from the base as it is now. */
async function freshWorkspace(job: Job): Promise<Checkout[]> {
  if (!hasMerged(job.ticket.state)) return workspaceOf(job);
  await cleanWorkspace(job);
  const checkouts = await workspaceOf(job);
  await catchUp(job, checkouts, await changesOf(job, checkouts));
  return checkouts;
}

const returnToImplementer: Gather = async (job, text) => {
  const heads = headsOf(await freshWorkspace(job));
  const guidance = text ? [...job.ticket.guidance, text] : job.ticket.guidance;
  return { changes: { rounds: 0, guidance, feedback: text ? { source: "person", text, heads } : null } };
};

const gatherers: Partial<Record<TicketMove, Gather>> = {
  scope: layOut,
  start: openIt,
  plan: takePlan,
  code: takeCommits,
  code_direct: takeCommits,
  recheck: takeCommits,
  test: runChecks,
  review: takeReview,
  reconcile_reviewed: checkAndReview,
  ship: publishByHand,
  request_review: passGate,
  mark_merged: findMerges,
  reconcile_merged: findMerges,
  retrospect: (job, lesson) => recordLessons(job, { lessons: lesson ? [lesson] : [] }),
  mark_delivered: cleanUp,
  rework: returnToImplementer,
  reopen: returnToImplementer,
  reopen_for_followup: (job, note) => freshWorkspace(job).then(() => checkAndReview(job, note)),
};

/** Makes one move for a person, with the same evidence that t3 would need. Nothing is queued after it. */
export async function moveByHand(job: Job, move: TicketMove, note: string | undefined): Promise<Parked | undefined> {
  const { context, ticket } = job;
  const state = advance(ticketMachine, ticket.state, move);
  await awaitStop(context, await context.store.write((tx) => cancelTasks(tx, ticket.id)));
  const gathered = (await gatherers[move]?.(job, note)) ?? {};
  if ("waiting" in gathered) return gathered;

  const outcome = { move, note: `Moved to ${state} by hand${note ? `: ${note}` : ""}`, ...gathered };
  await context.store.write((tx) => commitAdvance(tx, ticket.id, outcome));
  await leaveMergeQueues(context, ticket.id);
  if (outcome.move !== move) throw refused("move_diverted", `${outcome.note}.`, `t3 ticket show ${nameOf(job)}`);
  return undefined;
}
