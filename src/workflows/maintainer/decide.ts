import { isFinished } from "../../core/machines/ticket.js";
import { badUsage, refused } from "../../core/problems.js";
import { type Context, remark } from "../../runtime/context.js";
import { writeOutside } from "../../runtime/outside-writes.js";
import type { Parked } from "../../runtime/scheduler.js";
import { listPullRequests } from "../../store/pull-requests.js";
import type { Transaction } from "../../store/store.js";
import { cancelTasks } from "../../store/tasks.js";
import { moveTicket, readTicket, updateTicket } from "../../store/tickets.js";
import { findTriage, saveTriage, type Triage } from "../../store/triages.js";
import { tidyPermit } from "../deliver/finish.js";
import { enqueueNextStep } from "../deliver/steps.js";
import { type Job, jobFor, nameOf } from "../job.js";
import { forgeComment } from "../posts/forge-posts.js";
import { publishAs } from "../posts/publish.js";
import { repoNamed } from "../projects/project.js";
import { findTicket } from "../tickets/find.js";
import { awaitStop, cancelTicket } from "../tickets/steer.js";
import { openMaintained, readConfig } from "./repos.js";
import { draftTicket, maintainerOptions } from "./take.js";

export interface Case extends Job {
  triage: Triage;
}

/** A bare number is an issue's, and need not be given from inside its repository unless two have one. */
export async function findCase(context: Context, typed: string): Promise<Case> {
  const number = Number(/^#?(\d{1,10})$/.exec(typed)?.[1]);
  const numbered = number
    ? await context.store.db.selectFrom("triages").select("ticket_id").where("issue", "=", number).execute()
    : [];
  const only = numbered.length === 1 && !context.overlay ? numbered[0] : undefined;
  const here = await findTicket(context, typed).catch((error: unknown) => (only ? undefined : Promise.reject(error)));
  const isIssue = here && (!number || numbered.some(({ ticket_id }) => ticket_id === here.id));
  const ticket = isIssue ? here : only && (await readTicket(context.store, only.ticket_id));
  const triage = ticket && (await findTriage(context.store, ticket.id));
  if (ticket && triage) return { ...(await jobFor(context, ticket)), triage };
  throw badUsage(
    "not_maintained",
    `The maintainer has no single issue ${typed}.`,
    "t3 maintainer list shows its issues, each with its ticket.",
  );
}

const maintainedOf = ({ context, project, ticket }: Job) =>
  openMaintained(
    context,
    { overlay: project.overlay, name: ticket.repo },
    readConfig(repoNamed(project, ticket.repo).config.path),
  );

function requireUndecided(found: Case): void {
  const { triage, ticket } = found;
  if (!triage.decision && !isFinished(ticket.state)) return;
  throw refused(
    "already_decided",
    `Issue ${triage.issue} is already ${triage.decision ?? ticket.state}.`,
    `t3 ticket show ${nameOf(found)}`,
  );
}

async function decide(tx: Transaction, { triage, ticket }: Case, decision: "accepted" | "rejected"): Promise<void> {
  await saveTriage(tx, { ...triage, decision, decided_at: tx.now });
  await tx.log({
    kind: `maintainer.${decision}`,
    ticket: ticket.id,
    message: `A person ${decision} the maintainer's work`,
  });
}

/** Posts the drafted reply, through the same gate as any other post, and ends the ticket. */
export async function sendReply(found: Case, text: string): Promise<Parked | undefined> {
  const { context, ticket, triage } = found;
  requireUndecided(found);
  const { repo, forge } = await maintainedOf(found);
  const comment = forgeComment({ repo, forge, url: ticket.source, target: { kind: "issue", number: triage.issue } });
  const posted = await publishAs(found, comment, text, ticket);
  if ("waiting" in posted) return posted;
  await context.store.write((tx) =>
    decide(tx, found, "accepted").then(() => moveTicket(tx, ticket.id, "ignore", "Declined, with a reply")),
  );
  return undefined;
}

async function markDraftsReady(job: Job): Promise<void> {
  for (const { repo, number, url, state, head } of await listPullRequests(job.context.store, job.ticket.id)) {
    const forge = state === "open" ? await repoNamed(job.project, repo).hostedForge() : undefined;
    if (!forge || !(await forge.readPull(number)).draft) continue;
    const description = `Mark ${url} ready for review`;
    await writeOutside(job.context, await tidyPermit(job, description), {
      key: `ready ${url} ${head}`,
      description,
      act: () => forge.markReady(number),
      readBack: async () => !(await forge.readPull(number)).draft || undefined,
    });
  }
}

/** From here on it is an ordinary ticket, with the ordinary gates and caps. It keeps the text that was triaged. */
export async function accept(found: Case): Promise<void> {
  const { context, ticket, triage } = found;
  requireUndecided(found);
  if (!triage.verdict)
    throw refused("not_triaged", `Issue ${triage.issue} has not been triaged yet.`, "t3 maintainer tick");
  await markDraftsReady(found);
  await context.store.write(async (tx) => {
    await decide(tx, found, "accepted");
    await updateTicket(tx, ticket.id, { options: { ...ticket.options, unaccepted: undefined, draft: undefined } });
    await enqueueNextStep(tx, ticket.id, context.machine);
  });
}

/** Says so if the issue no longer reads as it did when it was admitted. */
export async function noteIfEdited(found: Case): Promise<void> {
  const { context, ticket, triage } = found;
  const now = await draftTicket(context, await maintainedOf(found), triage.issue).catch(() => undefined);
  if (!now || (now.title === ticket.title && now.text.body === ticket.text.body)) return;
  await remark(
    context,
    ticket.id,
    "The issue has been edited since it was triaged. The work follows the text that was triaged",
  );
}

/** Ends the ticket. The issue is never taken again, and a branch with commits is kept. */
export async function reject(found: Case): Promise<string[]> {
  requireUndecided(found);
  await found.context.store.write((tx) => decide(tx, found, "rejected"));
  return cancelTicket(found.context, found.ticket);
}

/** Starts over from the issue as it reads now. Commits that were made stay on the branch. */
export async function retriage(found: Case): Promise<void> {
  const { context, ticket, triage } = found;
  if (triage.decision === "accepted" && ticket.state !== "ignored") requireUndecided(found);
  const maintained = await maintainedOf(found);
  const { title, text } = await draftTicket(context, maintained, triage.issue);
  const stopped = await context.store.write(async (tx) => {
    const cancelled = await cancelTasks(tx, ticket.id);
    if (ticket.state !== "ignored") await moveTicket(tx, ticket.id, "ignore", "Set aside to be triaged again");
    await moveTicket(tx, ticket.id, "unignore", "Back to triage, with the issue as it reads now");
    await updateTicket(tx, ticket.id, {
      title,
      text,
      plan: null,
      feedback: null,
      rounds: 0,
      hold: null,
      options: maintainerOptions(maintained, triage.issue),
    });
    await saveTriage(tx, {
      ...triage,
      verdict: null,
      rationale: null,
      reply: null,
      missing: [],
      decision: null,
      decided_at: null,
    });
    await enqueueNextStep(tx, ticket.id, context.machine);
    return cancelled;
  });
  await awaitStop(context, stopped);
}
