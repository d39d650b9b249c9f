const wordPattern = /(?:[^\s'"\\]|\\[^]?|'[^']*'?|"(?:[^"\\]|\\[^]?)*"?)+/g;
const quoting = /\\([^]?)|'([^']*)'?|"((?:[^"\\]|\\[^]?)*)"?/g;

const unquoted = (word: string) =>
  word.replace(
    quoting,
    (_, escaped?: string, single?: string, double = "") => escaped ?? single ?? double.replace(/\\(["\\$`])/g, "$1"),
  );

/** Splits a line as a shell does, but expands nothing, and allows for a quote that has yet to be closed. */
export const splitWords = (line: string): string[] => (line.match(wordPattern) ?? []).map(unquoted);
