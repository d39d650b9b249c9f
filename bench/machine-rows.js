// These start a real Postgres that waits for the disk, as the tests do: with micromamba, from conda-forge.
import { strictEqual } from "node:assert";
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import { median } from "./stage.js";

const SECONDS = 15;
const CLAIMS = 300;

/** Node cannot run the source as it is. The bundle is put where it finds the dependencies. */
async function bundle(file) {
  const [entry, outfile] = [file, `../.cache/bench/${file.split("/").at(-1)}`].map((path) =>
    fileURLToPath(new URL(path, import.meta.url)),
  );
  await build({ entryPoints: [entry], outfile, bundle: true, packages: "external", platform: "node", format: "esm" });
  return outfile;
}

/** `work` gets a function that makes a store with a number of queued tasks. */
async function withPostgres({ env }, work) {
  const program = await bundle("waiting-workers.js");
  const { startPostgres } = await import(await bundle("../test/support/postgres.js"));
  const postgres = await startPostgres({ durable: true });

  async function queued(total) {
    const url = await postgres.createDatabase();
    async function run(job, options) {
      const args = [program, job, JSON.stringify(options)];
      return JSON.parse(
        (await promisify(execFile)(process.execPath, args, { env: { ...env, T3_DATABASE_URL: url } })).stdout,
      );
    }
    await run("fill", { total });
    return { run, query: async (sql) => (await postgres.query(new URL(url).pathname.slice(1), sql))[0] };
  }
  return work(queued).finally(postgres.stop);
}

/** Between the times that the first tenth and all but the last tenth had ended, which leaves out starting and stopping. */
async function tasksPerSecond(queued, total, processes, options) {
  const { run, query } = await queued(total);
  await Promise.all(Array.from({ length: processes }, () => run("work", options)));
  const { done, ends } = await query(`select count(*)::int as done,
    percentile_cont(array[0.1, 0.9]) within group (order by moved_at) as ends from teatree.tasks where state = 'completed'`);
  strictEqual(done, total);
  return (0.8 * total * 1000) / (ends[1] - ends[0]);
}

const scaling = (stage) =>
  withPostgres(stage, async (queued) => {
    const figures = [];
    async function add(name, processes, machines, slots, waitMs, rounds) {
      const ideal = (processes * machines * slots * 1000) / waitMs;
      const value = await tasksPerSecond(queued, processes * machines * slots * rounds, processes, {
        machines,
        slots,
        waitMs,
      });
      figures.push({ name, value, least: 0.8 * ideal, unit: "/s" });
    }
    for (const workers of [1, 2, 4])
      await add(`${workers} × 8 slots, tasks that wait 1 s`, workers, 1, 8, 1000, SECONDS);
    await add("80 × 4 slots, tasks that wait 10 s", 4, 20, 4, 10_000, 5);
    const most = await tasksPerSecond(queued, 3000, 4, { machines: 1, slots: 8, waitMs: 0 });
    return [
      ...figures,
      { name: "the store's ceiling, with tasks that take no time", value: most, least: 50, unit: "/s" },
    ];
  });

const claiming = (stage) =>
  withPostgres(stage, async (queued) => {
    const stores = [await queued(1000), await queued(100_000)];
    const times = [];
    for (const { run } of stores) times.push(median(await run("claim", { claims: CLAIMS })));
    return [
      { name: "1,000 queued", value: times[0], limit: 20, unit: " ms" },
      { name: "100,000 queued", value: times[1], limit: 20, unit: " ms" },
      { name: "the second over the first", value: times[1] / times[0], limit: 1.5, unit: "×" },
    ];
  });

export const machineRows = [
  { name: "Postgres workers", figures: scaling },
  { name: "Postgres claim", figures: claiming },
];
