import { defineMachine, type MoveOf } from "./machine.js";

const beforeShipping = ["not_started", "scoped", "started", "planned", "coded", "tested", "reviewed"] as const;
const shipping = ["shipped", "in_review"] as const;

/** States in which t3 has nothing more to do for a ticket. */
export const finishedStates = ["delivered", "review_posted", "ignored"] as const;

export const ticketStates = [...beforeShipping, ...shipping, "merged", "retrospected", ...finishedStates] as const;

export type TicketState = (typeof ticketStates)[number];

export const ticketMachine = defineMachine<TicketState>(
  "ticket",
  "not_started",
)({
  scope: { from: ["not_started"], to: "scoped" },
  start: { from: ["scoped", "started"], to: "started" },
  plan: { from: ["started", "planned"], to: "planned" },
  code: { from: ["planned"], to: "coded" },
  code_direct: { from: ["not_started", "scoped", "started"], to: "coded" },
  test: { from: ["coded"], to: "tested" },
  review: { from: ["tested"], to: "reviewed" },
  ship: { from: ["reviewed", "shipped"], to: "shipped" },
  request_review: { from: ["shipped"], to: "in_review" },
  mark_merged: { from: ["in_review", "merged"], to: "merged" },
  retrospect: { from: ["merged", "retrospected"], to: "retrospected" },
  mark_delivered: { from: ["retrospected"], to: "delivered" },
  rework: { from: ["coded", "tested", "reviewed"], to: "started" },
  recheck: { from: ["tested", "reviewed", ...shipping], to: "coded" },
  reopen: { from: [...shipping, "merged", "retrospected", "delivered"], to: "started" },
  reopen_for_followup: { from: ["merged", "delivered"], to: "reviewed" },
  reconcile_reviewed: { from: [...beforeShipping, "in_review", "retrospected"], to: "reviewed" },
  reconcile_merged: { from: [...beforeShipping, ...shipping, "merged"], to: "merged" },
  mark_review_no_action: { from: [...beforeShipping, "review_posted"], to: "review_posted" },
  mark_reviewed_externally: { from: [...beforeShipping, "review_posted"], to: "review_posted" },
  ignore: { from: [...beforeShipping, ...shipping, "merged", "retrospected"], to: "ignored" },
  unignore: { from: ["ignored"], to: "not_started" },
});

export type TicketMove = MoveOf<typeof ticketMachine>;

export const isFinished = (state: TicketState): boolean => finishedStates.some((finished) => finished === state);

export const hasMerged = (state: TicketState): boolean => ["merged", "retrospected", "delivered"].includes(state);

/** Tickets are called T1, T2, … so that a bare number always means the forge's issue. */
export const ticketName = (id: number): string => `T${id}`;

/** What a ticket is doing. `held` is paused or taken over, and `offered` is the maintainer's work, not yet accepted. */
export const activityKinds = ["finished", "held", "waiting", "offered", "stopped", "running", "ready", "idle"] as const;

export type ActivityKind = (typeof activityKinds)[number];
