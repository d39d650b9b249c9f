import { modelFacts } from "./models/prices.js";
import type { ModelSize } from "./models/schema.js";
import { dollars } from "./text.js";
import { DAY_MS, HOUR_MS, isoTime } from "./time.js";

export const lanes = ["subscription", "metered"] as const;

/** Who pays for a run. A subscription is paid for already, and what runs out is its allowance. */
export interface Account {
  id: string;
  lane: (typeof lanes)[number];
}

export interface TokenUse {
  model: string | null;
  input_tokens: number;
  cache_read_tokens: number;
  output_tokens: number;
}

const weights: Record<ModelSize, number> = { large: 1, medium: 0.2, small: 0.05 };

/** One figure for how much of an allowance some work used, whatever the model and the mix of tokens. */
export const effectiveTokens = ({ model, input_tokens, cache_read_tokens, output_tokens }: TokenUse): number =>
  weights[modelFacts(model ?? "").size] * (input_tokens + 0.1 * cache_read_tokens + 4 * output_tokens);

export interface Caps {
  max_run_usd: number;
  max_ticket_usd: number;
  max_day_usd: number;
  subscription_window_tokens: number;
  subscription_window_hours: number;
  subscription_reserve: number;
  time_zone: string | null;
}

export interface Spending {
  ticketUsd: number;
  /** Of metered runs today: what they have spent, and that with all that those in progress may yet spend. */
  dayUsd: number;
  dayCommittedUsd: number;
  /** The account's runs in the current window, oldest first. */
  window: (TokenUse & { started_at: number })[];
  heldUntil: number | undefined;
}

/** `until` is when trying again can help. Without it, only a person raising the cap can. */
export interface Limit {
  message: string;
  next: string;
  until?: number | undefined;
}

export type Allowance = { usd: number } | { limit: Limit };

const RECHECK_MS = 30_000;

/** When today began, or the day that is `days` from it. With no time zone, by this machine's. */
export function startOfDay(now: number, timeZone: string | null, days = 0): number {
  const date = new Date(now);
  if (!timeZone) return new Date(date.getFullYear(), date.getMonth(), date.getDate() + days).getTime();
  // Swedish dates are in the order of ISO 8601.
  const onWall = (time: number) => Date.parse(`${new Date(time).toLocaleString("sv", { timeZone })}Z`);
  const midnight = (Math.floor(onWall(now) / DAY_MS) + days) * DAY_MS;
  // The clocks may change that night, so the offsets of the day before and of the day after are both tried.
  const starts = [midnight - DAY_MS, midnight + DAY_MS].map((time) => midnight - (onWall(time) - time));
  return Math.min(...starts.filter((start) => onWall(start) >= midnight));
}

export const windowMs = (caps: Caps): number => caps.subscription_window_hours * HOUR_MS;

const raise = (key: keyof Caps, from: number) => `t3 config set ${key} ${Math.ceil(from * 2)}`;

/** Undefined while t3 has tokens left in the window. Otherwise it says when enough old runs will have left it. */
export function windowLimit(window: Spending["window"], caps: Caps): Limit | undefined {
  const cap = caps.subscription_window_tokens * (1 - caps.subscription_reserve);
  let used = window.reduce((sum, run) => sum + effectiveTokens(run), 0);
  if (used < cap) return undefined;
  const freeing = window.find((run) => (used -= effectiveTokens(run)) < cap);
  const message = `t3 has used its share of the subscription for these ${caps.subscription_window_hours} hours, and leaves the rest to you`;
  return {
    message,
    next: `Wait, or ${raise("subscription_window_tokens", caps.subscription_window_tokens)}`,
    until: (freeing?.started_at ?? 0) + windowMs(caps) + 1,
  };
}

/** How much the next run may use, or the limit that keeps it from starting. `name` is the ticket's. */
export function decideAllowance(
  name: string,
  account: Account,
  spending: Spending,
  caps: Caps,
  now: number,
): Allowance {
  const { ticketUsd, dayUsd, dayCommittedUsd, heldUntil = 0 } = spending;
  if (heldUntil > now) {
    return {
      limit: {
        message: `The agent's account is at its usage limit until ${isoTime(heldUntil)}`,
        next: "Wait for it to reset",
        until: heldUntil,
      },
    };
  }
  if (ticketUsd >= caps.max_ticket_usd) {
    return {
      limit: {
        message: `${name} has spent ${dollars(ticketUsd)} of its ${dollars(caps.max_ticket_usd)} cap, and needs more`,
        next: raise("max_ticket_usd", ticketUsd),
      },
    };
  }
  const usd = Math.min(caps.max_run_usd, caps.max_ticket_usd - ticketUsd);
  if (account.lane === "subscription") {
    const limit = windowLimit(spending.window, caps);
    return limit ? { limit } : { usd };
  }
  const isSpent = dayUsd >= caps.max_day_usd;
  const share = Math.min(usd, caps.max_day_usd - dayUsd);
  // A run waits for others to finish, sooner than be cut short by money that they may never spend.
  if (!isSpent && share <= caps.max_day_usd - dayCommittedUsd) return { usd: share };
  const message = `Today's runs have ${isSpent ? `spent ${dollars(dayUsd)} of` : "claimed what is left of"} the ${dollars(caps.max_day_usd)} daily cap`;
  return {
    limit: {
      message,
      next: `Wait, or ${raise("max_day_usd", caps.max_day_usd)}`,
      until: isSpent ? startOfDay(now, caps.time_zone, 1) : now + RECHECK_MS,
    },
  };
}

/** The latest midnight on which the billing day of a month fell. */
export function startOfCycle(now: number, day: number): number {
  const date = new Date(now);
  return new Date(date.getFullYear(), date.getMonth() - (date.getDate() < day ? 1 : 0), day).getTime();
}
