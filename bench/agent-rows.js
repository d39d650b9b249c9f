import { ok, strictEqual } from "node:assert";
import { spawn, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { DatabaseSync } from "@photostructure/sqlite";
import { buildSync } from "esbuild";
import { median } from "./stage.js";

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** It runs in a process of its own, which ends with this one. */
function startModel({ env, run }) {
  const file = join(env.HOME, "model-address");
  const server = spawn(process.execPath, [inProject("bench/instant-model.js"), file], {
    env,
    stdio: ["pipe", "ignore", "inherit"],
  });
  server.unref();
  server.stdin.unref();
  env.OLLAMA_BASE_URL = run("sh", ["-c", 'until [ -e "$0" ]; do sleep 0.05; done; cat "$0"', file]);
}

const runAgent =
  (steps) =>
  ({ t3 }) =>
    strictEqual(
      JSON.parse(t3(["agent", "run", "ollama", "Read the files", `--model=${steps}`, "--json"])).answer,
      `Read ${steps}.`,
    );

/** Twelve words each, of which a few are in many memories and most are in few, as in prose. */
function storeMemories({ env, t3 }, total) {
  let seed = 1;
  const word = () => `w${Math.floor(5000 ** ((seed = (seed * 48271) % 2147483647) / 2147483647))}`;
  const memory = (_, index) =>
    JSON.stringify({ content: `Note ${index}: ${Array.from({ length: 12 }, word).join(" ")}` });
  const file = join(env.HOME, "memories.jsonl");
  writeFileSync(file, Array.from({ length: total }, memory).join("\n"));
  t3(["memory", "import", file]);
}

/** Copies of one real run. */
function storeRuns(stage, total) {
  startModel(stage);
  runAgent(1)(stage);
  const database = new DatabaseSync(join(stage.env.T3_HOME, "teatree.db"));
  const columns = database
    .prepare("select name from pragma_table_info('runs') where name <> 'id'")
    .all()
    .map(({ name }) => name);
  database.exec(`
    with recursive copies(n) as (select 2 union all select n + 1 from copies where n < ${total})
    insert into runs (${columns.join()})
    select ${columns.map((name) => (name === "conversation" ? "'copy ' || n" : name)).join()} from copies cross join runs`);
  database.close();
}

/** The search tool, loaded into this process, against the same ripgrep started by hand. */
async function searchFigures({ cwd, env }) {
  for (let file = 0; file < 16_000; file++) {
    const folder = join(cwd, `folder-${Math.floor(file / 100)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file-${file}.txt`), `needle-${file % 160}\n`.padEnd(4096, "Some source code.\n"));
  }
  const outfile = join(env.HOME, "search.mjs");
  const contents = 'export * from "./tools/search.ts"; export * from "./workspace.ts";';
  const define = { "import.meta.url": JSON.stringify(import.meta.url) };
  buildSync({
    stdin: { contents, resolveDir: inProject("src/agent") },
    bundle: true,
    platform: "node",
    format: "esm",
    outfile,
    define,
  });
  const { searchText, ripgrepPath, openWorkspace } = await import(pathToFileURL(outfile));
  const workspace = openWorkspace({ root: cwd, env, hiddenPaths: [], readOnlyPaths: [] });
  const [pattern, signal] = ["needle-42$", new AbortController().signal];

  const ratios = [];
  for (let pair = 0; pair < 21; pair++) {
    const start = performance.now();
    strictEqual(spawnSync(ripgrepPath(), ["--line-number", pattern, "."], { cwd, env }).status, 0);
    const middle = performance.now();
    const { output } = await (await searchText.prepare(workspace, { pattern })).run({ signal });
    ratios.push((performance.now() - middle) / (middle - start));
    strictEqual(output.split("\n").length, 100);
  }
  return [{ name: "against ripgrep", value: median(ratios), limit: 1.2, unit: "×" }];
}

export const agentRows = [
  { name: "agent run, 20 steps, instant model", target: 10, pairs: 21, prepare: startModel, run: runAgent(20) },
  {
    name: "agent run, 200 steps, against 20",
    target: 10,
    pairs: 7,
    prepare: startModel,
    baseline: runAgent(20),
    run: runAgent(200),
  },
  ...[10_000, 100_000].map((total) => ({
    name: `memory search, ${total.toLocaleString("en")} entries`,
    target: 3.5,
    prepare: (stage) => storeMemories(stage, total),
    run: ({ t3 }) => ok(t3(["memory", "search", "w20 w300 w4000"]).includes("w300")),
  })),
  ...[2000, 20_000].map((total) => ({
    name: `agent runs, ${total.toLocaleString("en")} stored`,
    target: 3.5,
    prepare: (stage) => storeRuns(stage, total),
    run: ({ t3 }) => ok(t3(["agent", "runs"]).includes(`\n${total} `)),
  })),
  { name: "text search, 16,000 files", figures: searchFigures },
];
