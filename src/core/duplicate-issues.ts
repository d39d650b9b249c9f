import type { IssueSummary } from "./ports/forge.js";
import { searchTerms, stem } from "./search-terms.js";

/** Words that any report may have. */
const boilerplate = new Set(["cannot", "after", "error", "bug", "issue"].map(stem));

const termsOf = (text: string): Set<string> =>
  new Set(
    searchTerms(text)
      .map(stem)
      .filter((term) => term.length > 1 && !boilerplate.has(term)),
  );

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
