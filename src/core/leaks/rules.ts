import { escapeRegExp } from "../text.js";

/** Something that must not be published. */
export interface Rule {
  code: "secret_found" | "banned_term" | "overlay_leak" | "private_detail";
  /** Finishes "it has …". It may name a listed term, but never quotes the text. */
  what: string;
  /** The offset of each occurrence. */
  find(text: string): number[];
}

const literal = (text: string) => escapeRegExp(text).replace(/\s+/g, "[\\s_-]+");

/** Not `git@host:path`, the user in a URL, a package's version or `icon@2x.png`. */
export const emailAddresses = /(?<![\w.+/-])[\w.+-]+@[a-z][\w-]*(?:\.[\w-]+)*\.[a-z]{2,}(?![\w/-]|:\S|\.\w)/gi;

const withoutEmails = (text: string) => text.replace(emailAddresses, (address) => " ".repeat(address.length));

/** Whether a word ends between two stretches of text. */
type Boundary = (before: string, after: string) => boolean;

const between =
  (letter: string): Boundary =>
  (before, after) =>
    !new RegExp(`${letter}$`, "u").test(before) || !new RegExp(`^${letter}`, "u").test(after);

// Chinese, Japanese and Thai put no spaces between words.
const LETTER = "(?![\\p{sc=Han}\\p{scx=Hira}\\p{scx=Kana}\\p{sc=Thai}])[\\p{L}\\p{M}\\p{N}]";
const wordEnd = between(`(?:${LETTER}|_)`);
const partEnd = between(LETTER);
/** Three letters on each side tell `globexClient` from a stretch of base64. */
const hump: Boundary = (before, after) => /\p{L}\p{Ll}{2}$/u.test(before) && /^\p{Lu}\p{Ll}{2}/u.test(after);

const styles = {
  /** A word that may be a common one. */
  word: { isBoundary: wordEnd, sparesEmails: true },
  /** A name that is unmistakable even inside an identifier. */
  brand: { isBoundary: (before, after) => partEnd(before, after) || hump(before, after), sparesEmails: true },
  /** A host, or a repository's path on one. */
  address: { isBoundary: between("[\\w-]"), sparesEmails: false },
} satisfies Record<string, { isBoundary: Boundary; sparesEmails: boolean }>;

export type TermStyle = keyof typeof styles;

/** Random bytes spell out any shorter term sooner or later. */
const SHORTEST_IN_BINARY = 5;

/** Finds a term without regard to case. */
export function findTerm(term: string, style: TermStyle): Rule["find"] {
  const { isBoundary, sparesEmails } = styles[style];
  const spellings = new Set([term.normalize("NFC"), term.normalize("NFD")]);
  const source = [...spellings].map(literal).join("|");
  // The lookahead lets an occurrence overlap one that is turned down.
  const [anywhere, each] = [new RegExp(source, "iu"), new RegExp(`(?=(${source}))`, "giu")];
  return (whole) => {
    if (!anywhere.test(whole) || (term.length < SHORTEST_IN_BINARY && whole.includes("\0"))) return [];
    const text = sparesEmails && !term.includes("@") ? withoutEmails(whole) : whole;
    const endsAt = (at: number) => {
      const before = text.slice(Math.max(0, at - 3), at);
      return /\\[nrt]$/.test(before) || isBoundary(before, text.slice(at, at + 3));
    };
    return [...text.matchAll(each)].flatMap(({ index, 1: found = "" }) =>
      endsAt(index) && endsAt(index + found.length) ? index : [],
    );
  };
}

export const bannedRules = (terms: readonly string[], brands: readonly string[]): Rule[] => [
  ...terms.map((term): Rule => ({
    code: "banned_term",
    what: `the banned term "${term}"`,
    find: findTerm(term, "word"),
  })),
  ...brands.map((term): Rule => ({
    code: "banned_term",
    what: `the banned brand "${term}"`,
    find: findTerm(term, "brand"),
  })),
];

/** The lines that rising offsets fall on, counted from 1, each once. */
export function linesAt(text: string, offsets: readonly number[]): number[] {
  let [line, end] = [1, text.indexOf("\n")];
  const lines = offsets.map((offset) => {
    for (; end >= 0 && end < offset; line++) end = text.indexOf("\n", end + 1);
    return line;
  });
  return [...new Set(lines)];
}
