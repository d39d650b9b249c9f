import { openProposalStates, type ProposalState } from "../../../core/machines/proposal.js";
import { asFailure, Failure, hasCode, type Problem } from "../../../core/problems.js";
import { type Origin, proposalName } from "../../../core/proposals.js";
import type { Chore } from "../../../core/signals.js";
import type { Context } from "../../../runtime/context.js";
import { readSettings } from "../../../runtime/settings.js";
import { withdrawApprovals } from "../../../store/approvals.js";
import { withGlobalLock } from "../../../store/locks.js";
import { addProposal, moveProposal, type Proposal, readProposal, selectProposals } from "../../../store/proposals.js";
import { applyIfRatified, followTicket } from "./apply.js";
import { interpret } from "./interpret.js";
import { measure } from "./measure.js";
import { isOn, readGuards } from "./standing.js";

const EXPERIMENT = "Propose the one change that is most likely to improve how this overlay's tickets are delivered.";

/** Each makes a move if it can, and otherwise leaves the proposal waiting. */
const steps: Partial<Record<ProposalState, (context: Context, proposal: Proposal) => Promise<unknown>>> = {
  captured: interpret,
  ratify_pending: applyIfRatified,
  implementing: followTicket,
  measuring: measure,
};

async function takeStep(context: Context, proposal: Proposal): Promise<void> {
  try {
    await steps[proposal.state]?.(context, proposal);
  } catch (error) {
    if (!hasCode(error, "loosens_gate") && !hasCode(error, "nothing_to_change")) throw error;
    const reason = asFailure(error).problems.map(({ message, next }) => `${message} ${next}`.trim());
    await context.store.write(async (tx) => {
      await withdrawApprovals(tx, proposalName(proposal), ["pending", "approved"]);
      await moveProposal(tx, proposal.id, "reject", reason.join(" "));
    });
  }
}

async function advanceFully(context: Context, proposal: Proposal): Promise<void> {
  await takeStep(context, proposal);
  const moved = await readProposal(context.store, proposal.id);
  if (moved.state !== proposal.state) await advanceFully(context, moved);
}

/** Takes each open proposal as far as it can go, and gives those as they then stand. One failure stops no other. */
export const tickProposals = (context: Context, origin: Origin, overlay: string | undefined) =>
  withGlobalLock(context, "proposals", async () => {
    const { store } = context;
    if (origin === "experiment" && overlay && (await readGuards(context, overlay)).every(({ passed }) => passed))
      await store.as("worker").write((tx) => addProposal(tx, { origin, wording: EXPERIMENT, scope: overlay, overlay }));

    const [proposals, problems]: [Proposal[], Problem[]] = [[], []];
    const open = await selectProposals(store, origin, overlay).where("state", "in", openProposalStates).execute();
    for (const proposal of open) {
      try {
        if (isOn(origin, await readSettings(context, proposal.scope || undefined)))
          await advanceFully(context, proposal);
      } catch (error) {
        if (context.signal.aborted || hasCode(error, "task_lost")) throw error;
        for (const problem of asFailure(error).problems)
          problems.push({ ...problem, message: `${proposalName(proposal)}: ${problem.message}` });
      }
      proposals.push(await readProposal(store, proposal.id));
    }
    return { proposals, problems };
  });

export async function tickInBackground(context: Context, { origin, overlay }: Extract<Chore, { kind: "proposals" }>) {
  const { problems } = await tickProposals(context, origin, overlay);
  if (problems.length > 0) throw new Failure("failed", problems);
}
