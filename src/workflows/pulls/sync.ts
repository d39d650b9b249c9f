import { allows } from "../../core/machines/machine.js";
import { hasMerged, isFinished, ticketMachine, ticketStates } from "../../core/machines/ticket.js";
import { shortSha } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { withdrawApprovals } from "../../store/approvals.js";
import { latestPullRequest, listPullRequests } from "../../store/pull-requests.js";
import type { Ticket } from "../../store/schema.js";
import { cancelTasks, wakeTasks } from "../../store/tasks.js";
import { moveTicket } from "../../store/tickets.js";
import { changesOf } from "../deliver/step.js";
import { enqueueNextStep } from "../deliver/steps.js";
import { branchOf, type Job } from "../job.js";
import { recordReading, tookChange } from "../merge/gate.js";
import { ISSUE_CLOSED, wasIssueClosed } from "../tickets/closed-issue.js";
import { selectTickets } from "../tickets/overview.js";
import { type Checkout, followHead, hasCommits, lookAtWorkspace } from "../workspace/checkout.js";
import { otherHolder } from "../workspace/holder.js";
import { openWorkspace } from "../workspace/provision.js";

export const unmergedTickets = ({ store }: Context, overlay: string | undefined): Promise<Ticket[]> =>
  selectTickets(store, overlay)
    .selectAll()
    .where(
      "state",
      "in",
      ticketStates.filter((state) => !isFinished(state) && !hasMerged(state)),
    )
    .orderBy("id")
    .execute();

/** Records what the forge now says of a change's pull request, and describes it if that is news. */
async function syncPull(job: Job, change: Checkout): Promise<string | undefined> {
  const { context, ticket } = job;
  const { repo, worktree } = change;
  const forge = await repo.forge();
  const record = await latestPullRequest(context.store, ticket.id, repo.name);
  // One that has ended may have been reopened, or followed by another from the same branch.
  const isLive = record && record.state !== "merged" && record.state !== "closed";
  const pull = isLive ? await forge.readPull(record.number) : await forge.findPull(branchOf(ticket), worktree.base);
  if (!pull || (!isLive && pull.state !== "open" && !(await tookChange(job, change, pull)))) return undefined;

  const { state } = await recordReading(job, change, pull);
  if (pull.number !== record?.number)
    return `${pull.url} was ${pull.state === "open" ? "opened" : "merged"} outside t3`;
  if (state !== record.state) return `${pull.url} is ${pull.state}`;
  if (pull.state !== "open" || pull.head === record.head) return undefined;
  await context.store.write((tx) =>
    withdrawApprovals(tx, ticket.id, ["pending", "approved"]).then(() => wakeTasks(tx, ticket.id)),
  );
  return `${pull.url} moved to ${shortSha(pull.head)}, so no earlier approval stands`;
}

/** Brings one ticket into line with what happened on the forge without t3. It writes nothing there. */
export async function syncTicket(job: Job): Promise<string[]> {
  const { context, ticket } = job;
  const holder = await otherHolder(job);
  if (holder) return [`It is left to ${holder}, which has its workspace`];
  const hasPulls = (await listPullRequests(context.store, ticket.id)).length > 0;
  const checkouts = await (hasPulls ? openWorkspace(job) : lookAtWorkspace(job));
  for (const checkout of checkouts) if (checkout.status.branch === ticket.branch) await followHead(job, checkout);
  const news = [];
  for (const change of await changesOf(job, checkouts)) news.push(await syncPull(job, change));

  const hasLanded = checkouts.some(hasCommits) && (await changesOf(job, checkouts)).length === 0;
  const ending = hasLanded
    ? ({ move: "reconcile_merged", note: "The forge shows it as merged" } as const)
    : (await wasIssueClosed(job)) && ISSUE_CLOSED;
  if (ending && allows(ticketMachine, ticket.state, ending.move)) {
    await context.store.write(async (tx) => {
      await cancelTasks(tx, ticket.id);
      await moveTicket(tx, ticket.id, ending.move, ending.note);
      await enqueueNextStep(tx, ticket.id, context.machine);
    });
    if (!hasLanded) news.push(ending.note);
  }
  return news.filter((item) => item !== undefined);
}
