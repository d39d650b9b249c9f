// The scheduler on Postgres, with tasks that only wait. machine-rows.js bundles this, since it imports the source.
import { ok } from "node:assert";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { createContext } from "../src/compose.js";
import { workerSource } from "../src/runtime/scheduler.js";
import { serve } from "../src/runtime/serve.js";
import { allowTime } from "../src/store/copy.js";
import { requireIntact } from "../src/store/integrity.js";
import { enqueueTask } from "../src/store/tasks.js";

function openMachine(name) {
  const env = { ...process.env, T3_HOME: join(process.env.HOME, name) };
  const audience = { event() {}, note: console.error };
  const { signal } = new AbortController();
  return createContext({ actor: "worker", cwd: env.HOME, env, signal, audience, now: Date.now });
}

/** One task is queued as any is, and the rest are copies of its row and its job. */
async function fill({ store }, total) {
  const others = sql`generate_series(2, ${total}::int) as n`;
  await store.write(async (tx) => {
    await allowTime(tx.db);
    await enqueueTask(tx, { kind: "answer", key: "1", machine: "", ticket_id: null });
    await sql`insert into tasks (id, kind, key, machine, state, created_at)
      select n, kind, n, machine, state, created_at from tasks, ${others}`.execute(tx.db);
    await sql`insert into teatree_queue.job (id, name, data, start_after)
      select lpad(to_hex(n), 32, '0')::uuid, name, jsonb_build_object('task', n), start_after
      from teatree_queue.job, ${others}`.execute(tx.db);
    await requireIntact(tx.db, "The store", "Fill it as t3 does.");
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
