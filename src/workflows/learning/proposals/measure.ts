import { ticketName } from "../../../core/machines/ticket.js";
import { isMerged } from "../../../core/measures.js";
import { refused } from "../../../core/problems.js";
import { judge, proposalName } from "../../../core/proposals.js";
import { DAY_MS } from "../../../core/time.js";
import type { Context } from "../../../runtime/context.js";
import { putSetting, readSettings } from "../../../runtime/settings.js";
import { toSettingKey } from "../../../runtime/settings/table.js";
import { moveProposal, type Proposal, readProposal } from "../../../store/proposals.js";
import type { Worktree } from "../../../store/schema.js";
import type { Reader, Transaction } from "../../../store/store.js";
import { readTicket } from "../../../store/tickets.js";
import { listWorktrees } from "../../../store/worktrees.js";
import { jobFor } from "../../job.js";
import { type Repo, repoNamed } from "../../projects/project.js";
import { readTrial } from "./standing.js";

export const rowOf = ({ db }: Reader, scope: string, key: string) =>
  db
    .selectFrom("settings")
    .select("value")
    .where((eb) => eb.and({ scope, key }))
    .executeTakeFirst();

/** Ends a proposal whose setting somebody has changed since. Their value stands, and there is nothing left to measure. */
async function yieldToLaterChange(tx: Transaction, { id, scope, change }: Proposal): Promise<boolean> {
  if (change?.kind !== "setting") return false;
  const row = await rowOf(tx, scope, change.key);
  if (row && JSON.stringify(row.value) === JSON.stringify(change.value)) return false;
  await moveProposal(tx, id, "supersede", `${change.key} has been changed since, and was left as it is`);
  return true;
}

/** A setting gets back the very row that it had, or none. A merge is for a person to revert. */
export async function rollBack(tx: Transaction, proposal: Proposal, why: string): Promise<void> {
  const { id, origin, scope, change, replaced, ticket_id } = proposal;
  if (await yieldToLaterChange(tx, proposal)) return;
  if (change?.kind === "setting") await putSetting(tx, scope || undefined, toSettingKey(change.key), replaced?.value);
  const reason =
    change?.kind === "setting"
      ? `${why}. ${change.key} is ${replaced ? JSON.stringify(replaced.value) : "unset"} again`
      : `${why}. Revert the merge of ${ticketName(ticket_id ?? 0)}`;
  await moveProposal(tx, id, "roll_back", reason);
  // A directive was somebody's wish, so it stays in view until they have seen it undone.
  if (origin === "experiment" && !ticket_id) await moveProposal(tx, id, "resolve_revert", reason);
}

/** Judges a proposal once: when its sample's tickets have all ended, or else when its time is up. */
export async function measure(context: Context, proposal: Proposal): Promise<void> {
  const { id, origin, scope, change, applied_at } = proposal;
  const { proposal_samples: size, proposal_days } = await readSettings(context, scope || undefined);
  const { before, after: started } = await readTrial(context.store, proposal, size);
  const deadline = (applied_at ?? 0) + proposal_days * DAY_MS;
  const after = started.filter(({ started_at }) => started_at < deadline);
  const isComplete = after.filter((sample) => isMerged(sample) || sample.state === "ignored").length === size;
  await context.store.write(async (tx) => {
    if (!change || (await yieldToLaterChange(tx, proposal)) || !(isComplete || tx.now >= deadline)) return;
    const { keep, reason } = judge(origin, change.measure, { before, after }, size);
    await (keep ? moveProposal(tx, id, "keep", reason) : rollBack(tx, proposal, reason));
  });
}

/** Whether a commit came after a ticket's base, and itself changes a file of the ticket's from how the ticket left it. */
async function couldRevert({ git }: Repo, sha: string, { base_sha, head }: Worktree): Promise<boolean> {
  if (await git.isAncestor(sha, base_sha)) return false;
  // After a squash, git may have forgotten the ticket's own commits.
  if (!(await git.resolve(`${head}^{commit}`))) return true;
  const since = new Set(await git.changedFiles(head, sha));
  const own = new Set(await git.changedFiles(`${sha}^`, sha));
  return (await git.changedFiles(base_sha, head)).some((path) => since.has(path) && own.has(path));
}

/** Gives the full SHA of the commit that a person says has reverted the proposal's ticket. */
async function requireRevert(context: Context, proposal: Proposal, typed: string | undefined): Promise<string> {
  const { project, ticket } = await jobFor(context, await readTicket(context.store, proposal.ticket_id ?? 0));
  const name = ticketName(ticket.id);
  const next = `Revert the merge of ${name}, then run t3 directive resolve-revert ${proposal.id} --revert-sha SHA`;
  if (!typed) throw refused("revert_missing", `The change that ${name} merged is still there.`, next);
  const repo = repoNamed(project, ticket.repo);
  const base = await repo.base();
  const sha = await repo.git.resolve(`${typed}^{commit}`);
  const worktree = (await listWorktrees(context.store, ticket.id)).find((each) => each.repo === repo.name);
  if (sha && worktree && (await repo.git.isAncestor(sha, base.sha)) && (await couldRevert(repo, sha, worktree)))
    return sha;
  throw refused(
    "revert_missing",
    `${typed} is not a commit on ${base.name} of ${repo.name} that undoes ${name}.`,
    next,
  );
}

export async function resolveRevert(context: Context, id: number, typed: string | undefined): Promise<Proposal> {
  const proposal = await readProposal(context.store, id);
  if (proposal.state !== "revert_pending") {
    const message = `${proposalName(proposal)} is ${proposal.state}, and awaits no revert.`;
    throw refused("invalid_transition", message, `t3 directive status ${id}`);
  }
  const sha = proposal.ticket_id ? await requireRevert(context, proposal, typed) : typed;
  const reason = sha ? `${proposal.reason}: done in ${sha}` : proposal.reason;
  return context.store.write((tx) => moveProposal(tx, id, "resolve_revert", reason));
}
