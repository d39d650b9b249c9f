import { createContext } from "../../src/compose.js";
import { createWorld } from "../support/world.js";
import { onTestFinished } from "vitest";

const MINUTE = 60_000;

/** A world with a clock to move, whose ledger can be given tickets without the time that delivering them takes. */
export async function createLab(settings = {}, options = {}) {
  const world = await createWorld(options);
  const clock = { now: Date.now() };
  const now = () => clock.now;
  const { signal } = new AbortController();
  const { store } = createContext({
    actor: "worker",
    cwd: world.dir,
    env: world.env,
    signal,
    audience: { event() {} },
    now,
  });
  onTestFinished(() => store.close());
  const json = (line, code = 0, more = {}) => world.json(line, code, { now, ...more });
  for (const [key, value] of Object.entries({ proposal_samples: 5, ...settings }))
    await json(["config", "set", key, JSON.stringify(value)]);

  /** Each is `{ rounds?, cost?, state?, overlay? }`, and takes a minute. */
  async function seed(tickets) {
    const insert = (table, row) => store.db.insertInto(table).values(row).returning("id").executeTakeFirst();
    for (const { rounds = 1, cost = 1, state = "delivered", overlay = "shop" } of tickets) {
      const [start, end] = [(clock.now += MINUTE), (clock.now += MINUTE)];
      const empty = { options: "{}", guidance: "[]", words: "{}", heard: "[]", text: "{}" };
      const named = { key: `seed ${start}`, source: "seed", title: "Seeded", overlay, repo: "app" };
      const { id } = await insert("tickets", { ...empty, ...named, state, created_at: start, moved_at: end });
      const run = { ticket_id: id, overlay, repo: "", phase: "code", runner: "claude", outcome: "finished" };
      const paid = { account: "plan", lane: "subscription", budget_usd: 10, cost_usd: cost / rounds };
      for (let round = 0; round < rounds; round++) await insert("runs", { ...run, ...paid, started_at: start });
      const merge = { ticket_id: id, repo: "app", kind: "merge", sha: "", origin: "", detail: "", actor: "worker" };
      if (state === "delivered") await insert("evidence", { ...merge, passed: 1, at: end });
    }
    clock.now += MINUTE;
  }

  return {
    ...world,
    store,
    json,
    seed,
    passDays: (days) => (clock.now += days * 24 * 60 * MINUTE),
    // On Postgres the first worker sets the time zone.
    settingRows: () =>
      store.db
        .selectFrom("settings")
        .selectAll()
        .where("key", "!=", "time_zone")
        .orderBy("scope")
        .orderBy("key")
        .execute(),
    directive: async (code) => (await json("directive tick", code)).directives.at(-1),
    experiment: async (code) => (await json("outer tick", code)).experiments.at(-1),
    approve: ({ approval }) => json(`approvals approve ${approval}`),
  };
}

export const times = (count, ticket = {}) => Array.from({ length: count }, () => ticket);

/** An agent's interpretation. */
export const setting = (key, value, measure) => ({
  result: { kind: "setting", setting: key, value: JSON.stringify(value), measure, rationale: "It does that." },
});
