/** Scripts match `code`; people read `message`; both can act on `next`. */
export interface Problem {
  code: string;
  message: string;
  next: string;
}

export const exitCodes = { done: 0, failed: 1, usage: 2, refused: 3, waiting: 4 } as const;

export const exitMeanings: Record<(typeof exitCodes)[keyof typeof exitCodes], string> = {
  0: "done",
  1: "failed",
  2: "bad usage, or the task needs clarification",
  3: "refused by a gate",
  4: "waiting for a person, CI or a limit; running it again continues",
};

export type Setback = "failed" | "usage" | "refused";

/** What a parked task waits for. `id` names the approval or question, if it is one. */
export interface Waiting {
  kind:
    | "approval"
    | "question"
    | "checks"
    | "lane"
    | "merge_queue"
    | "blocked"
    | "retry"
    | "schedule"
    | "limit"
    | "person"
    | "other_process";
  id: number | null;
  message: string;
  next: string;
}

/** How a command ended. A setback may still carry what was achieved before it. */
export type Result<T> =
  | { status: "done" | "waiting"; value: T }
  | { status: Setback; problems: Problem[]; value?: T | undefined; cause?: unknown };

export const done = <T>(value: T): Result<T> => ({ status: "done", value });

/** Carries explained problems from where they are found to `invoke`, which turns them into a `Result`. */
export class Failure extends Error {
  constructor(
    readonly status: Setback,
    readonly problems: Problem[],
    options?: ErrorOptions,
  ) {
    super(problems.map((problem) => problem.message).join("\n"), options);
  }
}

const failureOf = (status: Setback) => (code: string, message: string, next: string, cause?: unknown) =>
  new Failure(status, [{ code, message, next }], { cause });

export const failed = failureOf("failed");
export const badUsage = failureOf("usage");
export const refused = failureOf("refused");

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const hasCode = (error: unknown, code: string): boolean =>
  error instanceof Failure && error.problems.some((problem) => problem.code === code);

/** For `catch`: gives `value` in place of a failure with this code. Any other is thrown on. */
export const ifCode =
  <T>(code: string, value: T) =>
  (error: unknown): T => {
    if (hasCode(error, code)) return value;
    throw error;
  };

/** The failure, if the message is how Node, SQLite or git says that the disk is full. */
export const asFullDisk = (message: string, cause?: unknown): Failure | undefined =>
  /ENOSPC: no space|disk is full|No space left on device|Out of diskspace|couldn't write '.*\.lock'/.test(message)
    ? failed("disk_full", `The disk is full: ${message}`, "Free some space, then run the same command again.", cause)
    : undefined;

/** Anything that was thrown, as a failure that can be shown. */
export function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof Error && error.name === "AbortError") {
    return failed("interrupted", "Interrupted. Nothing was lost.", "Run the same command again to continue.", error);
  }
  return (
    asFullDisk(messageOf(error), error) ??
    failed("unexpected", messageOf(error), "Run t3 doctor. T3_DEBUG=1 shows where this happened.", error)
  );
}

export function setbackOf(error: unknown): { status: Setback; problems: Problem[]; cause: unknown } {
  const { status, problems } = asFailure(error);
  return { status, problems, cause: error };
}

/** What a program is given: the value, with the problems if there are any. */
export const jsonOf = (result: Result<unknown>): unknown =>
  "problems" in result ? Object.assign({ problems: result.problems }, result.value) : result.value;

/** The outcome of a run, or of a model's reply, that failed. */
export const failedOutcome = (code: string, message: string, next: string) =>
  ({ kind: "failed", problem: { code, message, next } }) as const;
