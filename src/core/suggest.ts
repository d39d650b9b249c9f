import { closest, distance } from "fastest-levenshtein";

/** "Did you mean …?" when a known word is close to the one given, and otherwise the fallback. */
export function suggest(word: string, known: readonly string[], fallback: string): string {
  const containing = word.length > 3 ? known.find((candidate) => candidate.includes(word)) : undefined;
  const nearest = known.length > 0 ? closest(word, known) : undefined;
  const match = nearest && distance(word, nearest) <= Math.max(2, word.length / 3) ? nearest : containing;
  return match ? `Did you mean ${match}? ${fallback}` : fallback;
}
