import { Failure, type Problem } from "../problems.js";

/** A service's quota is spent, or all that is left of it is the reserve. One that is no forge gives its own code. */
export class RateLimited extends Failure {
  constructor(
    readonly resetsAt: number,
    problem: Omit<Problem, "code"> & Partial<Problem>,
  ) {
    super("failed", [{ code: "forge_rate_limited", ...problem }]);
  }
}

/** Keeps replies and rate limits between processes. It may forget anything. No key or value holds a token. */
export interface ResponseCache {
  get(key: string): Promise<string | undefined>;
  set(key: string, value: string): Promise<void>;
}
