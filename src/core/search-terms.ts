const MOST_TERMS = 64;

/** Thai, Japanese, Chinese and Korean, whose words are not, or not always, set apart by spaces. */
const unspaced = /[\u0e00-\u0e7f\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af]+/g;

const common = new Set(
  `a about all an and any are as at be but by can do does for from has have how i if in into is it its me my no not of
  on or our please s should so t than that the their then there these they this to up us was we what when which will with
  you your`.split(/\s+/),
);

/** Text as an index should see it, in which each character of such a script is a word. */
export const spaced = (text: string): string => text.replace(unspaced, (run) => ` ${run.split("").join(" ")} `);

const pairsOf = (run: string) => Array.from({ length: Math.max(1, run.length - 1) }, (_, at) => run.slice(at, at + 2));

/** The first words of a text that are worth looking for. None holds a quote or any other punctuation of ASCII's. */
export function searchTerms(text: string): string[] {
  const words = text
    .slice(0, 20_000)
    .toLowerCase()
    .replace(unspaced, (run) => ` ${pairsOf(run).join(" ")} `)
    .match(/[a-z0-9\u00c0-\u1fff\u3041-\ufeff]+/g);
  return [...new Set(words)].filter((word) => !common.has(word)).slice(0, MOST_TERMS);
}

/** Enough to make `rounds`, `rounded` and `rounding` one word. */
export const stem = (word: string): string =>
  word.length < 4
    ? word
    : word
        .replace(/ie[sd]$/, "y")
        .replace(/(?<=..[^s])s$/, "")
        .replace(/(?<=...)(ing|ed|e)$/, "")
        .replace(/(?<=..)([^aeiou])\1$/, "$1");
