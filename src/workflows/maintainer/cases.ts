import { badUsage, refused } from "../../core/problems.js";
import { issueKey, parseIssueUrl } from "../../core/remotes.js";
import type { Context } from "../../runtime/context.js";
import type { Transaction } from "../../store/store.js";
import { findTicketByKey } from "../../store/tickets.js";
import { findSighting, findTriage, listMaintained, saveTriage, type Triage } from "../../store/triages.js";
import { listWorktrees } from "../../store/worktrees.js";
import { type Job, jobFor, nameOf, rerun } from "../job.js";
import { currentPlace } from "../projects/overlays.js";
import { repoNamed } from "../projects/project.js";
import { findTicket } from "../tickets/find.js";
import { enrolmentOf, type Maintained, openMaintained, readConfig } from "./repos.js";

/** An issue that the maintainer has taken. */
export interface Case extends Job {
  triage: Triage;
}

export const issueNumberIn = (typed: string): number => Number(/^#?([1-9]\d{0,9})$/.exec(typed.trim())?.[1]);

export async function caseOf(job: Job): Promise<Case> {
  const triage = await findTriage(job.context.store, job.ticket.id);
  if (triage) return { ...job, triage };
  throw refused("not_maintained", `${nameOf(job)} is an ordinary ticket, and not the maintainer's.`, rerun(job));
}

/** Inside a repository that has the maintainer, a number is that repository's. Elsewhere it may be any one's. */
async function keysMeantBy(context: Context, typed: string): Promise<string[] | undefined> {
  const address = parseIssueUrl(typed);
  const number = issueNumberIn(typed);
  if (!number) return address && [issueKey(address)];
  const place = await currentPlace(context);
  const all = (await listMaintained(context.store)).filter(
    (row) => !context.overlay || row.overlay === place?.overlay.id,
  );
  const here = all.filter(({ path }) => path === place?.root);
  return [...new Set((here.length > 0 ? here : all).flatMap(({ page }) => (page ? issueKey({ page, number }) : [])))];
}

export async function findCase(context: Context, typed: string): Promise<Case> {
  const { store } = context;
  const keys = await keysMeantBy(context, typed);
  if (!keys) return caseOf(await jobFor(context, await findTicket(context, typed)));
  const [ticket, another] = (await Promise.all(keys.map((key) => findTicketByKey(store, key)))).filter(Boolean);
  if (another)
    throw badUsage("ambiguous_issue", `Several repositories have an issue ${typed}.`, "Give its ticket or its URL.");
  if (ticket) return caseOf(await jobFor(context, ticket));

  const sighting = (await Promise.all(keys.map((key) => findSighting(store, key)))).find(Boolean);
  if (sighting) {
    const message = `The maintainer passed over ${sighting.key}: ${sighting.reason}.`;
    const effect = sighting.code === "unfit" ? "tries again, and says what it would need" : "takes it now";
    throw refused("passed_over", message, `t3 maintainer work ${sighting.issue}, in its repository, ${effect}.`);
  }
  throw badUsage("unknown_issue", `The maintainer has not seen an issue ${typed}.`, "t3 maintainer tick looks again.");
}

export function maintainedOf({ context, project, ticket }: Job): Promise<Maintained> {
  const enrolled = enrolmentOf(project, repoNamed(project, ticket.repo));
  return openMaintained(context, enrolled, readConfig(enrolled.path));
}

export async function recordDecision(tx: Transaction, found: Case, decision: "accepted" | "rejected"): Promise<void> {
  await saveTriage(tx, { ...found.triage, decision, decided_at: tx.now });
  const message = `A person ${decision} the maintainer's work`;
  await tx.log({ kind: `maintainer.${decision}`, ticket: found.ticket.id, message });
}

/** All that the ticket's branch changes. Empty if it has no commits. */
export async function diffOf({ context, project, ticket }: Job): Promise<string> {
  const changed = (await listWorktrees(context.store, ticket.id)).filter(({ head, base_sha }) => head !== base_sha);
  const diffs = changed.map(({ repo, base_sha, head }) => repoNamed(project, repo).git.diff(base_sha, head));
  return (await Promise.all(diffs)).join("\n");
}
