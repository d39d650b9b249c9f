import type { Context } from "../../runtime/context.js";
import { listPullRequests } from "../../store/pull-requests.js";
import { cancelTasks } from "../../store/tasks.js";
import { readTicket, updateTicket } from "../../store/tickets.js";
import { deliverNow, queueDelivery } from "../deliver/deliver.js";
import { changesOf } from "../deliver/step.js";
import { commitAdvance, enqueueNextStep } from "../deliver/steps.js";
import type { Job } from "../job.js";
import { catchUp, isBehind } from "../merge/catch-up.js";
import type { Project } from "../projects/project.js";
import { isBeingDelivered } from "../workspace/here.js";
import { openWorkspace } from "../workspace/provision.js";
import { ticketOfPull } from "./locate.js";
import { syncTicket } from "./sync.js";

export interface Swept {
  outcome: "current" | "behind" | "updated" | "waiting" | "skipped";
  detail: string;
}

/** Merges the base into a ticket's pull requests, has them checked again, and pushes. It never rebases or merges them. */
export async function sweepTicket(stale: Job, dryRun: boolean): Promise<Swept> {
  const { context, project } = stale;
  const skipped = (detail: string): Swept => ({ outcome: "skipped", detail });
  if (stale.ticket.hold || (await isBeingDelivered(stale))) return skipped(stale.ticket.hold ?? "t3 is working on it");
  const news = dryRun ? [] : await syncTicket(stale);
  const job = { ...stale, ticket: await readTicket(context.store, stale.ticket.id) };
  const { id, state, options } = job.ticket;
  const idle = (await listPullRequests(context.store, id)).findLast(
    (pull) => pull.state === "queued" || pull.state === "closed",
  );
  if (!["coded", "shipped", "in_review"].includes(state) || idle)
    return skipped(news[0] ?? `it is ${idle?.state ?? state}`);

  const checkouts = await openWorkspace(job);
  const changes = await changesOf(job, checkouts);
  if (!(await Promise.all(changes.map(isBehind))).includes(true)) return { outcome: "current", detail: "" };
  if (dryRun) return { outcome: "behind", detail: "its base would be merged in" };

  const hadTask = (await context.store.write((tx) => cancelTasks(tx, id))).length > 0;
  const advance = await catchUp(job, checkouts, changes);
  if (advance) await context.store.write((tx) => commitAdvance(tx, id, advance));
  await queueDelivery(context, id, { until: "pr" });
  try {
    const waiting = await deliverNow(context, { ticket: job.ticket, project }, 0);
    return waiting
      ? { outcome: "waiting", detail: `${waiting.message}: ${waiting.next}` }
      : { outcome: "updated", detail: advance?.note ?? "" };
  } finally {
    await context.store.write(async (tx) => {
      await updateTicket(tx, id, { options });
      if (hadTask) await enqueueNextStep(tx, id, context.machine);
    });
  }
}

/** The user's open pull requests that t3 neither created nor was given, and so leaves alone. */
export async function unadoptedPulls(context: Context, { repos }: Project): Promise<string[]> {
  const urls = [];
  for (const repo of repos) {
    const forge = await repo.hostedForge();
    for (const { url } of forge ? await forge.listPulls({ author: await forge.whoami() }) : [])
      if (!(await ticketOfPull(context, url))) urls.push(url);
  }
  return urls;
}
