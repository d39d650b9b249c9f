import { setTimeout as sleep } from "node:timers/promises";
import { advance } from "../../core/machines/machine.js";
import { hasMerged, isFinished, ticketMachine, ticketName } from "../../core/machines/ticket.js";
import { refused } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { writeOutside } from "../../runtime/outside-writes.js";
import { decideApproval } from "../../store/approvals.js";
import { listPullRequests, recordPull } from "../../store/pull-requests.js";
import { withdrawQuestions } from "../../store/questions.js";
import { listRuns } from "../../store/runs.js";
import type { PullRequest, Task, Ticket } from "../../store/schema.js";
import type { Transaction } from "../../store/store.js";
import { cancelTasks } from "../../store/tasks.js";
import { moveTicket, readTicket, updateTicket } from "../../store/tickets.js";
import { tidyPermit } from "../deliver/finish.js";
import { moveBack } from "../deliver/step.js";
import { enqueueNextStep } from "../deliver/steps.js";
import { type Job, jobFor } from "../job.js";
import { leaveMergeQueues } from "../merge/queue.js";
import { repoNamed } from "../projects/project.js";
import { closeKey } from "../publish/open-pull.js";
import { headsOf } from "../workspace/checkout.js";
import { cleanWorkspace } from "../workspace/cleanup.js";
import { otherHolder } from "../workspace/holder.js";
import { openWorkspace, worktreesInOrder } from "../workspace/provision.js";

const STOP_POLL_MS = 50;
const STOP_POLLS = 100;

/** Gives a running agent a few seconds to notice that its task has gone, so that the worktree is quiet. */
export async function awaitStop(context: Context, cancelled: readonly Task[]): Promise<void> {
  const processes = await context.adapters.processes();
  for (const { owner, ticket_id } of cancelled) {
    for (let polls = 0; polls < STOP_POLLS && ticket_id && owner && processes.isAlive(owner); polls++) {
      if ((await listRuns(context.store, ticket_id)).every(({ outcome }) => outcome)) break;
      await sleep(STOP_POLL_MS, undefined, { signal: context.signal });
    }
  }
}

function requireUnfinished({ id, state }: Ticket): void {
  if (isFinished(state))
    throw refused("ticket_finished", `${ticketName(id)} is already ${state}.`, `t3 ticket show ${ticketName(id)}`);
}

/** Stops whatever is running for the ticket, and keeps t3 off it until a person delivers it again. */
export async function holdTicket(context: Context, ticket: Ticket, hold: NonNullable<Ticket["hold"]>): Promise<void> {
  requireUnfinished(ticket);
  const cancelled = await context.store.write(async (tx) => {
    await updateTicket(tx, ticket.id, { hold });
    if (hold === "taken_over") await withdrawQuestions(tx, ticket.id);
    await tx.log({
      kind: "ticket.held",
      ticket: ticket.id,
      message: hold === "paused" ? "Paused" : "Taken over by a person",
    });
    return cancelTasks(tx, ticket.id);
  });
  await awaitStop(context, cancelled);
  await leaveMergeQueues(context, ticket.id);
}

/** Sends a person's words to the implementer, with a fresh count of rounds. `decision` joins the transaction. */
export async function giveFeedback(
  job: Job,
  text: string,
  decision?: (tx: Transaction) => Promise<unknown>,
): Promise<void> {
  const {
    context,
    ticket: { id, state },
  } = job;
  if (hasMerged(state))
    throw refused(
      "ticket_finished",
      `${ticketName(id)} has merged.`,
      `t3 ticket transition ${ticketName(id)} reopen --note TEXT`,
    );
  requireUnfinished(job.ticket);
  const heads = (await otherHolder(job))
    ? (await worktreesInOrder(job)).map(({ head }) => head).join(" ")
    : headsOf(await openWorkspace(job));
  const cancelled = await context.store.write(async (tx) => {
    await decision?.(tx);
    const ticket = await readTicket(tx, id);
    const stopped = await cancelTasks(tx, id);
    const move = moveBack(ticket);
    // Before there is a plan, the words only need to reach the planner.
    const feedback = ticket.plan || ticket.feedback || move ? ({ source: "person", text, heads } as const) : null;
    await updateTicket(tx, id, { feedback, rounds: 0, guidance: [...ticket.guidance, text] });
    await withdrawQuestions(tx, id);
    const note = `Feedback for the agent: ${text}`;
    await (move ? moveTicket(tx, id, move, note) : tx.log({ kind: "remark", ticket: id, message: note }));
    await enqueueNextStep(tx, id, context.machine);
    return stopped;
  });
  await awaitStop(context, cancelled);
  await leaveMergeQueues(context, id);
}

/** Says no, and stops a merge that the approval had set going. */
export async function denyApproval(context: Context, id: number): Promise<void> {
  const { action, ticket_id } = await context.store.write((tx) => decideApproval(tx, id, "denied"));
  const [merged] = action === "merge" && ticket_id ? await leaveMergeQueues(context, ticket_id) : [];
  if (merged)
    throw refused(
      "already_merged",
      `Approval ${id} is denied, but ${merged} has already merged.`,
      "Revert it on the forge.",
    );
}

async function closePull(job: Job, record: PullRequest): Promise<void> {
  const { repo, number, url } = record;
  const forge = await repoNamed(job.project, repo).forge();
  const description = `Close ${url}`;
  const pull = await writeOutside(job.context, await tidyPermit(job, description), {
    key: closeKey(record),
    description,
    isRepeatable: true,
    act: () => forge.closePull(number),
    readBack: () => forge.readPull(number).then((found) => (found.state === "open" ? undefined : found)),
  });
  await job.context.store.write((tx) => recordPull(tx, job.ticket.id, repo, pull));
}

/** Ends the ticket, closes its pull requests and removes what holds no work. Running it again finishes the job. */
export async function cancelTicket(context: Context, ticket: Ticket): Promise<string[]> {
  if (ticket.state !== "ignored") {
    advance(ticketMachine, ticket.state, "ignore");
    const cancelled = await context.store.write(async (tx) => {
      await updateTicket(tx, ticket.id, { hold: null });
      await moveTicket(tx, ticket.id, "ignore", "Cancelled");
      return cancelTasks(tx, ticket.id);
    });
    await awaitStop(context, cancelled);
  }
  await leaveMergeQueues(context, ticket.id);
  const job = await jobFor(context, ticket);
  for (const pull of await listPullRequests(context.store, ticket.id)) {
    if (pull.state !== "merged" && pull.state !== "closed" && !ticket.options.adopted) await closePull(job, pull);
  }
  return cleanWorkspace(job);
}
