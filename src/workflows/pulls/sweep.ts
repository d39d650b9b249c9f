import type { Context } from "../../runtime/context.js";
import { listPullRequests } from "../../store/pull-requests.js";
import type { PullRequest, Ticket } from "../../store/schema.js";
import { cancelTasks } from "../../store/tasks.js";
import { readTicket, updateTicket } from "../../store/tickets.js";
import { deliverNow, queueDelivery } from "../deliver/deliver.js";
import { changesOf } from "../deliver/step.js";
import { commitAdvance, enqueueNextStep } from "../deliver/steps.js";
import { type Job, jobFor } from "../job.js";
import { catchUp, movedBase } from "../merge/catch-up.js";
import { forgesHere } from "./forges-here.js";
import type { Checkout } from "../workspace/checkout.js";
import { isBeingDelivered } from "../workspace/here.js";
import { otherHolder } from "../workspace/holder.js";
import { openWorkspace } from "../workspace/provision.js";
import { ticketOfPull } from "./locate.js";
import { syncTicket } from "./sync.js";

interface Swept {
  outcome: "current" | "behind" | "updated" | "waiting" | "skipped";
  detail: string;
}

/** The newest pull request in each repository, unless it has merged. */
async function currentPulls({ store }: Context, ticket: number): Promise<PullRequest[]> {
  const newest = new Map((await listPullRequests(store, ticket)).map((pull) => [pull.repo, pull]));
  return [...newest.values()].filter(({ state }) => state !== "merged");
}

/** Delivers as far as the pull request, and then gives the ticket back its own aim and its place in the queue. */
async function update(job: Job, checkouts: Checkout[], changes: Checkout[]): Promise<Swept> {
  const { context } = job;
  const { id, options } = job.ticket;
  const hadTask = (await context.store.write((tx) => cancelTasks(tx, id))).length > 0;
  try {
    const advance = await catchUp(job, checkouts, changes);
    if (advance) await context.store.write((tx) => commitAdvance(tx, id, advance));
    await queueDelivery(context, id, { until: "pr" });
    const waiting = await deliverNow(context, job, 0);
    return waiting
      ? { outcome: "waiting", detail: `${waiting.message}: ${waiting.next}` }
      : { outcome: "updated", detail: "its base was merged in" };
  } finally {
    await context.store.write(async (tx) => {
      await updateTicket(tx, id, { options });
      if (hadTask) await enqueueNextStep(tx, id, context.machine);
    });
  }
}

async function sweep(stale: Job, dryRun: boolean): Promise<Swept> {
  const { context } = stale;
  const skipped = (detail: string): Swept => ({ outcome: "skipped", detail });
  if (stale.ticket.options.unaccepted) return skipped("it is the maintainer's, and you have not accepted it");
  if (stale.ticket.hold || (await isBeingDelivered(stale))) return skipped(stale.ticket.hold ?? "t3 is working on it");
  const holder = await otherHolder(stale);
  if (holder) return skipped(`its workspace is on ${holder}`);
  const news = dryRun ? [] : await syncTicket(stale);
  const job = { ...stale, ticket: await readTicket(context.store, stale.ticket.id) };
  const { id, state } = job.ticket;
  const idle = (await currentPulls(context, id)).find((pull) => pull.state === "queued" || pull.state === "closed");
  if (!["coded", "shipped", "in_review"].includes(state) || idle)
    return skipped(news[0] ?? `it is ${idle?.state ?? state}`);

  const checkouts = await openWorkspace(job);
  const changes = await changesOf(job, checkouts);
  const tips = await Promise.all(changes.map((change) => movedBase(job, change)));
  if (!tips.some(Boolean)) return { outcome: "current", detail: "" };
  return dryRun ? { outcome: "behind", detail: "its base would be merged in" } : update(job, checkouts, changes);
}

/**
 * Merges the base into a ticket's open pull requests, has them checked again, and pushes. It never rebases or merges
 * them. A ticket that has none gives no row.
 */
export async function sweepTicket(context: Context, ticket: Ticket, dryRun: boolean) {
  const urls = (await currentPulls(context, ticket.id)).filter(({ state }) => state !== "closed").map(({ url }) => url);
  return urls.length > 0 ? [{ urls, ...(await sweep(await jobFor(context, ticket), dryRun)) }] : [];
}

/** The user's open pull requests that t3 neither created nor was given, and so leaves alone. */
export async function unadoptedPulls(context: Context): Promise<string[]> {
  const urls = [];
  for (const { repo } of await forgesHere(context)) {
    const forge = await repo.hostedForge();
    for (const { url } of forge ? await forge.listPulls({ author: await forge.whoami() }) : [])
      if (!(await ticketOfPull(context, url))) urls.push(url);
  }
  return urls;
}
