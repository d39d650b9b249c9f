import { groupBy } from "../../core/lists.js";
import { figureOf, isMerged, type MeasureName, measureNames, type Sample } from "../../core/measures.js";
import { selectSamples } from "../../store/samples.js";
import type { Reader } from "../../store/store.js";

/** A measure is null where nothing has merged. */
export type StatsLine = { name: string; merged: number; cancelled: number } & Record<MeasureName, number | null>;

function lineOf(name: string, ended: readonly Sample[]): StatsLine {
  const merged = ended.filter(isMerged);
  const figures = measureNames.map((measure) => [measure, merged.length > 0 ? figureOf(measure, merged) : null]);
  return { name, merged: merged.length, cancelled: ended.length - merged.length, ...Object.fromEntries(figures) };
}

function linesBy<S extends Sample>(ended: readonly S[], nameOf: (sample: S) => string): StatsLine[] {
  return [...groupBy(ended, nameOf)]
    .map(([name, samples]) => lineOf(name, samples))
    .sort((a, b) => b.merged - a.merged || a.name.localeCompare(b.name));
}

/** The tickets that have merged or been cancelled since a time. */
export async function reportStats(reader: Reader, overlay: string | undefined, since: number) {
  const moved = await selectSamples(reader, overlay, since).execute();
  const ended = moved.filter((sample) => (isMerged(sample) ? sample.merged_at >= since : sample.state === "ignored"));
  return {
    all: lineOf("all", ended),
    by_runner: linesBy(ended, ({ runner }) => runner),
    by_model: linesBy(ended, ({ model }) => model ?? "unknown"),
  };
}
