// Preloaded into t3. It names each point that t3 passes in the file $POINTS, and at the point $STRIKE_AT it strikes: by
// SIGKILL, or with $STRIKE set to "disk" by failing every commit from then on as SQLite does on a full disk.
// SIGUSR2 runs out the time of every request that t3 is waiting for.
const childProcess = require("node:child_process");
const { appendFileSync } = require("node:fs");
require("@photostructure/sqlite");

const { POINTS, STRIKE, STRIKE_AT } = process.env;
const seen = new Map();
let isDiskFull = false;

function pass(kind) {
  seen.set(kind, (seen.get(kind) ?? 0) + 1);
  const point = `${kind} ${seen.get(kind)}`;
  appendFileSync(POINTS, `${point}\n`);
  if (point !== STRIKE_AT) return;
  if (STRIKE === "disk") isDiskFull = true;
  else process.kill(process.pid, "SIGKILL");
}

/** Heartbeats and cached replies come in no fixed number and record nothing, so their transactions are no points. */
const recordsSomething = (sql) =>
  /^(insert|update|delete)/.test(sql) && !/^update "tasks" set "lease_until" = \? where|"responses"/.test(sql);
let hasRecorded = false;

const addon = Object.values(require.cache).find(({ id }) => id.endsWith(".node")).exports;
addon.DatabaseSync = class extends addon.DatabaseSync {
  prepare(sql) {
    const statement = super.prepare(sql);
    const watched =
      (method) =>
      (...parameters) => {
        hasRecorded = !sql.startsWith("begin") && (hasRecorded || recordsSomething(sql));
        const isPoint = sql === "commit" && (hasRecorded || isDiskFull);
        if (isPoint) pass("before commit");
        if (isPoint && isDiskFull) throw new Error("database or disk is full");
        const result = statement[method](...parameters);
        if (isPoint) pass("after commit");
        return result;
      };
    return { columns: () => statement.columns(), run: watched("run"), all: watched("all") };
  }
};

const realFetch = fetch;
globalThis.fetch = async (url, request) => {
  if (request.method === "GET") return realFetch(url, request);
  pass("before request");
  const response = await realFetch(url, request);
  pass("after request");
  return response;
};

let clock = new AbortController();
AbortSignal.timeout = () => clock.signal;
process.on("SIGUSR2", () => {
  clock.abort();
  clock = new AbortController();
});

const { spawn } = childProcess;
childProcess.spawn = (program, args, options) => {
  if (!args.includes("push")) return spawn(program, args, options);
  pass("before push");
  return spawn(program, args, options).on("exit", () => pass("after push"));
};
