import { ticketName } from "../../core/machines/ticket.js";
import { asFailure, hasCode, type Problem } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { listTasks } from "../../store/tasks.js";
import { readTicket } from "../../store/tickets.js";
import { deliverNow } from "../deliver/deliver.js";
import { jobFor } from "../job.js";

/** Takes each ticket as far as the maintainer may, here and now. One's failure does not stop the rest. */
export async function finishWork(context: Context, tickets: readonly number[]): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const id of tickets) {
    if ((await listTasks(context.store, id)).length === 0) continue;
    try {
      await deliverNow(context, await jobFor(context, await readTicket(context.store, id)), 0);
    } catch (error) {
      context.signal.throwIfAborted();
      // Stopping at a plan for want of a sandbox is the contract at work.
      if (!hasCode(error, "needs_sandbox"))
        problems.push(
          ...asFailure(error).problems.map((problem) => ({
            ...problem,
            message: `${ticketName(id)}: ${problem.message}`,
          })),
        );
    }
  }
  return problems;
}
