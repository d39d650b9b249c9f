import type { IssueSummary } from "./ports/forge.js";

const common = new Set(
  "the and for with when not does from that this are was can cannot should after error bug issue".split(" "),
);

/** Words, or pairs of characters in scripts that are written without spaces. */
function termsOf(text: string): Set<string> {
  const terms = text.toLowerCase().match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]{2}|[\p{L}\p{N}]{3,}/gu) ?? [];
  return new Set(terms.filter((term) => !common.has(term)).map((term) => term.replace(/(?<=\w{3})(ing|ed|es|s)$/, "")));
}

function overlap(one: ReadonlySet<string>, other: ReadonlySet<string>): number {
  const shared = [...one].filter((term) => other.has(term)).length;
  return shared < 2 ? 0 : (2 * shared) / (one.size + other.size);
}

/** Other open issues that use much the same words. No model compares them, so one stranger's text never meets another's. */
export function likelyDuplicates(issue: IssueSummary, others: readonly IssueSummary[]): number[] {
  const whole = ({ title, body }: IssueSummary) => termsOf(`${title} ${body.slice(0, 1000)}`);
  const [title, text] = [termsOf(issue.title), whole(issue)];
  return others
    .filter(({ number }) => number !== issue.number)
    .map((other) => ({
      number: other.number,
      score: Math.max(overlap(title, termsOf(other.title)), overlap(text, whole(other)) - 0.25),
    }))
    .filter(({ score }) => score >= 0.6)
    .sort((a, b) => b.score - a.score)
    .slice(0, 3)
    .map(({ number }) => number);
}
