import { ticketName } from "../core/machines/ticket.js";
import { asFailure, done, type Problem, type Result } from "../core/problems.js";
import type { Context } from "../runtime/context.js";
import type { Ticket } from "../store/schema.js";

/** Does something for each ticket. One's failure is reported under its name, and does not stop the rest. */
export async function forEachTicket<Row>(
  context: Context,
  tickets: readonly Ticket[],
  work: (ticket: Ticket) => Promise<Row[]>,
) {
  const rows: (Row & { ticket: string })[] = [];
  const problems: Problem[] = [];
  for (const ticket of tickets) {
    const name = ticketName(ticket.id);
    try {
      rows.push(...(await work(ticket)).map((row) => ({ ticket: name, ...row })));
    } catch (error) {
      context.signal.throwIfAborted();
      problems.push(
        ...asFailure(error).problems.map((problem) => ({ ...problem, message: `${name}: ${problem.message}` })),
      );
    }
  }
  return {
    rows,
    result: <T>(value: T): Result<T> => (problems.length > 0 ? { status: "failed", problems, value } : done(value)),
  };
}
