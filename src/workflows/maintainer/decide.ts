import { hasMerged, isFinished } from "../../core/machines/ticket.js";
import { badUsage, refused, type Waiting } from "../../core/problems.js";
import type { Terms } from "../../core/ticket.js";
import { remark } from "../../runtime/context.js";
import { writeOutside } from "../../runtime/outside-writes.js";
import { listPullRequests } from "../../store/pull-requests.js";
import { cancelTasks } from "../../store/tasks.js";
import { moveTicket, readTicket, updateTicket } from "../../store/tickets.js";
import { saveTriage, untriaged } from "../../store/triages.js";
import { deliverNow } from "../deliver/deliver.js";
import { tidyPermit } from "../deliver/finish.js";
import { enqueueNextStep } from "../deliver/steps.js";
import { type Job, nameOf } from "../job.js";
import { repoNamed } from "../projects/project.js";
import { awaitStop, cancelTicket } from "../tickets/steer.js";
import { type Case, maintainedOf, recordDecision } from "./cases.js";
import { requireOn } from "./repos.js";
import { draftTicket, maintainerOptions, readIssue, requeue } from "./take.js";

// What a person can do with the maintainer's work.

const alreadyDecided = (found: Case) =>
  refused(
    "already_decided",
    `Issue ${found.triage.issue} is already ${found.triage.decision ?? found.ticket.state}.`,
    `t3 ticket show ${nameOf(found)}`,
  );

function requireUndecided(found: Case): Terms {
  const { options, state } = found.ticket;
  if (!options.unaccepted || isFinished(state) || hasMerged(state)) throw alreadyDecided(found);
  return options.unaccepted;
}

/** The reply is a step of the ticket, so that the worker sends it if the approval comes later. */
async function sendReply(found: Case, terms: Terms, reply: string): Promise<Waiting | undefined> {
  const { context, ticket, triage } = found;
  await context.store.write(async (tx) => {
    await saveTriage(tx, { ...triage, reply });
    await updateTicket(tx, ticket.id, { options: { ...ticket.options, unaccepted: { ...terms, stage: "reply" } } });
    await requeue(tx, ticket.id, context.machine);
  });
  return deliverNow(context, found, 0);
}

async function markDraftsReady(job: Job): Promise<void> {
  for (const { repo, number, url, state, head } of await listPullRequests(job.context.store, job.ticket.id)) {
    const forge = state === "open" ? await repoNamed(job.project, repo).hostedForge() : undefined;
    if (!forge || !(await forge.readPull(number)).draft) continue;
    const description = `Mark ${url} ready for review`;
    await writeOutside(job.context, await tidyPermit(job, description), {
      key: `ready ${url} ${head}`,
      description,
      isRepeatable: true,
      act: () => forge.markReady(number),
      readBack: async () => !(await forge.readPull(number)).draft || undefined,
    });
  }
}

/** Only a courtesy, so a forge or a file that cannot be read does not stand in the way. */
async function noteIfEdited(found: Case): Promise<void> {
  const { context, ticket, triage } = found;
  const read = async () => readIssue(context, await maintainedOf(found), triage.issue);
  const now = await read().catch(() => undefined);
  if (!now || (now.title === ticket.title && now.text.body === ticket.text.body)) return;
  await remark(context, ticket.id, "The issue has been edited since. The work follows the text that was triaged");
}

/** From here on it is an ordinary ticket, with the ordinary gates and caps. */
async function handOver(found: Case): Promise<void> {
  const { context, ticket } = found;
  await markDraftsReady(found);
  await context.store.write(async (tx) => {
    const { options } = await readTicket(tx, ticket.id);
    await recordDecision(tx, found, "accepted");
    await updateTicket(tx, ticket.id, { options: { ...options, unaccepted: undefined, draft: undefined } });
    await requeue(tx, ticket.id, context.machine);
  });
  await noteIfEdited(found);
}

export interface Acceptance {
  /** The person's own words, in place of the drafted reply. */
  reply: string | undefined;
  /** Deliver it even though it was declined. */
  implement: boolean;
}

/** Hands a branch or a plan to the usual delivery, or sends a declined issue's reply. */
export async function accept(found: Case, { reply, implement }: Acceptance): Promise<Waiting | undefined> {
  const { ticket, triage } = found;
  const terms = requireUndecided(found);
  if (terms.stage === "triage")
    throw refused(
      "not_triaged",
      `Issue ${triage.issue} has not been triaged yet.`,
      `t3 maintainer work ${nameOf(found)}`,
    );
  const drafted = !implement && ticket.state === "not_started" && triage.reply;
  if (drafted) return sendReply(found, terms, reply ?? drafted);
  if (reply) throw badUsage("bad_usage", "--reply is for a declined issue.", `t3 post ${ticket.source} --body TEXT`);
  await handOver(found);
  return undefined;
}

/** Ends the ticket. The issue is never taken again, and a branch with commits is kept. */
export async function reject(found: Case): Promise<string[]> {
  // Running it again finishes what an outage cut short, such as closing the draft.
  if (found.triage.decision !== "rejected") {
    requireUndecided(found);
    await found.context.store.write((tx) => recordDecision(tx, found, "rejected"));
  }
  return cancelTicket(found.context, found.ticket);
}

/** Starts over from the issue as it reads now. Commits that were made stay on the branch, for the agent to revise. */
export async function retriage(found: Case): Promise<void> {
  const { context, settings, ticket, triage } = found;
  if (ticket.state !== "ignored") requireUndecided(found);
  const maintained = await maintainedOf(found);
  requireOn(settings, maintained.repo.config.path);
  const { title, text } = await draftTicket(context, maintained, triage.issue);
  const options = maintainerOptions(maintained, triage.issue, text);
  const feedback = ticket.branch ? ({ source: "retriage", text: "", heads: "" } as const) : null;
  const stopped = await context.store.write(async (tx) => {
    const cancelled = await cancelTasks(tx, ticket.id);
    if (ticket.state !== "ignored") await moveTicket(tx, ticket.id, "ignore", "Set aside to be triaged again");
    await moveTicket(tx, ticket.id, "unignore", "Back to triage, with the issue as it reads now");
    await updateTicket(tx, ticket.id, { title, text, options, plan: null, feedback, rounds: 0, hold: null });
    await saveTriage(tx, { ...triage, ...untriaged });
    await enqueueNextStep(tx, ticket.id, context.machine);
    return cancelled;
  });
  await awaitStop(context, stopped);
}
