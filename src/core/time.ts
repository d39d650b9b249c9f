export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Node fires a longer timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Another service's clock is not ours, and Notion's rounds down to the minute. */
export const CLOCK_SKEW_MS = 5 * MINUTE_MS;

export const isoTime = (milliseconds: number): string => new Date(milliseconds).toISOString();

export const twoDigits = (number: number): string => String(number).padStart(2, "0");

/** A date as 2027-01-31, on this machine's clock. */
export const localDay = (date: Date): string =>
  [date.getFullYear(), date.getMonth() + 1, date.getDate()].map(twoDigits).join("-");
