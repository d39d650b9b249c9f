// Usage: npm run bench:commands. Times every command of the registry on a small store and a large one, worst first.
// A command that fails, as those do that need Slack, Notion or a model, is timed up to its error and marked.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { storeHistory } from "./dashboard-rows.js";
import { createStage, median, storeTickets, T3 } from "./stage.js";

const RUNS = 3;

/** These serve until they are stopped, start a server, reach out to one, or change the installation. */
// prettier-ignore
const untimed = new Set([
  "admin", "mcp serve", "tui", "ui", "agent", "worker", "worker ensure", "loop start", "ultrawork start",
  "doctor all", "model smoke", "speak", "setup", "update", "worker install", "store restore", "store migrate",
]);

const samples = {
  ticket: "T1",
  move: "recheck",
  provider: "gpt",
  key: "wip",
  value: "medium",
  shell: "bash",
  line: "t3 ticket show ",
  cypher: "MATCH (t:Ticket) RETURN count(t)",
};

function argumentsFor({ name, input, positional = [] }) {
  const sampleOf = (field) => samples[field] ?? (input.properties[field].type === "integer" ? "1" : "sample");
  const required = input.required ?? [];
  return [
    ...name.split(" "),
    ...positional.filter((field) => required.includes(field) || field === "ticket").map(sampleOf),
    ...required.flatMap((field) => (positional.includes(field) ? [] : [`--${field}`, sampleOf(field)])),
  ];
}

/** The first run is the one that does a write's work, so its exit code is the one given. */
function time({ cwd, env }, args) {
  const runs = Array.from({ length: RUNS }, () => {
    const start = performance.now();
    const { status } = spawnSync(process.execPath, args, { cwd, env, stdio: "ignore", timeout: 120_000 });
    return { status, ms: performance.now() - start };
  });
  return { status: runs[0].status, ms: median(runs.map(({ ms }) => ms)) };
}

const folder = mkdtempSync(join(tmpdir(), "t3-bench-"));
try {
  const [small, large] = [createStage(folder), createStage(folder)];
  storeTickets(small, 3);
  storeHistory(large);
  for (const { cwd } of [small, large]) writeFileSync(join(cwd, "sample"), "");

  const { commands } = JSON.parse(small.t3(["capabilities", "--json"]));
  const readsFirst = commands.toSorted((a, b) => (b.needs === "read") - (a.needs === "read"));
  const rows = readsFirst
    .filter(({ name }) => !untimed.has(name) && name.includes(process.argv[2] ?? ""))
    .map((command) => {
      const base = time(small, ["-e", "0"]).ms;
      const [onSmall, onLarge] = [small, large].map((stage) => time(stage, [T3, ...argumentsFor(command)]));
      return { name: command.name, small: onSmall.ms / base, large: onLarge.ms / base, status: onLarge.status };
    });

  console.log("| Command | 3 tickets | 10,000 tickets, a million events | Exit |\n| --- | ---: | ---: | ---: |");
  for (const row of rows.toSorted((a, b) => b.large - a.large))
    console.log(`| ${row.name} | ${row.small.toFixed(1)}× | ${row.large.toFixed(1)}× | ${row.status} |`);
  console.log(`\nNot timed: ${[...untimed].join(", ")}.`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
