/** Runs `work` on first use and shares its result. After a failure, the next use tries again. */
export function once<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () =>
    (result ??= work().catch((error: unknown) => {
      result = undefined;
      throw error;
    }));
}

/** Like `Promise.all` over a list, but lets every call end before it reports the first failure. */
export async function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const running = items.map(work);
  await Promise.allSettled(running);
  return Promise.all(running);
}
