import type { Check } from "../../core/ports/forge.js";
import { type Api, route } from "./api.js";

const states = new Map<string | null, Check["state"]>([
  ["success", "passed"],
  ["neutral", "passed"],
  ["skipped", "passed"],
  ["pending", "pending"],
]);

/** A commit status's state or a check run's conclusion. One that we do not know has failed. */
export const stateOf = (result: string | null): Check["state"] => states.get(result) ?? "failed";

export const awaitedCheck = (name: string): Check => ({
  name,
  state: "pending",
  url: null,
  readLog: async () => "The base branch requires this check, and it has not reported yet.",
});

export const withoutTimestamps = (log: string): string => log.replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "");

/** The end of the log of a job of GitHub's or Gitea's Actions, if it can be had. */
export async function readJobLog(api: Api, job: number): Promise<string | undefined> {
  const log = await api.readLog(route`/actions/jobs/${job}/logs`);
  return log && withoutTimestamps(log);
}

/** The row with the highest id for each key. */
export function newestBy<T extends { id: number }>(rows: T[], keyOf: (row: T) => string): Map<string, T> {
  return new Map(rows.toSorted((a, b) => a.id - b.id).map((row) => [keyOf(row), row]));
}
