import { defineMachine, type MoveOf } from "./machine.js";

const unmerged = ["open", "review_requested", "approved", "queued"] as const;

export type PullRequestState = (typeof unmerged)[number] | "merged" | "closed";

export const pullRequestMachine = defineMachine<PullRequestState>(
  "pull request",
  "open",
)({
  request_review: { from: ["open"], to: "review_requested" },
  approve: { from: ["review_requested"], to: "approved" },
  withdraw_approval: { from: ["review_requested", "approved"], to: "open" },
  enqueue: { from: ["approved"], to: "queued" },
  eject: { from: ["queued"], to: "open" },
  mark_merged: { from: unmerged, to: "merged" },
  mark_closed: { from: unmerged, to: "closed" },
  reopen: { from: ["closed"], to: "open" },
});

export type PullRequestMove = MoveOf<typeof pullRequestMachine>;
