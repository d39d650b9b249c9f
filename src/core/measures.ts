import { dollars } from "./text.js";

/** What the ledger says of one ticket that an agent coded. */
export interface Sample {
  /** The start of its first run. */
  started_at: number;
  /** Null unless all of it has merged. */
  merged_at: number | null;
  /** Its finished coding runs. */
  rounds: number;
  cost_usd: number;
}

export type Merged<S extends Sample = Sample> = S & { merged_at: number };

export const isMerged = <S extends Sample>(sample: S): sample is Merged<S> => sample.merged_at !== null;

interface Measure {
  label: string;
  of(this: void, sample: Merged): number;
  summarise(this: void, values: number[]): number;
  show(this: void, value: number): string;
  higherIsBetter?: boolean;
}

const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return mean(sorted.slice((sorted.length - 1) >> 1, (sorted.length >> 1) + 1));
}

function duration(seconds: number): string {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export const measureNames = ["lead_time_seconds", "first_pass_rate", "rework_rounds", "cost_usd"] as const;

export type MeasureName = (typeof measureNames)[number];

export const measures: Record<MeasureName, Measure> = {
  lead_time_seconds: {
    label: "lead time",
    of: ({ started_at, merged_at }) => (merged_at - started_at) / 1000,
    summarise: median,
    show: duration,
  },
  first_pass_rate: {
    label: "first-pass rate",
    of: ({ rounds }) => Number(rounds === 1),
    summarise: mean,
    show: (rate) => `${Math.round(rate * 100)}%`,
    higherIsBetter: true,
  },
  rework_rounds: {
    label: "rework rounds",
    of: ({ rounds }) => Math.max(rounds - 1, 0),
    summarise: mean,
    show: (rounds) => rounds.toFixed(2),
  },
  cost_usd: { label: "cost", of: ({ cost_usd }) => cost_usd, summarise: mean, show: dollars },
};

/** NaN for no tickets. */
export const figureOf = (name: MeasureName, merged: readonly Merged[]): number =>
  measures[name].summarise(merged.map(measures[name].of));

/**
 * The one-sided p-value of the exact Wilcoxon rank-sum test: of all the ways to deal these values into two such groups,
 * the share in which `lower` ranks at least as low. Ties share a rank, so on yes-or-no values it is Fisher's exact test.
 */
export function chanceOfRankingLower(lower: readonly number[], others: readonly number[]): number {
  const pooled = [...lower, ...others].sort((a, b) => a - b);
  // Twice the middle rank of its ties, which is a whole number.
  const rankOf = (value: number) => pooled.indexOf(value) + pooled.lastIndexOf(value);
  const observed = lower.reduce((sum, value) => sum + rankOf(value), 0);

  // ways[size][sum] counts the groups of that size with that sum of ranks.
  const ways = Array.from({ length: lower.length + 1 }, () => new Float64Array(observed + 1));
  ways[0]?.fill(1, 0, 1);
  for (const rank of pooled.map(rankOf)) {
    for (let size = lower.length; size > 0; size--) {
      const [smaller = [], larger = []] = ways.slice(size - 1, size + 1);
      for (let sum = rank; sum <= observed; sum++) larger[sum] = (larger[sum] ?? 0) + (smaller[sum - rank] ?? 0);
    }
  }
  const groups = lower.reduce((product, _, index) => (product * (pooled.length - index)) / (index + 1), 1);
  return (ways.at(-1)?.reduce((sum, each) => sum + each) ?? 0) / groups;
}

/** A ticket that did not merge ranks last, so that a change cannot look good by losing its hard tickets. */
export function badness(name: MeasureName, sample: Sample): number {
  const { of, higherIsBetter } = measures[name];
  return isMerged(sample) ? of(sample) * (higherIsBetter ? -1 : 1) : Infinity;
}
