import * as z from "zod";
import { badUsage } from "../core/problems.js";

export const sinceInput = z
  .string()
  .optional()
  .describe("A date such as 2027-01-31, a time in ISO 8601, or a span such as 12h or 7d");

const units: Record<string, number> = { m: 60_000, h: 3600_000, d: 24 * 3600_000, w: 7 * 24 * 3600_000 };

/** A date alone means that day's start where the user is. */
export function parseSince(text: string | undefined, now: number): number | undefined {
  if (text === undefined) return undefined;
  const [, amount, unit = ""] = /^(\d+)([mhdw])$/.exec(text) ?? [];
  const time = amount
    ? now - Number(amount) * (units[unit] ?? 0)
    : /^\d{4}-\d\d-\d\d/.test(text)
      ? Date.parse(text.length === 10 ? `${text}T00:00` : text)
      : Number.NaN;
  if (time >= 0) return time;
  throw badUsage(
    "bad_usage",
    `--since cannot be ${text}.`,
    "Give a date such as 2027-01-31, or a span such as 12h or 7d.",
  );
}
