// The scheduler on Postgres, with tasks that only wait. machine-rows.js bundles this, since it imports the source.
import { ok } from "node:assert";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { createContext } from "../src/compose.js";
import { workerSource } from "../src/runtime/scheduler.js";
import { serve } from "../src/runtime/serve.js";
import { allowTime } from "../src/store/copy.js";
import { rebuildQueue } from "../src/store/integrity.js";

function openMachine(name) {
  const env = { ...process.env, T3_HOME: join(process.env.HOME, name) };
  const audience = { event() {}, note: console.error };
  const { signal } = new AbortController();
  return createContext({ actor: "worker", cwd: env.HOME, env, signal, audience, now: Date.now });
}

async function fill({ store }, total) {
  await store.write(async (tx) => {
    await allowTime(tx.db);
    await sql`insert into tasks (id, kind, key, machine, state, created_at)
      select n, 'answer', n, '', 'pending', 0 from generate_series(1, ${total}::int) as n`.execute(tx.db);
    await rebuildQueue(tx);
  });
  // Autovacuum would, within a minute.
  await sql`analyze`.execute(store.db);
}

const jobs = {
  async fill({ total }) {
    const context = openMachine("filler");
    await fill(context, total).finally(() => context.store.close());
  },

  /** Gives the time that each of a number of claims took. */
  async claim({ claims }) {
    const context = openMachine("claimant");
    const busy = { tasks: [], tickets: [] };
    const source = workerSource(context, () => ({ machine: context.machine, pool: "writing", busy }));
    const times = [];
    while (times.length < claims) {
      const start = performance.now();
      const task = await source.claim();
      times.push(performance.now() - start);
      ok(task);
      await context.store.write(({ db }) => db.deleteFrom("tasks").where("id", "=", task.id).execute());
    }
    await context.store.close();
    return times;
  },

  /** Runs workers, each with a connection of its own, until the queue is empty. */
  async work({ machines, slots, waitMs }) {
    const handler = () => sleep(waitMs, { commit: async () => {} });
    const pools = async () => [{ name: "writing", slots }];
    const run = (context) => serve(context, { handler, pools, untilIdle: true }).finally(() => context.store.close());
    await Promise.all(Array.from({ length: machines }, (_, n) => run(openMachine(`${process.pid}-${n}`))));
  },
};

const [job, options] = process.argv.slice(2);
console.log(JSON.stringify((await jobs[job](JSON.parse(options))) ?? null));
