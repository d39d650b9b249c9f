import { badUsage } from "./problems.js";

/** Far more than anybody writes, and far less than would overflow the stack of whatever walks it next. */
export const MAX_NESTING = 100;

export const tooDeep = (what: string) =>
  badUsage("nested_too_deeply", `${what} is nested more than ${MAX_NESTING} levels deep.`, "Make it flatter.");

export const isDeeperThan = (levels: number, value: unknown): boolean =>
  typeof value === "object" &&
  value !== null &&
  (levels === 0 || Object.values(value).some((part) => isDeeperThan(levels - 1, part)));

/**
 * Gives what `parse` makes of a text, unless that is nested too deeply. A parser that calls itself runs out of stack
 * before it can be asked, which is the same refusal.
 */
export function parsedShallow<T>(what: string, parse: () => T): T {
  try {
    const value = parse();
    if (!isDeeperThan(MAX_NESTING, value)) return value;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  throw tooDeep(what);
}
