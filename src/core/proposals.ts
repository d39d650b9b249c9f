import {
  badness,
  chanceOfRankingLower,
  figureOf,
  isMerged,
  type MeasureName,
  measures,
  type Sample,
} from "./measures.js";
import { count } from "./text.js";

export type Origin = "directive" | "experiment";

/** What a proposal would do, and the measure that it is judged by. */
export type Change = { measure: MeasureName; rationale: string } & (
  { kind: "setting"; key: string; value: unknown } | { kind: "ticket"; repo: string; title: string; body: string }
);

export const proposalName = ({ origin, id }: { origin: Origin; id: number }): string =>
  `${origin === "directive" ? "Directive" : "Experiment"} ${id}`;

export const describeChange = (change: Change): string =>
  change.kind === "setting"
    ? `set ${change.key} to ${JSON.stringify(change.value)}`
    : `deliver "${change.title}" in ${change.repo}`;

const SIGNIFICANCE = 0.05;

/** The tickets that started just before a change, and those that started just after it. */
export interface Trial {
  before: readonly Sample[];
  after: readonly Sample[];
}

function compare(name: MeasureName, { before, after }: Trial) {
  const [old, now] = [before, after].map((samples) => samples.map((sample) => badness(name, sample)));
  const [better, worse] = [chanceOfRankingLower(now ?? [], old ?? []), chanceOfRankingLower(old ?? [], now ?? [])];
  const verdict = better <= SIGNIFICANCE ? "better" : worse <= SIGNIFICANCE ? "worse" : "not clearly different";
  const figures = [before, after].map((samples) => {
    const merged = samples.filter(isMerged);
    const figure = merged.length > 0 ? measures[name].show(figureOf(name, merged)) : "none";
    return `${figure} (${merged.length} of ${samples.length} merged)`;
  });
  const chance = Math.min(better, worse).toPrecision(2);
  return {
    verdict,
    reason: `The ${measures[name].label} went from ${figures.join(" to ")}: ${verdict}, p = ${chance}`,
  };
}

/**
 * An experiment must prove itself: it is kept only if it is better on a full sample, at no cost to the first-pass rate.
 * A directive is what a person wants, so it is kept unless a full sample shows it to be worse.
 * Call this once for a trial. Looking until the answer is yes would make the test worthless.
 */
export function judge(origin: Origin, measure: MeasureName, trial: Trial, samples: number) {
  const { before, after } = trial;
  if (Math.min(before.length, after.length) < samples) {
    const reason = `Too few samples: ${count(before.length, "ticket")} before it and ${after.length} after, of ${samples} each`;
    return { keep: origin === "directive", reason };
  }
  const { verdict, reason } = compare(measure, trial);
  if (origin === "directive") return { keep: verdict !== "worse", reason };
  if (verdict !== "better") return { keep: false, reason };
  const quality = compare("first_pass_rate", trial);
  return quality.verdict === "worse" ? { keep: false, reason: `${reason}. ${quality.reason}` } : { keep: true, reason };
}
