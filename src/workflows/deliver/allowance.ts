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
import { maintainerBudget } from "../../core/maintainer.js";
import type { Parked } from "../../runtime/scheduler.js";
import { readSpending, readWindow } from "../../store/spending.js";
import type { Reader } from "../../store/store.js";
import { readTicket } from "../../store/tickets.js";
import { readMaintainerSpending } from "../../store/triages.js";

/** What a subscription leaves to t3. Runs in parallel draw on it together, so it is asked about while they last. */
export interface SharedTokens {
  areSpent(reader: Reader, now: number): Promise<boolean>;
}

const tokensOf = (account: Account, caps: Caps): SharedTokens => ({
  areSpent: async (reader, now) => Boolean(windowLimit(await readWindow(reader, account, now - windowMs(caps)), caps)),
});

/** The maintainer's work has caps of its own, until a person accepts it. */
async function withinTerms(
  reader: Reader,
  ticket: number,
  usd: number,
  { time_zone }: Caps,
  now: number,
): Promise<number | Limit> {
  const terms = (await readTicket(reader, ticket)).options.unaccepted;
  if (!terms) return usd;
  const spending = await readMaintainerSpending(reader, ticket, startOfDay(now, time_zone));
  return maintainerBudget(ticketName(ticket), terms, spending, usd, now, time_zone);
}

/** What a run on this account may use now. Ask inside the transaction that starts it. */
export async function readAllowance(
  reader: Reader,
  ticket: number | null,
  account: Account,
  caps: Caps,
  now: number,
): Promise<{ usd: number; tokens: SharedTokens | undefined } | { limit: Limit }> {
  const since = { day: startOfDay(now, caps.time_zone), window: now - windowMs(caps) };
  const spending = await readSpending(reader, ticket, account, since);
  const allowance = decideAllowance(ticket === null ? "This run" : ticketName(ticket), account, spending, caps, now);
  if ("limit" in allowance) return allowance;
  const usd = ticket === null ? allowance.usd : await withinTerms(reader, ticket, allowance.usd, caps, now);
  if (typeof usd !== "number") return { limit: usd };
  return { usd, tokens: account.lane === "subscription" ? tokensOf(account, caps) : undefined };
}

export const awaitLimit = ({ message, next, until }: Limit): Parked => ({
  waiting: { kind: "limit", id: null, message, next },
  wakeAt: until,
});
