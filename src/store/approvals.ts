import { ticketName } from "../core/machines/ticket.js";
import { badUsage, refused } from "../core/problems.js";
import type { Approval } from "./schema.js";
import type { Reader, Transaction } from "./store.js";
import { wakeTasks } from "./tasks.js";

export type ApprovalRequest = Pick<Approval, "ticket_id" | "action" | "target" | "summary" | "detail" | "commits">;

export async function readApproval({ db }: Reader, id: number): Promise<Approval> {
  const approval = await db.selectFrom("approvals").selectAll().where("id", "=", id).executeTakeFirst();
  if (approval) return approval;
  throw badUsage("unknown_approval", `There is no approval ${id}.`, "t3 approvals list");
}

async function setState(tx: Transaction, approval: Approval, state: Approval["state"]): Promise<Approval> {
  const { id, ticket_id, summary, target } = approval;
  const decided_at = approval.decided_at ?? tx.now;
  await tx.db.updateTable("approvals").set({ state, decided_at }).where("id", "=", id).execute();
  await tx.log({
    kind: `approval.${state}`,
    ticket: ticket_id,
    message: `Approval ${id} ${state}: ${summary}`,
    data: { id, target },
  });
  return { ...approval, state, decided_at };
}

const ofTicket = ({ db }: Reader, ticket: number, states: readonly Approval["state"][]) =>
  db.selectFrom("approvals").selectAll().where("ticket_id", "=", ticket).where("state", "in", states).execute();

/**
 * The approval that stands for exactly this target, asking for one if there is none. One for the same action on
 * another target is withdrawn. A denial stands until the ticket moves.
 */
export async function requestApproval(tx: Transaction, request: ApprovalRequest, ticketMovedAt: number) {
  for (const earlier of await ofTicket(tx, request.ticket_id, ["pending", "approved", "denied"])) {
    if (earlier.action !== request.action) continue;
    if (earlier.state === "denied") {
      if (earlier.target === request.target && (earlier.decided_at ?? 0) >= ticketMovedAt) return earlier;
    } else if (earlier.target === request.target) return earlier;
    else await setState(tx, earlier, "withdrawn");
  }
  const row = { ...request, commits: JSON.stringify(request.commits), state: "pending", created_at: tx.now } as const;
  const approval = await tx.db.insertInto("approvals").values(row).returningAll().executeTakeFirstOrThrow();
  const { id, ticket_id, summary, target } = approval;
  await tx.log({
    kind: "approval.requested",
    ticket: ticket_id,
    message: `Approval ${id} requested: ${summary}`,
    data: { id, target },
  });
  return approval;
}

export async function decideApproval(tx: Transaction, id: number, state: "approved" | "denied"): Promise<Approval> {
  const approval = await readApproval(tx, id);
  // Until it has been used, an approval can be taken back.
  if (approval.state !== "pending" && !(approval.state === "approved" && state === "denied")) {
    const next = `t3 ticket show ${ticketName(approval.ticket_id)}`;
    throw refused("approval_not_pending", `Approval ${id} is already ${approval.state}.`, next);
  }
  await wakeTasks(tx, approval.ticket_id);
  return setState(tx, approval, state);
}

/** An approval is spent once the act that it covers is done. */
export async function spendApproval(tx: Transaction, id: number): Promise<void> {
  await setState(tx, await readApproval(tx, id), "used");
}

export async function withdrawApprovals(tx: Transaction, ticket: number, states: readonly ("pending" | "approved")[]) {
  for (const approval of await ofTicket(tx, ticket, states)) await setState(tx, approval, "withdrawn");
}
