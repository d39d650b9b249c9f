import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { createContext } from "../../src/compose.js";
import { BELL } from "../../src/store/store.js";
import { queueDelivery } from "../../src/workflows/deliver/deliver.js";
import { projectRoot, writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3600_000, 24 * 3600_000];

/** Shorter than an idle worker's nap, so that a test fails if nothing wakes it. */
export const patience = { timeout: 15_000, interval: 20 };

export const unattended = { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false", T3_RETRO: "false" };

/** A reply that takes until the test calls `world.release()`. */
export const held = { shell: 'until [ -e "$HOME/go" ]; do sleep 0.02; done' };

export const planCosting = (cost_usd) => ({ result: { plan: "Correct the sum.", cost_usd } });

/** A world whose commands share a clock that the test can put forward, with its store open to look at. */
export async function createWorkerWorld(options) {
  const world = await createWorld(options);
  let skew = 0;
  const now = () => Date.now() + skew;
  const audience = { event() {}, note() {}, activity() {} };
  const { signal } = new AbortController();
  const caller = { actor: "person", cwd: world.repo.path, env: world.env, packageRoot: projectRoot };
  const context = createContext({ ...caller, signal, audience, now });
  onTestFinished(() => context.store.close());
  const json = (line, code, more) => world.json(line, code, { now, ...more });
  const rows = (table) => context.store.db.selectFrom(table).selectAll().execute();
  const states = async () => (await rows("tickets")).sort((a, b) => a.id - b.id).map(({ state }) => state);
  let tickets = 0;

  return {
    ...world,
    context,
    now,
    json,
    rows,
    states,
    storeFile: (name) => join(context.home, name),
    untilStates: (...wanted) => expect.poll(states, patience).toEqual(wanted),
    untilCalls: (number) => expect.poll(() => world.agent.calls().length, patience).toBe(number),
    release: () => writeFiles(world.home, { go: "" }),
    issueCodes: async () => (await world.run("health --json", { now })).json.issues.map(({ code }) => code),

    /** Moves the clock, and has a running worker look at it. */
    skip(milliseconds) {
      skew += milliseconds;
      if (existsSync(context.home)) writeFileSync(join(context.home, BELL), "");
    },

    /** A new ticket whose first step is due, as when `t3 deliver` was interrupted at once. */
    async queue({ body = "It is wrong.", ...ticketOptions } = {}) {
      writeFiles(world.dir, { [`${++tickets}.md`]: `# Fix sum ${tickets}\n\n${body}\n` });
      const { ticket } = await json(`ticket add ../${tickets}.md`);
      await queueDelivery(context, Number(ticket.slice(1)), ticketOptions);
    },

    /** Does what a newly started worker would, until only waiting is left. */
    work: (code) => json("loop tick --work", code),

    /** A worker in this process, on the world's clock. `kill` stops it in good order. */
    async startWorker() {
      const worker = world.start("worker", { now });
      await vi.waitUntil(() => worker.output.stdout.includes("has started"), patience);
      return worker;
    },

    /** The task of a ticket's current step. */
    taskOf: async (ticket = "T1") => (await json("tasks list")).find((task) => task.ticket === ticket),
    readHome: (name) => readFileSync(join(world.home, name), "utf8"),
  };
}
