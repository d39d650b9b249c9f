// The figures about the worker's process come from /proc, so they need Linux.
import { ok } from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { startGitHub } from "../test/support/github/server.js";
import { INSTANT_AGENT, median, storeTickets, T3 } from "./stage.js";

const IDLE_SECONDS = 60;
const TICKS = 10_000;

function addOverlay({ cwd, env, t3 }, repo = {}) {
  const file = join(env.HOME, "overlay.jsonc");
  writeFileSync(file, JSON.stringify({ name: "bench", repos: [{ name: "project", path: cwd, ...repo }] }));
  t3(["overlay", "add", file]);
}

/** Runs `work` beside a worker. `settle` waits until it has done all that is due. */
async function withWorker({ env }, variables, work) {
  const worker = spawn(process.execPath, [T3, "worker"], { env: { ...env, ...variables } });
  const ended = once(worker, "close");
  await once(worker.stdout, "data");
  worker.stdout.resume();
  const database = new DatabaseSync(join(env.T3_HOME, "teatree.db"), { timeout: 30_000 });
  const due = database.prepare("select 1 from tasks where state in ('pending', 'claimed') or wake_at <= ?");
  async function settle() {
    do await sleep(5);
    while (due.get(Date.now()) && worker.exitCode === null);
  }
  try {
    return await work({ pid: worker.pid, database, settle });
  } finally {
    database.close();
    worker.kill();
    await ended;
  }
}

/** The time from the planning agent's last instruction to the coding agent's first, over eleven tickets. */
async function handOver(stage) {
  const { env, t3 } = stage;
  const stamp = (edge) => `echo "${edge} $T3_PHASE $(date +%s%N)" >>"$HOME/stamps"`;
  addOverlay(stage, { checks: ["true"] });
  t3(["config", "set", "agent", `command:${stamp("start")}\n${INSTANT_AGENT}\n${stamp("end")}`]);
  await withWorker(stage, {}, async ({ database, settle }) => {
    for (let id = 1; id <= 11; id++) {
      writeFileSync(join(env.HOME, `${id}.md`), `# Add file ${id}\n\nAny file will do.\n`);
      t3(["ticket", "add", join(env.HOME, `${id}.md`)]);
      const queue = "insert into tasks (kind, ticket_id, key, machine, state, created_at) values (?, ?, ?, ?, ?, ?)";
      database.prepare(queue).run("scope", id, `deliver ${id}`, "bench", "pending", Date.now());
      writeFileSync(join(env.T3_HOME, "bell"), "");
      await settle();
    }
  });
  const gaps = readFileSync(join(env.HOME, "stamps"), "utf8").matchAll(/end plan (\d+)\nstart code (\d+)/g);
  const times = [...gaps].map(([, end, start]) => (start - end) / 1e6);
  ok(times.length === 11);
  return [{ name: "from the plan's end to the coding's start", value: median(times), limit: 100, unit: " ms" }];
}

const cpuSeconds = (pid) => {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + ticks / 100, 0);
};

const mebibytes = (pid) => /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024;

/** A worker that polls one repository on the GitHub fake. It is left alone, and then made to tick without a pause. */
async function idleWorker(stage) {
  const server = await startGitHub();
  const { repo, cloneUrl } = await server.createRepo("project", { from: stage.cwd });
  stage.run("git", ["remote", "add", "origin", cloneUrl]);
  addOverlay(stage, { forge: { kind: "github", url: server.url, repo } });
  const variables = { GH_TOKEN: server.token, T3_PICK_UP_ASSIGNED: "true" };

  return withWorker(stage, variables, async ({ pid, database, settle }) => {
    await sleep(10_000);
    const before = cpuSeconds(pid);
    await sleep(IDLE_SECONDS * 1000);
    const [cpu, memory] = [(cpuSeconds(pid) - before) / IDLE_SECONDS, mebibytes(pid)];

    const sizes = [];
    for (let ticks = 0; ticks < TICKS; sizes.push(mebibytes(pid))) {
      ticks += database.prepare("update tasks set wake_at = 0 where kind = 'loop' and state = 'parked'").run().changes;
      writeFileSync(join(stage.env.T3_HOME, "bell"), "");
      await settle();
    }
    ok(!database.prepare("select 1 from loops where failures > 0").get());
    const quarter = (n) => median(sizes.slice((sizes.length * n) >> 2, (sizes.length * (n + 1)) >> 2));
    await sleep(IDLE_SECONDS * 1000);
    return [
      { name: "share of a core", value: cpu * 100, limit: 0.5, unit: "%" },
      { name: "memory", value: memory, limit: 100, unit: " MiB" },
      { name: "memory at rest after 10,000 ticks", value: mebibytes(pid), limit: 100, unit: " MiB" },
      { name: "growth over the second half of them", value: quarter(3) - quarter(2), limit: 3, unit: " MiB" },
    ];
  }).finally(server.stop);
}

const tick = ({ t3 }) => t3(["loop", "tick"]);

export const workerRows = [
  { name: "one idle tick", target: 5, prepare: (stage) => addOverlay(stage), run: tick },
  { name: "one idle tick, 10,000 tickets", target: 5, prepare: (stage) => storeTickets(stage, 10_000), run: tick },
  {
    name: "statusline",
    target: 0.2,
    prepare: tick,
    run: ({ run }) => ok(run(`${T3}-statusline`, []).includes("in flight")),
  },
  { name: "phase hand-over", figures: handOver },
  { name: "idle worker", figures: idleWorker },
];
