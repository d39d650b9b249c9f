import { ok } from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { copyRows, median, storeTickets, T3 } from "./stage.js";

const TICKETS = 10_000;
const EVENTS = 1_000_000;
const PAIRS = 15;
const YEAR_MS = 365 * 24 * 3600_000;

/** Each page, with words that show that it was drawn. T2 has a hundred thousand of the events. */
const pages = {
  "/": "for you to decide",
  "/approvals/1": "Checks passed",
  "/board": "9,899",
  "/tickets?before=T5000": "T4999",
  "/tickets?q=no+such+words": "No ticket matches",
  "/tickets/T2": "Show earlier events",
  "/cost?since=30d": "Dearest tickets",
  "/cost?since=90d": "Dearest tickets",
  "/system": "Loops",
  "/claims": "Show more",
  "/settings": "max_day_usd",
  "/prompts": "notes",
  "/prompts/notes": "Try it",
};

/** A year of work: every ticket has its runs and a post, at an even pace. */
export function storeHistory(stage) {
  storeTickets(stage, TICKETS);
  stage.t3(["prompts", "save", "notes", "Write notes for {{tag}}."]);
  const database = new DatabaseSync(join(stage.env.T3_HOME, "teatree.db"));
  for (const table of ["runs", "worktrees", "pull_requests", "evidence"])
    copyRows(database, table, "ticket_id", TICKETS);
  database.exec(`
    update runs set cost_usd = id % 97 / 50.0, started_at = started_at - (${TICKETS} - ticket_id) * ${YEAR_MS / TICKETS};
    insert into claims (key, ticket_id, kind, url, state, created_at, checked_at, sent)
    select id, id, 'comment', 'local://' || id, 'verified', created_at, created_at, title from tickets;
    with recursive copies(n) as (select 1 union all select n + 1 from copies where n < ${EVENTS})
    insert into events (ticket_id, kind, actor, at, message, data)
    select iif(n % 10 = 0, 2, 1 + n * ${TICKETS - 1} / ${EVENTS}), 'remark', 'worker', ${Date.now()}, 'Event ' || n, '{}' from copies`);
  database.close();
}

async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** How long a running server takes to answer, as a multiple of `node -e 0`. */
export async function againstNodeStart(stage, name, ask) {
  const [answer, node] = [[], []];
  for (let pair = 0; pair < PAIRS; pair++) {
    node.push(await time(() => stage.run(process.execPath, ["-e", "0"])));
    answer.push(await time(ask));
  }
  return { name, value: median(answer) / median(node), limit: 2, unit: "×" };
}

async function timePages(stage) {
  storeHistory(stage);
  const env = { ...stage.env, T3_ADMIN_PASSWORD: "bench" };
  const admin = spawn(process.execPath, [T3, "admin", "--port", "0", "--no-browser"], { cwd: stage.cwd, env });
  const ended = once(admin, "close");
  try {
    const [url] = /http\S+/.exec(await Promise.race([once(admin.stdout, "data"), once(admin.stderr, "data")]));
    const body = JSON.stringify({ user: "admin", password: "bench" });
    const { token } = await (await fetch(`${url}session`, { method: "POST", body })).json();
    const headers = { authorization: `Bearer ${token}` };
    const figures = [];
    for (const [path, words] of Object.entries(pages)) {
      const load = async () =>
        ok((await (await fetch(`${url}api/page${path}`, { headers })).text()).includes(words), path);
      figures.push(await againstNodeStart(stage, path, load));
    }
    return figures;
  } finally {
    admin.kill();
    await ended;
  }
}

export const dashboardRows = [{ name: "dashboard, 10,000 tickets, a million events", figures: timePages }];
