import { capReached, likelyDuplicates } from "../../core/maintainer.js";
import type { IssueSummary } from "../../core/ports/forge.js";
import { repoPage } from "../../core/remotes.js";
import type { TicketOptions } from "../../core/ticket.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { addTicket, findTicketByKey, type NewTicket, updateTicket } from "../../store/tickets.js";
import { forgetSighting, listSightings, readLoad, saveTriage } from "../../store/triages.js";
import { chooseRunner } from "../deliver/runners.js";
import { enqueueNextStep } from "../deliver/steps.js";
import { readIssueAsTicket } from "../tickets/intake.js";
import type { Maintained } from "./repos.js";

/** Reads an issue as it is now, and makes sure that the agent which would triage it may be given its text. */
export async function draftTicket(
  context: Context,
  { project, repo, forge, page }: Maintained,
  number: number,
): Promise<NewTicket> {
  const { draft } = await readIssueAsTicket(project, repo, forge, { page, number });
  await chooseRunner(context, await readSettings(context, project.overlay.id), { ...draft, options: {} }, "triage");
  // "Closes #N" would mean another issue in a fork.
  const isOwn = repo.hosting.kind === "hosted" && repoPage(repo.hosting.forge) === page;
  return { ...draft, issue: isOwn ? number : null };
}

export const maintainerOptions = ({ repo, config }: Maintained, number: number): TicketOptions => ({
  repos: [repo.name],
  branch: `t3x/issue-${number}`,
  base: config.baseBranch,
  draft: config.openDraftPr,
  unaccepted: { stage: "triage", usd: config.maxUsdPerIssue, mayOpenDraft: config.openDraftPr },
});

/**
 * Gives an issue a ticket and queues its triage. The caps are looked at again in the same transaction, so two pollers
 * cannot pass one together; if one is reached, this gives the reason instead. A person's own request is not capped.
 */
export async function takeIssue(
  context: Context,
  maintained: Maintained,
  number: number,
  open: readonly IssueSummary[],
  { capped }: { capped: boolean },
): Promise<number | string> {
  const { page, config } = maintained;
  const draft = await draftTicket(context, maintained, number);
  const summary = open.find((issue) => issue.number === number);
  const duplicates = summary ? likelyDuplicates(summary, open) : [];

  return context.store.write(async (tx) => {
    const existing = await findTicketByKey(tx, draft.key);
    const cap = capped && capReached(await readLoad(tx, tx.now), config);
    if (existing || cap) return existing?.id ?? `${cap}, so it will be taken later`;

    const { id } = await addTicket(tx, draft);
    await updateTicket(tx, id, { options: maintainerOptions(maintained, number) });
    const undecided = { verdict: null, rationale: null, reply: null, missing: [], decision: null, decided_at: null };
    await saveTriage(tx, { ticket_id: id, page, issue: number, duplicates, taken_at: tx.now, ...undecided });
    const earlier = (await listSightings(tx, page)).find(({ key }) => key === draft.key);
    const why = capped ? `The maintainer took ${draft.source}` : `A person gave ${draft.source} to the maintainer`;
    await tx.log({
      kind: "maintainer.taken",
      ticket: id,
      message: earlier ? `${why}. It had been passed over because ${earlier.reason}` : why,
    });
    await forgetSighting(tx, draft.key);
    await enqueueNextStep(tx, id, context.machine);
    return id;
  });
}
