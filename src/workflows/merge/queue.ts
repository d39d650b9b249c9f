import type { Pull } from "../../core/ports/forge.js";
import { Failure } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { awaitEffect, readAttempt, writeOutside } from "../../runtime/outside-writes.js";
import { readApproval } from "../../store/approvals.js";
import { latestPullRequest, listPullRequests, movePullRequest } from "../../store/pull-requests.js";
import type { PullRequest } from "../../store/schema.js";
import type { Reader, Transaction } from "../../store/store.js";
import { readTicket } from "../../store/tickets.js";
import { tidyPermit } from "../deliver/finish.js";
import { type Job, jobFor, nameOf } from "../job.js";
import { repoNamed } from "../projects/project.js";
import { mergeKey } from "./interrupted.js";

/** Whether the approval under which t3 asked for this merge has since been denied or withdrawn. */
export async function wasTakenBack(reader: Reader, record: PullRequest): Promise<boolean> {
  const id = (await readAttempt(reader, mergeKey(record)))?.approval_id;
  return Boolean(id && ["denied", "withdrawn"].includes((await readApproval(reader, id)).state));
}

/** Records that a pull request has left its queue. A person's command and the worker may both have seen it go. */
export async function recordEjection(tx: Transaction, { id, ticket_id, repo }: PullRequest): Promise<void> {
  if ((await latestPullRequest(tx, ticket_id, repo))?.state === "queued") await movePullRequest(tx, id, "eject");
}

/** The record may lag, since t3 can be stopped between asking for the merge and noting that it was queued. */
const mayBeQueued = async (reader: Reader, record: PullRequest) =>
  record.state === "queued" || (record.state === "approved" && Boolean(await readAttempt(reader, mergeKey(record))));

/** Gives the pull request as it is in the end, unless it is open and was not queued. */
async function dequeue(job: Job, record: PullRequest): Promise<Pull | undefined> {
  const { context, project } = job;
  const forge = await repoNamed(project, record.repo).hostedForge();
  if (!forge) return undefined;
  const read = () => forge.readPull(record.number);
  const live = await awaitEffect(context, mergeKey(record), () =>
    read().then((pull) => (pull.queued || pull.state !== "open" ? pull : undefined)),
  );
  if (!live?.queued) return live;
  const description = `Take ${record.url} out of the merge queue`;
  const left = await writeOutside(context, await tidyPermit(job, description), {
    key: `dequeue ${record.url}`,
    description,
    isRepeatable: true,
    act: () => forge.dequeue(record.number),
    readBack: () => read().then((pull) => (pull.queued ? undefined : pull)),
  });
  await context.store.write((tx) => recordEjection(tx, record));
  return left;
}

/**
 * A queue merges without asking again, so whoever stops a ticket, or takes back its approval, calls this afterwards.
 * Gives the URLs of the pull requests for which it came too late.
 */
export async function leaveMergeQueues(context: Context, ticket: number): Promise<string[]> {
  const { store } = context;
  const merged = [];
  for (const record of await listPullRequests(store, ticket)) {
    if (!(await mayBeQueued(store, record))) continue;
    const job = await jobFor(context, await readTicket(store, ticket));
    const pull = await dequeue(job, record).catch((error: unknown) => {
      if (error instanceof Failure)
        error.problems.push({
          code: "still_queued",
          message: `${record.url} may still be in the merge queue, which would merge it.`,
          next: `Take it out on the forge, or try again with t3 ticket ${job.ticket.state === "ignored" ? "cancel" : "pause"} ${nameOf(job)}`,
        });
      throw error;
    });
    if (pull?.state === "merged") merged.push(record.url);
  }
  return merged;
}
