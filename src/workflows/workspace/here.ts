import { badUsage, refused } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { listTasks } from "../../store/tasks.js";
import { listWorktrees } from "../../store/worktrees.js";
import { leadsInto } from "../files.js";
import { type Job, jobFor, nameOf } from "../job.js";
import { repoNamed } from "../projects/project.js";
import { ticketHere } from "../tickets/find.js";
import type { Checkout } from "./checkout.js";

/** The ticket that was named or that the caller is in, which must have a workspace. */
export async function jobHere(context: Context, typed: string | undefined): Promise<Job> {
  const job = await jobFor(context, await ticketHere(context, typed));
  if ((await listWorktrees(context.store, job.ticket.id)).length > 0) return job;
  throw refused("no_workspace", `${nameOf(job)} has no workspace yet.`, `t3 workspace ticket ${nameOf(job)}`);
}

/** The repository that was named, or else the one that the caller is in. Undefined if neither tells. */
export function checkoutHere(job: Job, checkouts: readonly Checkout[], name: string | undefined): Checkout | undefined {
  if (!name) return checkouts.find(({ worktree }) => leadsInto(job.context.cwd, worktree.path));
  const checkout = checkouts.find(({ repo }) => repo === repoNamed(job.project, name));
  if (checkout) return checkout;
  throw badUsage(
    "unknown_repo",
    `${name} is not part of ${nameOf(job)}.`,
    `t3 workspace ticket ${nameOf(job)} --repo ${name}`,
  );
}

export async function isBeingDelivered({ context, ticket }: Pick<Job, "context" | "ticket">): Promise<boolean> {
  const processes = await context.adapters.processes();
  return (await listTasks(context.store, ticket.id, ["claimed"])).some(
    ({ owner }) => owner && processes.isAlive(owner),
  );
}

export async function requireIdle(job: Job): Promise<void> {
  if (await isBeingDelivered(job))
    throw refused("ticket_busy", `t3 is working on ${nameOf(job)} right now.`, `t3 ticket pause ${nameOf(job)}`);
}
