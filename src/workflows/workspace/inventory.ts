import type { Context } from "../../runtime/context.js";
import type { Ticket } from "../../store/schema.js";

/** Tickets that have something on this machine's disk. */
export function ticketsWithWorkspaces(
  { store: { db, isShared }, machine }: Context,
  overlay: string | undefined,
): Promise<Ticket[]> {
  const holders = db
    .selectFrom("worktrees")
    .select("ticket_id")
    .$if(isShared, (query) => query.where("machine", "=", machine))
    .where((eb) =>
      eb("git_dir", "is not", null)
        .or("ticket_id", "in", db.selectFrom("ports").select("ticket_id"))
        .or("ticket_id", "in", db.selectFrom("databases").select("ticket_id")),
    );
  return db
    .selectFrom("tickets")
    .selectAll()
    .where("id", "in", holders)
    .$if(overlay !== undefined, (query) => query.where("overlay", "=", overlay ?? ""))
    .orderBy("id")
    .execute();
}
