import type { TicketState } from "./machines/ticket.js";
import { shortSha } from "./text.js";

/** What can be true of one commit. */
export type EvidenceKind = "checks" | "review" | "clear" | "merge" | "e2e";

/** A repository with commits that have not landed yet, and what is on record for its head. */
export interface ChangeFacts {
  repo: string;
  head: string;
  passed: ReadonlySet<EvidenceKind>;
  /** An open pull request has this head. */
  published: boolean;
}

export interface TicketFacts {
  provisioned: boolean;
  planned: boolean;
  changes: readonly ChangeFacts[];
  landed: boolean;
  retrospected: boolean;
}

type Requirement = (facts: TicketFacts) => string[];

const that =
  (holds: (facts: TicketFacts) => boolean, otherwise: string): Requirement =>
  (facts) =>
    holds(facts) ? [] : [otherwise];

const everyChange =
  (holds: (change: ChangeFacts) => boolean, otherwise: string): Requirement =>
  ({ changes }) =>
    changes.filter((change) => !holds(change)).map(({ repo, head }) => `${repo} at ${shortSha(head)} ${otherwise}`);

const neededAtHead: Partial<Record<TicketState, EvidenceKind[]>> = {
  tested: ["checks"],
  reviewed: ["checks", "review"],
  shipped: ["checks", "review"],
  in_review: ["checks", "review", "clear"],
};

/** What must stand in favour of every change's head for a ticket to be in a state. */
export const evidenceFor = (state: TicketState): EvidenceKind[] => neededAtHead[state] ?? [];

const lacking: Record<EvidenceKind, string> = {
  checks: "has no passing check run",
  review: "has no approving review",
  clear: "has not been cleared",
  merge: "has not merged",
  e2e: "has no passing end-to-end run",
};

const atEveryHead = (kind: EvidenceKind) => everyChange(({ passed }) => passed.has(kind), lacking[kind]);
const hasCommits = that(({ changes }) => changes.length > 0, "its branch has no new commit");
const isPublished = everyChange(({ published }) => published, "is not the head of an open pull request");

const requirements: Partial<Record<TicketState, Requirement[]>> = {
  started: [that(({ provisioned }) => provisioned, "its workspace is not ready")],
  planned: [that(({ planned }) => planned, "it has no plan")],
  coded: [hasCommits],
  tested: [hasCommits],
  reviewed: [hasCommits],
  shipped: [hasCommits, isPublished],
  in_review: [hasCommits, isPublished],
  merged: [that(({ landed }) => landed, "nothing of it has merged"), atEveryHead("merge")],
  retrospected: [that(({ retrospected }) => retrospected, "it has no retrospective")],
};

/** Why a ticket may not enter a state. Empty when it may. */
export const missingEvidence = (state: TicketState, facts: TicketFacts): string[] =>
  [...(requirements[state] ?? []), ...evidenceFor(state).map(atEveryHead)].flatMap((requirement) => requirement(facts));
