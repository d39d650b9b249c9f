// Usage: npm run bench [-- WORD]. Prints a Markdown table of the rows whose names contain WORD.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { rows } from "./rows.js";
import { createStage, median } from "./stage.js";

const WARM_UPS = 3;

function time(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

const emptyNode = ({ run }) => run(process.execPath, ["-e", "0"]);

/** Runs the row and its baseline in turn, so that whatever else the machine is doing slows both alike. */
function measure({ prepare, run, baseline = emptyNode, pairs = 41 }, stage) {
  prepare?.(stage);
  const samples = Array.from({ length: WARM_UPS + pairs }, () => ({
    base: time(() => baseline(stage)),
    t3: time(() => run(stage)),
  })).slice(WARM_UPS);
  return { ms: median(samples.map(({ t3 }) => t3)), baseMs: median(samples.map(({ base }) => base)) };
}

const print = (...cells) => console.log(`| ${cells.join(" | ")} |`);

const chosen = rows.filter(({ name }) => name.includes(process.argv[2] ?? ""));
if (chosen.length === 0) {
  console.error(`No row's name contains ${process.argv[2]}. See bench/rows.js.`);
  process.exit(2);
}
const width = Math.max(...chosen.map(({ name }) => name.length));
const verdict = (isMet) => (isMet ? "yes" : "NO ");

async function onStage(work) {
  const folder = mkdtempSync(join(tmpdir(), "t3-bench-"));
  try {
    return await work(createStage(folder));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

console.log(`Node ${process.version}, ${process.platform} ${process.arch}, ${cpus().length} × ${cpus()[0]?.model}\n`);
print("Operation".padEnd(width), "   Median", " Baseline", "Multiple", "Target", "Met");
print("-".repeat(width), "--------:", "--------:", "-------:", "-----:", "---");
for (const row of chosen.filter(({ run }) => run)) {
  const { ms, baseMs } = await onStage((stage) => measure(row, stage));
  print(
    row.name.padEnd(width),
    `${ms.toFixed(0)} ms`.padStart(9),
    `${baseMs.toFixed(0)} ms`.padStart(9),
    `${(ms / baseMs).toFixed(2)}×`.padStart(8),
    `${row.target}×`.padStart(6),
    verdict(ms / baseMs <= row.target),
  );
}

const costs = chosen.filter(({ figures }) => figures);
if (costs.length > 0) console.log("\n| Cost | Measured | Target | Met |\n| --- | ---: | ---: | --- |");
for (const row of costs) {
  for (const { name, value, limit, least, unit } of await onStage(row.figures))
    print(
      `${row.name}: ${name}`,
      value.toFixed(2) + unit,
      least ? `≥ ${least.toFixed(1)}${unit}` : limit + unit,
      verdict(least ? value >= least : value <= limit),
    );
}
