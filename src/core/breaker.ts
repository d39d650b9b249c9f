import { HOUR_MS } from "./time.js";

const PER_THREAD = 3;
const PER_AUTHOR = 6;

export const BREAKER_MEMORY_MS = 24 * HOUR_MS;

export interface Answered {
  thread: string;
  author: string | null;
  at: number;
}

/**
 * Why answering once more would look like two programs talking to each other, if it would. It counts and does not ask
 * who is a bot, since a program can write under a person's name.
 */
export function reasonToTrip(earlier: readonly Answered[], { thread, author, at }: Answered): string | undefined {
  const within = (span: number) => earlier.filter((answered) => answered.at > at - span);
  if (within(BREAKER_MEMORY_MS).filter((answered) => answered.thread === thread).length >= PER_THREAD)
    return `${thread} still asks after ${PER_THREAD} answers in a day`;
  if (within(HOUR_MS).filter((answered) => answered.author === author).length >= PER_AUTHOR)
    return `${author} still asks after ${PER_AUTHOR} answers in an hour`;
  return undefined;
}
