import { likelyDuplicates } from "../../core/duplicate-issues.js";
import { capObjection, type Objection } from "../../core/maintainer.js";
import type { IssueSummary } from "../../core/ports/forge.js";
import { hasCode, messageOf } from "../../core/problems.js";
import { repoPage } from "../../core/remotes.js";
import type { TicketOptions, TicketText } from "../../core/ticket.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import type { Transaction } from "../../store/store.js";
import { wakeTasks } from "../../store/tasks.js";
import { addTicket, findTicketByKey, type NewTicket, updateTicket } from "../../store/tickets.js";
import { findSighting, forgetSighting, readLoad, saveTriage, untriaged } from "../../store/triages.js";
import { chooseRunner } from "../deliver/runners.js";
import { enqueueNextStep } from "../deliver/steps.js";
import { readIssueAsTicket } from "../tickets/intake.js";
import type { Maintained } from "./repos.js";
import { termsFor } from "./terms.js";

/** What is wrong with one issue, and not with its repository. */
const unfitCodes = ["needs_sandbox", "issue_closed", "forge_not_found"];

function unfitness(error: unknown): Objection {
  if (!unfitCodes.some((code) => hasCode(error, code))) throw error;
  return { code: "unfit", reason: messageOf(error).replace(/\.$/, "") };
}

export const readIssue = async (context: Context, maintained: Maintained, number: number): Promise<NewTicket> =>
  (await readIssueAsTicket(context, maintained, { page: maintained.page, number })).draft;

/** Reads an issue as it is now, and makes sure that the agent which would triage it may be given its text. */
export async function draftTicket(context: Context, maintained: Maintained, number: number): Promise<NewTicket> {
  const { project, repo, page } = maintained;
  const draft = await readIssue(context, maintained, number);
  await chooseRunner(context, await readSettings(context, project.overlay.id), { ...draft, options: {} }, "triage");
  // "Closes #N" would mean another issue in a fork.
  const isOwn = repo.hosting.kind === "hosted" && repoPage(repo.hosting.forge) === page;
  return { ...draft, issue: isOwn ? number : null };
}

export const maintainerOptions = ({ repo, config }: Maintained, number: number, text: TicketText): TicketOptions => ({
  repos: [repo.name],
  branch: `t3x/issue-${number}`,
  base: config.baseBranch,
  ...termsFor(config, text, "triage"),
});

/** Makes the ticket's next step due, whether it was parked, had failed or was never queued. */
export async function requeue(tx: Transaction, ticket: number, machine: string): Promise<void> {
  await wakeTasks(tx, ticket);
  await enqueueNextStep(tx, ticket, machine);
}

/** An issue, and all that are open beside it. */
export interface Opening {
  maintained: Maintained;
  number: number;
  open: readonly IssueSummary[];
}

/** Reads the issue, and gives the write that makes a ticket of it and queues its triage, unless it has one by then. */
async function prepareFiling(context: Context, { maintained, number, open }: Opening) {
  const draft = await draftTicket(context, maintained, number);
  const summary = open.find((issue) => issue.number === number);
  const duplicates = summary ? likelyDuplicates(summary, open) : [];

  return async (tx: Transaction, how: string): Promise<number> => {
    const existing = await findTicketByKey(tx, draft.key);
    if (existing) return existing.id;
    const { id } = await addTicket(tx, draft);
    await updateTicket(tx, id, { options: maintainerOptions(maintained, number, draft.text) });
    const { page } = maintained;
    await saveTriage(tx, { ...untriaged, ticket_id: id, page, issue: number, duplicates, taken_at: tx.now });
    const earlier = await findSighting(tx, draft.key);
    const history = earlier ? `. It had been passed over: ${earlier.reason}` : "";
    await tx.log({ kind: "maintainer.taken", ticket: id, message: `${how} ${draft.source}${history}` });
    await forgetSighting(tx, draft.key);
    await enqueueNextStep(tx, id, context.machine);
    return id;
  };
}

/** A person's own request is not capped. */
export async function takeOnRequest(context: Context, opening: Opening): Promise<number> {
  const file = await prepareFiling(context, opening);
  return context.store.write((tx) => file(tx, "A person gave the maintainer"));
}

/** The caps are looked at again in the transaction that files it, so two pollers cannot pass one together. */
export async function takeWithinCaps(context: Context, opening: Opening): Promise<number | Objection> {
  try {
    const file = await prepareFiling(context, opening);
    const { time_zone } = await readSettings(context, undefined);
    return await context.store.write(
      async (tx) =>
        capObjection(await readLoad(tx, tx.now, time_zone), opening.maintained.config) ??
        file(tx, "The maintainer took"),
    );
  } catch (error) {
    return unfitness(error);
  }
}

/** What would keep the issue from being taken, for a dry run. */
export const rehearseTaking = (context: Context, { maintained, number }: Opening): Promise<Objection | null> =>
  draftTicket(context, maintained, number).then(() => null, unfitness);
