import { searchTerms, stem } from "../search-terms.js";

/** Words that any ticket or lesson may have, whatever it is about. */
const shopTalk = new Set(
  `add after also always avoid before break bug call cannot change check code could create each else ensure error every
  fail failure file first fix get give here instead issue just keep make more must need never new now once one only other
  out remove review run same say see set show some still sure take test ticket try update use want way where while why
  without work would write wrong`
    .split(/\s+/)
    .map(stem),
);

/** The words that say what a text is about, as they are written. */
export const topicWords = (text: string): string[] =>
  searchTerms(text).filter((word) => word.length > 1 && !/^\d+$/.test(word) && !shopTalk.has(stem(word)));

export type Topics = ReadonlySet<string>;

export const topicsOf = (text: string): Topics => new Set(topicWords(text).map(stem));

export const sharedTopics = (one: Topics, other: Topics): number => [...one].filter((topic) => other.has(topic)).length;

/** From 0 to 1. A single word in common is taken for chance. */
export function likeness(one: Topics, other: Topics): number {
  const shared = sharedTopics(one, other);
  return shared < 2 ? 0 : shared / (one.size + other.size - shared);
}

const plainWord = (word: string) =>
  word.replace(/^[`"']+|[`"',;]+$/g, "").replace(/^\p{Lu}\p{Ll}*$/u, (capitalised) => capitalised.toLowerCase());

/**
 * A text's sentences, less articles, quotes, commas and capital first letters. All else stays, in its order, since
 * `-f` is not `-F`, and "tabs, not spaces" is not "spaces, not tabs".
 */
export const statementsOf = (text: string): string[] =>
  text
    .split(/(?<=[\p{L}\p{N}`"')])[.!](?:\s+(?=\p{Lu})|\s*$)/u)
    .map((sentence) =>
      sentence
        .split(/\s+/)
        .map(plainWord)
        .filter((word) => !/^(|a|an|the|please)$/.test(word))
        .join(" "),
    )
    .filter(Boolean);
