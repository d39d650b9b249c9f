import {
  type Account,
  type Caps,
  decideAllowance,
  type Limit,
  startOfDay,
  windowLimit,
  windowMs,
} from "../../core/budget.js";
import { ticketName } from "../../core/machines/ticket.js";
import type { Parked } from "../../runtime/scheduler.js";
import { readSpending, readWindow } from "../../store/spending.js";
import type { Reader } from "../../store/store.js";

/** What a subscription leaves to t3. Runs in parallel draw on it together, so it is asked about while they last. */
export interface SharedTokens {
  areSpent(reader: Reader, now: number): Promise<boolean>;
}

const tokensOf = (account: Account, caps: Caps): SharedTokens => ({
  areSpent: async (reader, now) => Boolean(windowLimit(await readWindow(reader, account, now - windowMs(caps)), caps)),
});

/** What a run on this account may use now. Ask inside the transaction that starts it. */
export async function readAllowance(
  reader: Reader,
  ticket: number | null,
  account: Account,
  caps: Caps,
  now: number,
): Promise<{ usd: number; tokens: SharedTokens | undefined } | { limit: Limit }> {
  const spending = await readSpending(reader, ticket, account, { day: startOfDay(now), window: now - windowMs(caps) });
  const allowance = decideAllowance(ticket === null ? "This run" : ticketName(ticket), account, spending, caps, now);
  if ("limit" in allowance) return allowance;
  return { ...allowance, tokens: account.lane === "subscription" ? tokensOf(account, caps) : undefined };
}

export const awaitLimit = ({ message, next, until }: Limit): Parked => ({
  waiting: { kind: "limit", id: null, message, next },
  wakeAt: until,
});
