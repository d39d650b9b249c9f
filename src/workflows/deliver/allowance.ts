import {
  type Account,
  type Allowance,
  type Caps,
  decideAllowance,
  type Limit,
  startOfDay,
  windowMs,
} from "../../core/budget.js";
import { ticketName } from "../../core/machines/ticket.js";
import type { Parked } from "../../runtime/scheduler.js";
import { readSpending } from "../../store/spending.js";
import type { Reader } from "../../store/store.js";

/** What a run on this account may use now. Ask inside the transaction that starts it. */
export async function readAllowance(
  reader: Reader,
  ticket: number | null,
  account: Account,
  caps: Caps,
  now: number,
): Promise<Allowance> {
  const spending = await readSpending(reader, ticket, account, { day: startOfDay(now), window: now - windowMs(caps) });
  return decideAllowance(ticket === null ? "This run" : ticketName(ticket), account, spending, caps, now);
}

export const awaitLimit = ({ message, next, until }: Limit): Parked => ({
  waiting: { kind: "limit", id: null, message, next },
  wakeAt: until,
});
