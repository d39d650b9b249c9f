import type { Selectable } from "kysely";
import { advance } from "../core/machines/machine.js";
import { proposalMachine, type ProposalMove } from "../core/machines/proposal.js";
import { badUsage } from "../core/problems.js";
import { type Origin, proposalName } from "../core/proposals.js";
import type { Schema } from "./schema.js";
import type { Reader, Transaction } from "./store.js";

export type Proposal = Selectable<Schema["proposals"]>;

export async function readProposal({ db }: Reader, id: number): Promise<Proposal> {
  const proposal = await db.selectFrom("proposals").selectAll().where("id", "=", id).executeTakeFirst();
  if (proposal) return proposal;
  throw badUsage(
    "unknown_proposal",
    `There is no directive or experiment ${id}.`,
    "t3 directive list, or t3 outer history",
  );
}

/** Those that bear on an overlay, oldest first. With none named, that is all of them. */
export const selectProposals = ({ db }: Reader, origin: Origin, overlay: string | undefined) =>
  db
    .selectFrom("proposals")
    .selectAll()
    .where("origin", "=", origin)
    .$if(Boolean(overlay), (query) => query.where("scope", "in", ["", overlay ?? ""]))
    .orderBy("id");

const log = (tx: Transaction, proposal: Proposal) => {
  const { id, state, reason } = proposal;
  const message = `${proposalName(proposal)} is ${state}: ${reason}`;
  return tx.log({ kind: "proposal.moved", message, data: { id, state, reason } });
};

export async function addProposal(tx: Transaction, draft: Pick<Proposal, "origin" | "wording" | "scope" | "overlay">) {
  const reason = { person: "You gave it", agent: "An agent recorded it", worker: "t3 asked for it" }[tx.actor];
  const proposal = await tx.db
    .insertInto("proposals")
    .values({ ...draft, state: proposalMachine.initial, reason, created_at: tx.now })
    .returningAll()
    .executeTakeFirstOrThrow();
  await log(tx, proposal);
  return proposal;
}

type Changes = Partial<Pick<Proposal, "change" | "replaced" | "approval_id" | "ticket_id" | "applied_at">>;

/** The move is checked against the stored state, so of two that make it at once, one is refused. */
export async function moveProposal(
  tx: Transaction,
  id: number,
  move: ProposalMove,
  reason: string,
  { change, replaced, ...plain }: Changes = {},
): Promise<Proposal> {
  const state = advance(proposalMachine, (await readProposal(tx, id)).state, move);
  const json = { change: change && JSON.stringify(change), replaced: replaced && JSON.stringify(replaced) };
  const moved = await tx.db
    .updateTable("proposals")
    .set({ ...plain, ...json, state, reason })
    .where("id", "=", id)
    .returningAll()
    .executeTakeFirstOrThrow();
  await log(tx, moved);
  return moved;
}

/** The ledger's record of these proposals' moves, oldest first. */
export async function listMoves({ db }: Reader, proposals: readonly Proposal[]) {
  const ids = new Set<unknown>(proposals.map(({ id }) => id));
  const events = await db
    .selectFrom("events")
    .select(["at", "actor", "data"])
    .where("ticket_id", "is", null)
    .where("kind", "=", "proposal.moved")
    .orderBy("id")
    .execute();
  return events.filter(({ data }) => ids.has(data.id));
}
