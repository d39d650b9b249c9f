import { hasMerged, ticketName } from "../../../core/machines/ticket.js";
import { type Change, describeChange, proposalName } from "../../../core/proposals.js";
import { ownText } from "../../../core/ticket.js";
import type { Context } from "../../../runtime/context.js";
import { putSetting } from "../../../runtime/settings.js";
import { toSettingKey } from "../../../runtime/settings/table.js";
import { readApproval, spendApproval } from "../../../store/approvals.js";
import { moveProposal, type Proposal, selectProposals } from "../../../store/proposals.js";
import type { Transaction } from "../../../store/store.js";
import { addTicket, readTicket, updateTicket } from "../../../store/tickets.js";
import { enqueueNextStep } from "../../deliver/steps.js";
import { isGate, storedSettings } from "./bounds.js";
import { requireWithinBounds } from "./interpretation.js";
import { rollBack, rowOf } from "./measure.js";
import { directivesUnderWay } from "./standing.js";

/** A person's directive does not wait for an experiment, which could no longer be told apart from it. */
async function cutExperimentsShort(tx: Transaction, proposal: Proposal): Promise<void> {
  if (proposal.origin === "experiment") return;
  for (const experiment of await selectProposals(tx, "experiment", proposal.scope)
    .where("state", "=", "measuring")
    .execute())
    await rollBack(tx, experiment, `It was cut short by ${proposalName(proposal)}`);
}

async function configure(tx: Transaction, proposal: Proposal, change: Extract<Change, { kind: "setting" }>) {
  const { id, scope } = proposal;
  const key = toSettingKey(change.key);
  await cutExperimentsShort(tx, proposal);
  const replaced = (await rowOf(tx, scope, key)) ?? null;
  await putSetting(tx, scope || undefined, key, change.value);
  await moveProposal(tx, id, "configure", `Ratified, and ${describeChange(change)}`, { replaced, applied_at: tx.now });
  if (isGate(key)) await moveProposal(tx, id, "keep", "It tightens a gate, which only you may loosen again");
}

async function implement(
  tx: Transaction,
  proposal: Proposal,
  change: Extract<Change, { kind: "ticket" }>,
  machine: string,
) {
  const { repo, title, body } = change;
  const source = proposalName(proposal);
  const text = ownText(body);
  const { id } = await addTicket(tx, {
    key: source,
    source,
    overlay: proposal.overlay ?? "",
    repo,
    issue: null,
    title,
    text,
  });
  await updateTicket(tx, id, { options: { repos: [repo] } });
  await enqueueNextStep(tx, id, machine);
  await moveProposal(tx, proposal.id, "implement", `Ratified, and queued as ${ticketName(id)}`, { ticket_id: id });
}

/** Acts on a person's decision. The approval is spent, and the change made and recorded, in one transaction. */
export async function applyIfRatified(context: Context, proposal: Proposal): Promise<void> {
  const { id, origin, scope, change, approval_id } = proposal;
  if (!change || !approval_id) return;
  // The gate may have been tightened since the change was proposed.
  requireWithinBounds(change, origin, await storedSettings(context, scope));
  await context.store.write(async (tx) => {
    const { state } = await readApproval(tx, approval_id);
    if (state === "denied" || state === "withdrawn")
      await moveProposal(tx, id, "reject", `Approval ${approval_id} was ${state}`);
    if (state !== "approved") return;
    if (origin === "experiment" && (await directivesUnderWay(tx, scope)).length > 0) return;
    await spendApproval(tx, approval_id);
    await (change.kind === "setting"
      ? configure(tx, proposal, change)
      : implement(tx, proposal, change, context.machine));
  });
}

/** A change that is a ticket takes effect when that merges. */
export const followTicket = ({ store }: Context, proposal: Proposal): Promise<void> =>
  store.write(async (tx) => {
    const { id, state } = await readTicket(tx, proposal.ticket_id ?? 0);
    if (state === "ignored") await moveProposal(tx, proposal.id, "reject", `${ticketName(id)} was cancelled`);
    if (!hasMerged(state)) return;
    const merge = await tx.db
      .selectFrom("evidence")
      .select("at")
      .where((eb) => eb.and({ ticket_id: id, kind: "merge" }))
      .orderBy("id", "desc")
      .executeTakeFirstOrThrow();
    await cutExperimentsShort(tx, proposal);
    await moveProposal(tx, proposal.id, "land", `${ticketName(id)} has merged`, { applied_at: merge.at });
  });
