import { isAbsolute } from "node:path";
import { inParallel } from "../../core/async.js";
import { hasMerged } from "../../core/machines/ticket.js";
import { failed, hasCode } from "../../core/problems.js";
import { shortSha } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { passedAt } from "../../store/evidence.js";
import { strandedTasks } from "../../store/machines.js";
import { latestPullRequest } from "../../store/pull-requests.js";
import { closeOpenRuns, listRuns } from "../../store/runs.js";
import type { Task, Worktree } from "../../store/schema.js";
import { listDatabases, listServices } from "../../store/stacks.js";
import type { Reader, Transaction } from "../../store/store.js";
import { cancelTasks, requeueTask } from "../../store/tasks.js";
import { moveTicket, readTicket, updateTicket } from "../../store/tickets.js";
import { moveWorktree, updateWorktree } from "../../store/worktrees.js";
import { moveBack } from "../deliver/step.js";
import { enqueueNextStep } from "../deliver/steps.js";
import { type Job, jobFor, nameOf } from "../job.js";
import { repoNamed } from "../projects/project.js";
import { lostBefore } from "../worker/machines.js";
import { fetchPushed } from "./holder.js";
import { worktreesInOrder } from "./provision.js";

// Takes tickets from a lost machine. Nothing on that machine is touched: it is recorded, for a person to look at.

/** Where a worktree can start again. `lost` is a commit that exists only on its machine. */
interface Restart extends Pick<Worktree, "head" | "base_sha"> {
  worktree: Worktree;
  lost?: string;
  /** An agent's work is among what was lost, and not only a merge of the base. */
  needsCoding?: boolean;
}

async function findRestart(job: Job, worktree: Worktree): Promise<Restart> {
  const { context, project, ticket } = job;
  const { head, base_sha } = worktree;
  const asItWas = { worktree, head, base_sha };
  if (hasMerged(ticket.state) || head === base_sha || (await passedAt(context.store, worktree)).has("merge"))
    return asItWas;
  const repo = repoNamed(project, worktree.repo);
  const pushed = await fetchPushed(job, worktree);
  if (pushed && (await repo.git.isAncestor(head, pushed))) return asItWas;

  const base = (await repo.base(worktree.base)).sha;
  if (!pushed) return { worktree, head: base, base_sha: base, lost: head, needsCoding: true };
  const pushedAt = (await latestPullRequest(context.store, ticket.id, repo.name))?.pushed_at ?? 0;
  const runs = await listRuns(context.store, ticket.id);
  const needsCoding = runs.some(({ phase, started_at }) => phase === "code" && started_at > pushedAt);
  return {
    worktree,
    head: pushed,
    base_sha: (await repo.git.mergeBase(pushed, base)) ?? base,
    lost: head,
    needsCoding,
  };
}

/** The plan stands, and so does all that was pushed. */
async function sendBackToCoding(tx: Transaction, id: number, restarts: Restart[]): Promise<void> {
  const ticket = await readTicket(tx, id);
  const move = moveBack(ticket);
  if (move) await moveTicket(tx, id, move, "Its newest commits were never pushed, so that work will be done again");
  const heads = restarts.map(({ head }) => head).join(" ");
  const isFromScratch = restarts.every(({ head, base_sha }) => head === base_sha);
  await updateTicket(tx, id, {
    feedback: isFromScratch ? null : { source: "lost", text: ticket.feedback?.text ?? "", heads },
    rounds: Math.max(0, ticket.rounds - 1),
    heard: [],
  });
}

async function describeHoldings(tx: Transaction, ticket: number, restarts: Restart[]): Promise<string> {
  const commits = restarts.flatMap(({ lost, worktree }) =>
    lost ? `${worktree.repo}'s unpushed commit ${shortSha(lost)}` : [],
  );
  const services = (await listServices(tx, ticket)).map(({ name }) => `the service ${name}`);
  const databases = (await listDatabases(tx, ticket)).map(({ name }) => `the database ${name}`);
  return [...commits, ...services, ...databases, "any files that were not committed"].join(", and ");
}

async function release(tx: Transaction, { ticket: { id, dir } }: Job, machine: string, restarts: Restart[]) {
  const holds = await describeHoldings(tx, id, restarts);
  await tx.db
    .insertInto("leftovers")
    .values({ ticket_id: id, machine, dir: dir ?? "", holds })
    .execute();
  const message = `${machine} is lost, so another machine will go on. ${dir} stays there, with ${holds}`;
  await tx.log({ kind: "task.rescued", ticket: id, message, data: { machine, dir } });

  await cancelTasks(tx, id);
  await closeOpenRuns(tx, id);
  for (const { worktree, head, base_sha } of restarts) {
    await updateWorktree(tx, worktree.id, { machine: "", git_dir: null, setup_sha: null, head, base_sha });
    await moveWorktree(tx, worktree.id, "teardown", `${worktree.path} is left on ${machine}`);
  }
  if (restarts.some(({ needsCoding }) => needsCoding)) await sendBackToCoding(tx, id, restarts);
  for (const table of ["ports", "services", "databases"] as const)
    await tx.db.deleteFrom(table).where("ticket_id", "=", id).execute();
  await enqueueNextStep(tx, id, "");
}

async function stranded(context: Context) {
  const since = await lostBefore(context);
  return (reader: Reader) => strandedTasks(reader, since, context.machine).selectAll("tasks");
}

/** Only a step moves a workspace, so one that a person is working in, or has put on hold, stays where it is. */
async function rescueStep(context: Context, task: Task): Promise<void> {
  const ticket = await readTicket(context.store, task.ticket_id ?? 0);
  const job = isAbsolute(ticket.overlay) ? undefined : await jobFor(context, ticket);
  if (!job || job.project.repos.some(({ hosting }) => !hosting.remote)) {
    const message = `${nameOf({ ticket })} cannot leave ${task.machine}: its repository has no overlay or no remote.`;
    throw failed("cannot_move", message, `Start t3 worker on ${task.machine}.`);
  }
  const restarts = await inParallel(await worktreesInOrder(job), (worktree) => findRestart(job, worktree));
  const tasks = await stranded(context);
  await context.store.write(async (tx) => {
    // The machine may have come back while the forge was being asked.
    if ((await tasks(tx).where("id", "=", task.id).executeTakeFirst())?.token !== task.token) return;
    const isHeld = restarts.some(({ worktree }) => worktree.machine === task.machine);
    await (isHeld ? release(tx, job, task.machine, restarts) : requeueTask(tx, task, ""));
  });
}

/** One ticket that cannot move does not hold the others back. */
export async function rescueMachine(context: Context, machine: string): Promise<void> {
  const tasks = await stranded(context);
  const its = (reader: Reader) => tasks(reader).where("tasks.machine", "=", machine).orderBy("id").execute();
  const failures: unknown[] = [];
  for (const task of await its(context.store))
    if (task.ticket_id) await rescueStep(context, task).catch((error: unknown) => failures.push(error));
  // A chore follows its ticket's workspace.
  await context.store.write(async (tx) => {
    for (const task of await its(tx)) if (!task.ticket_id) await requeueTask(tx, task);
  });
  if (failures.length > 0) throw failures.find((error) => !hasCode(error, "cannot_move")) ?? failures[0];
}

/** For `t3 deliver`, which does not wait for a worker to notice. */
export async function rescueTicket(context: Context, ticket: number): Promise<void> {
  const tasks = await stranded(context);
  const task = await tasks(context.store).where("ticket_id", "=", ticket).executeTakeFirst();
  if (task) await rescueStep(context, task);
}
