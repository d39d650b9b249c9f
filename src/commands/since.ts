import * as z from "zod";
import { badUsage } from "../core/problems.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../core/time.js";

export const sinceInput = z
  .string()
  .optional()
  .describe("A date such as 2027-01-31, a time in ISO 8601, or a span such as 12h or 7d");

const units: Record<string, number> = { m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };

/** A span is counted from now, in the given direction. A date alone is that day's start on this machine. NaN if neither. */
function parseMoment(text: string, now: number, direction: 1 | -1): number {
  const [, amount, unit = ""] = /^(\d{1,5})([mhdw])$/.exec(text) ?? [];
  if (amount) return now + direction * Number(amount) * (units[unit] ?? 0);
  const [day] = /^\d{4}-\d\d-\d\d/.exec(text) ?? [];
  // `Date` would take 31 February for a day in March.
  if (!z.iso.date().safeParse(day).success) return Number.NaN;
  return Date.parse(text === day ? `${text}T00:00` : text);
}

export function parseSince(text: string | undefined, now: number): number | undefined {
  if (text === undefined) return undefined;
  const time = parseMoment(text, now, -1);
  if (time >= 0) return time;
  const next = "Give a date such as 2027-01-31, or a span such as 12h or 7d.";
  throw badUsage("bad_usage", `--since cannot be ${text}.`, next);
}

export function parseUntil(text: string, now: number): number {
  const time = parseMoment(text, now, 1);
  if (time > now) return time;
  const next = "Give a date to come, such as 2027-08-31, or a span such as 8h or 14d.";
  throw badUsage("bad_usage", `--until cannot be ${text}.`, next);
}
