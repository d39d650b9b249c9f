// A delivery in two repositories is struck at one point, and run again. `npm test` takes a seeded sample of the points,
// and `npm run test:crashes` takes them all.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { processesMarked } from "../../src/adapters/process/identity.js";
import { once } from "../../src/core/async.js";
import { writes } from "../merge/stage.js";
import { afterTheGrace, createWorld } from "../support/world.js";

const isFull = process.env.CRASH_SWEEP === "all";

/** It can be asked any number of times, since a strike may cost a run. */
const AGENT = `command:case $T3_PHASE in
  plan) echo '{"plan": "Correct both."}' ;;
  code) for repo in app web; do echo right >$repo/sum.txt; done; echo '{"summary": "Corrected."}' ;;
  review) echo '{"verdict": "approve", "findings": []}' ;;
  retro) echo '{"lessons": []}' ;;
esac >"$T3_RESULT"`;

const DELIVER = "deliver ../ticket.md --json";

async function createTwoRepos() {
  const env = { T3_AGENT: AGENT, T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false" };
  const world = await createWorld({ remote: "github", overlay: false, env });
  const web = await world.addRepo("web");
  await world.useOverlay({ name: "shop", repos: [world.repo.config, { ...web.config, after: ["app"] }] });
  const POINTS = join(world.dir, "points");
  const NODE_OPTIONS = `--require "${join(import.meta.dirname, "saboteur.cjs")}"`;
  return {
    ...world,
    repos: [world.repo, web],
    sabotage: (more) => world.spawn(DELIVER, { env: { NODE_OPTIONS, POINTS, ...more } }),
    points: () => readFileSync(POINTS, "utf8").trimEnd().split("\n"),
  };
}

/** Nothing is left running, and one more run finishes the work with nothing done twice. */
async function expectToRecover(world) {
  await expect.poll(() => processesMarked(`HOME=${world.home}`), { timeout: 20_000 }).toEqual([]);
  const { code, screen, json } = await world.run(DELIVER, afterTheGrace);
  expect([code, json.ticket, json.state], screen).toEqual([0, "T1", "delivered"]);

  const merges = world.server.requests.filter(({ method }) => method === "PUT");
  expect(merges.map(({ path }) => /app|web/.exec(path)[0]).join(" ")).toMatch(/^(app )+web( web)*$/);
  for (const { hosted, onBase, path } of world.repos) {
    await world.gitAsync(path, "fetch", "--quiet", hosted.pushUrl, "main");
    expect({
      pulls: (await hosted.pulls()).map(({ state }) => state),
      commits: world.git(path, "rev-list", "--count", "FETCH_HEAD"),
      branches: await hosted.branches(),
      text: await onBase("sum.txt"),
    }).toEqual({ pulls: ["merged"], commits: "2", branches: ["main"], text: "right\n" });
  }
  expect(readdirSync(join(world.home, "workspace/shop"))).toEqual([]);
}

function expectHonestEnd({ code, stdout }) {
  const { state, problems } = JSON.parse(stdout);
  if (code === 0) expect(state).toBe("delivered");
  else expect(problems?.map((problem) => problem.code)).not.toContain("unexpected");
}

/** Spoils the write with this number and, in an outage, every request after it too. */
const forgeFault = (fault) => ({
  placesIn: (world) => writes(world).flatMap((_, index) => [`write ${index + 1}`, `write ${index + 1} and an outage`]),
  async strike(world, place) {
    const struck = () => writes(world)[Number(/\d+/.exec(place)[0]) - 1];
    let isOutage = place.endsWith("outage");
    world.server.fail((request) => request === struck(), fault);
    world.server.fail(() => isOutage && struck(), { status: 503, times: Infinity });
    const result = await world.spawn(`${DELIVER} --wait 0`).done;
    isOutage = false;
    expect(struck()).toBeDefined();
    expectHonestEnd(result);
  },
});

const apiWrites = (world) => writes(world).filter(({ path }) => path.includes("/api/"));

/** t3 gives up on a request, and the forge carries it out a second later all the same. */
const lateForge = {
  placesIn: (world) => apiWrites(world).map((_, index) => `write ${index + 1}`),
  async strike(world, place) {
    const struck = () => apiWrites(world)[Number(/\d+/.exec(place)[0]) - 1];
    const running = world.sabotage({});
    world.server.before(
      (request) => request === struck(),
      () => sleep(1000, running.kill("SIGUSR2")),
    );
    const { code, stdout } = await running.done;
    expect([code, stdout]).toEqual([1, expect.stringContaining("no answer in")]);
    await expect.poll(() => struck().status).toBeLessThan(300);
  },
};

const kill = (side) => ({
  placesIn: (world) => world.points().filter((point) => point.startsWith(side)),
  strike: async (world, STRIKE_AT) => expect((await world.sabotage({ STRIKE_AT }).done).code).toBe("SIGKILL"),
});

const faults = {
  "SIGKILL before a step": kill("before"),
  "SIGKILL after a step": kill("after"),
  "a full disk": {
    placesIn: (world) => world.points().filter((point) => point.startsWith("before commit")),
    async strike(world, STRIKE_AT) {
      const result = await world.sabotage({ STRIKE_AT, STRIKE: "disk" }).done;
      expect([result.code, result.stdout]).toEqual([1, expect.stringContaining('"disk_full"')]);
    },
  },
  "a lost reply": forgeFault({ drop: "after" }),
  "a 500": forgeFault({ status: 500 }),
  "a gateway's timeout": forgeFault({ status: 504 }),
  "a request that times out and lands late": lateForge,
};

/** One undisturbed delivery shows where each fault can strike. */
async function findPlaces() {
  const world = await createTwoRepos();
  expect((await world.sabotage({}).done).code).toBe(0);
  return Object.fromEntries(Object.entries(faults).map(([name, { placesIn }]) => [name, placesIn(world)]));
}

const placesByFault = once(findPlaces);

test.for(Object.keys(faults))("a delivery survives %s", { timeout: isFull ? 0 : 120_000 }, async (name) => {
  const { strike } = faults[name];
  const all = (await placesByFault())[name];
  expect(all.length).toBeGreaterThan(5);
  const places = isFull ? all : fc.sample(fc.constantFrom(...all), { seed: name.length, numRuns: 1 });

  const failures = [];
  for (const place of places) {
    const world = await createTwoRepos();
    await strike(world, place)
      .then(() => expectToRecover(world))
      .catch((error) => failures.push({ place, error: error.message, got: error.actual }));
  }
  if (isFull) console.log(`${name}: ${places.length - failures.length} of ${places.length} places recovered`);
  expect(failures).toEqual([]);
});
