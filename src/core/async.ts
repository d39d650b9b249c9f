import { Failure } from "./problems.js";

/** Runs `work` on first use and shares its result. After a failure, the next use tries again. */
export function once<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () =>
    (result ??= work().catch((error: unknown) => {
      result = undefined;
      throw error;
    }));
}

/** `once`, for each key. */
export function onceEach<T>(work: (key: string | undefined) => Promise<T>): (key?: string) => Promise<T> {
  const results = new Map<string | undefined, () => Promise<T>>();
  return (key) => {
    const result = results.get(key) ?? once(() => work(key));
    results.set(key, result);
    return result();
  };
}

/** Like `Promise.all` over a list, but lets every call end, and reports the problems of all that failed. */
export async function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const running = items.map(work);
  const errors = (await Promise.allSettled(running)).flatMap((result) =>
    result.status === "rejected" ? [result.reason] : [],
  );
  const [first] = errors;
  if (errors.length < 2 || !errors.every((error) => error instanceof Failure)) return Promise.all(running);
  const problems = new Map(errors.flatMap(({ problems }) => problems).map((problem) => [problem.message, problem]));
  throw new Failure(first.status, [...problems.values()], { cause: first });
}
