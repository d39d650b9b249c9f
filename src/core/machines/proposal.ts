import { defineMachine, type MoveOf } from "./machine.js";

/** States in which a tick may have something to do. */
export const openProposalStates = ["captured", "ratify_pending", "implementing", "measuring"] as const;

export const proposalStates = [
  ...openProposalStates,
  "revert_pending",
  "kept",
  "reverted",
  "rejected",
  "superseded",
] as const;

export type ProposalState = (typeof proposalStates)[number];

export const proposalMachine = defineMachine<ProposalState>(
  "proposal",
  "captured",
)({
  interpret: { from: ["captured"], to: "ratify_pending" },
  configure: { from: ["ratify_pending"], to: "measuring" },
  implement: { from: ["ratify_pending"], to: "implementing" },
  land: { from: ["implementing"], to: "measuring" },
  keep: { from: ["measuring"], to: "kept" },
  roll_back: { from: ["measuring"], to: "revert_pending" },
  resolve_revert: { from: ["revert_pending"], to: "reverted" },
  supersede: { from: ["measuring"], to: "superseded" },
  reject: { from: ["captured", "ratify_pending", "implementing"], to: "rejected" },
});

export type ProposalMove = MoveOf<typeof proposalMachine>;
