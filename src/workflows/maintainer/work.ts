import { ticketName } from "../../core/machines/ticket.js";
import { asFailure, badUsage, Failure, hasCode, type Problem, refused } from "../../core/problems.js";
import { issueKey, parseIssueUrl } from "../../core/remotes.js";
import { isOutage } from "../../core/retries.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { latestTask, listTasks, wakeTasks } from "../../store/tasks.js";
import { findTicketByKey, readTicket } from "../../store/tickets.js";
import { listMaintained, openTriages } from "../../store/triages.js";
import { deliverNow } from "../deliver/deliver.js";
import { jobFor } from "../job.js";
import { locateRepo } from "../projects/locate-repo.js";
import { repoNamed } from "../projects/project.js";
import { type Case, caseOf, findCase, issueNumberIn } from "./cases.js";
import { type PollOptions, pollRepos } from "./poll.js";
import {
  type Enrolled,
  enrolledHere,
  enrolmentOf,
  findEnrolled,
  isSwitchedOn,
  openMaintained,
  requireOn,
  switchedOff,
} from "./repos.js";
import { markStart } from "./sightings.js";
import { requeue, takeOnRequest } from "./take.js";

// The maintainer in the foreground.

/** Takes a ticket as far as the maintainer may, here and now, and gives what went wrong. */
export async function finishWork(context: Context, id: number): Promise<Problem[]> {
  if ((await listTasks(context.store, id)).length === 0) return [];
  try {
    await deliverNow(context, await jobFor(context, await readTicket(context.store, id)), 0);
    return [];
  } catch (error) {
    context.signal.throwIfAborted();
    // Stopping at a plan for want of a sandbox is the contract at work.
    if (hasCode(error, "needs_sandbox")) return [];
    const name = ticketName(id);
    return asFailure(error).problems.map(({ code, message, next }) => ({
      code,
      message: `${name}: ${message}`,
      next: next.includes("t3 deliver") ? `t3 maintainer work ${name} tries again. Or accept it, or reject it.` : next,
    }));
  }
}

/** A failure that is not an outage may cost money each time, so only a person has it tried again. */
async function resume(context: Context, id: number): Promise<Problem[]> {
  await context.store.write(async (tx) => {
    const task = await latestTask(tx, { ticket_id: id });
    await (isOutage(task?.error_code ?? null) ? requeue(tx, id, context.machine) : wakeTasks(tx, id));
  });
  return finishWork(context, id);
}

async function requireSomeOn(context: Context, overlay: string | undefined) {
  const { enrolled, problems } = await findEnrolled(context);
  const on: Enrolled[] = [];
  for (const repo of enrolled) if (await isSwitchedOn(context, repo.overlay.id)) on.push(repo);
  if (on.length > 0) return { on, problems };
  if (enrolled.length > 0 || !(await isSwitchedOn(context, overlay))) throw switchedOff();
  if (problems.length > 0) throw new Failure("usage", problems);
  throw badUsage("not_enrolled", "No repository has a .t3x/maintainer.json.", "Run t3 maintainer init in one.");
}

/** Polls every repository now, and finishes the work in hand. One failure does not stop the rest. */
export async function tickNow(context: Context, overlay: string | undefined, options: PollOptions) {
  const { on, problems } = await requireSomeOn(context, overlay);
  const polled = await pollRepos(context, on, options);
  problems.push(...polled.problems);
  const overlays = on.map((repo) => repo.overlay.id);
  const inHand = openTriages(context.store).select("ticket_id").where("overlay", "in", overlays).orderBy("ticket_id");
  for (const { ticket_id } of options.dryRun ? [] : await inHand.execute())
    problems.push(...(await resume(context, ticket_id)));
  return { seen: polled.seen, problems };
}

/** The checkout that works an issue's repository. With `repo` in its file, that is not its own remote. */
async function enrolledFor(context: Context, typed: string): Promise<Enrolled> {
  const address = parseIssueUrl(typed);
  if (!address) return enrolledHere(context);
  const known = (await listMaintained(context.store)).find(({ page }) => page === address.page);
  const enrolled = (await findEnrolled(context)).enrolled.find(({ path }) => path === known?.path);
  if (enrolled) return enrolled;
  const { project, repo } = await locateRepo(context, address.page);
  return enrolmentOf(project, repo);
}

async function reopen({ context, project, settings, ticket }: Case): Promise<number> {
  requireOn(settings, repoNamed(project, ticket.repo).config.path);
  const name = ticketName(ticket.id);
  if (!ticket.options.unaccepted)
    throw refused("already_decided", `${name} has been accepted, and is an ordinary ticket.`, `t3 deliver ${name}`);
  if (ticket.state === "ignored")
    throw refused("already_decided", `The work on ${name} has ended.`, `t3 maintainer retriage ${name} starts over.`);
  await context.store.write((tx) => requeue(tx, ticket.id, context.machine));
  return ticket.id;
}

/** Queues one issue for a person, whatever its labels and age. One that has been taken goes on from where it stopped. */
export async function queueIssue(context: Context, typed: string): Promise<number> {
  const address = parseIssueUrl(typed);
  const number = address?.number ?? issueNumberIn(typed);
  if (!number) return reopen(await findCase(context, typed));

  const enrolled = await enrolledFor(context, typed);
  const config = requireOn(await readSettings(context, enrolled.overlay.id), enrolled.path);
  const maintained = await openMaintained(context, enrolled, config);
  const { page, forge } = maintained;
  if (address && address.page !== page)
    throw badUsage("bad_ticket", `The maintainer of ${enrolled.name} works ${page}.`, "Give one of its issues.");
  const known = await findTicketByKey(context.store, issueKey({ page, number }));
  if (known) return reopen(await caseOf(await jobFor(context, known)));

  const open = await forge.listIssues();
  await markStart(context, maintained, open);
  return takeOnRequest(context, { maintained, number, open });
}
