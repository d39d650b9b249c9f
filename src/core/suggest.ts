import { closest, distance } from "fastest-levenshtein";

const lettersOf = (word: string) => word.split("").sort().join("");

/** "Did you mean …?" when a known word is close to the one given, and otherwise the fallback. */
export function suggest(word: string, known: readonly string[], fallback: string): string {
  const containing = word.length > 3 ? known.find((candidate) => candidate.includes(word)) : undefined;
  // The distance counts two swapped letters as two mistakes, which would take "stauts" to "stats".
  const swapped = known.find(
    (candidate) => distance(word, candidate) === 2 && lettersOf(candidate) === lettersOf(word),
  );
  const nearest = known.length > 0 ? closest(word, known) : undefined;
  const slack = word.length < 5 ? 1 : Math.max(2, word.length / 3);
  const match = swapped ?? (nearest && distance(word, nearest) <= slack ? nearest : containing);
  return match ? `Did you mean ${match}? ${fallback}` : fallback;
}
