import { ticketName } from "../core/machines/ticket.js";
import type { Action } from "../core/permissions.js";
import { badUsage, refused } from "../core/problems.js";
import type { Approval, Ticket } from "./schema.js";
import type { Reader, Transaction } from "./store.js";
import { wakeChores, wakeTasks } from "./tasks.js";

export type ApprovalRequest = Pick<
  Approval,
  "ticket_id" | "subject" | "action" | "target" | "summary" | "detail" | "commits"
> & { overlay?: string | undefined };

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

/** A ticket, or the name of something outside any ticket that needs approvals. */
export type Asker = Pick<Ticket, "id" | "moved_at" | "options"> | string;

export const subjectOf = (asker: Asker | number): string =>
  typeof asker === "string" ? asker : ticketName(typeof asker === "number" ? asker : asker.id);

export const listApprovals = ({ db }: Reader, asker: Asker | number, states: readonly Approval["state"][]) =>
  db.selectFrom("approvals").selectAll().where("subject", "=", subjectOf(asker)).where("state", "in", states).execute();

/** A person's denial of exactly this. A ticket's stands until the ticket moves. */
export async function findDenial(
  reader: Reader,
  asker: Asker,
  action: Action,
  target: string,
): Promise<Approval | undefined> {
  const since = typeof asker === "string" ? 0 : asker.moved_at;
  const denials = await listApprovals(reader, asker, ["denied"]);
  return denials.find(
    (denial) => denial.action === action && denial.target === target && (denial.decided_at ?? 0) >= since,
  );
}

/**
 * The approval that stands for exactly this target, asking for one if there is none. One for the same action on
 * another target is withdrawn.
 */
export async function requestApproval(tx: Transaction, request: ApprovalRequest): Promise<Approval> {
  for (const earlier of await listApprovals(tx, request.subject, ["pending", "approved"])) {
    if (earlier.action !== request.action) continue;
    if (earlier.target === request.target) return earlier;
    await setState(tx, earlier, "withdrawn");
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
    const next = approval.ticket_id ? `t3 ticket show ${approval.subject}` : "t3 approvals list --all";
    throw refused("approval_not_pending", `Approval ${id} is already ${approval.state}.`, next);
  }
  if (approval.ticket_id) await wakeTasks(tx, approval.ticket_id);
  await wakeChores(tx, "approval", id);
  return setState(tx, approval, state);
}

/** An approval is spent once the act that it covers is done. */
export async function spendApproval(tx: Transaction, id: number): Promise<void> {
  await setState(tx, await readApproval(tx, id), "used");
}

export async function withdrawApprovals(
  tx: Transaction,
  asker: Asker | number,
  states: readonly ("pending" | "approved")[],
) {
  for (const approval of await listApprovals(tx, asker, states)) await setState(tx, approval, "withdrawn");
}
