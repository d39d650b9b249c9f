import { writeFiles } from "../support/scratch.js";
import { fix } from "../support/world.js";
import { createWorkerWorld } from "../worker/setup.js";

const verdict = (name, more) => ({ result: { verdict: name, rationale: `It is ${name}.`, ...more } });

/** Replies for the triage. */
export const easy = verdict("easy", { plan: "Write right." });
export const complex = verdict("complex", { plan: "Redesign the sum.", missing: ["The version"] });
export const declined = verdict("declined", { reply: "That is how it is meant to work." });

/** The agent's replies for an easy issue. */
export const checkedBranch = { triage: easy, code: fix, review: {} };

export const costing = (cost_usd, reply) => ({ ...reply, result: { ...reply.result, cost_usd } });

export const configure = ({ path }, config) =>
  writeFiles(path, { ".t3x/maintainer.json": typeof config === "string" ? config : JSON.stringify(config) });

/** Requests that change something on a fake forge, git's pushes among them. */
export const writesTo = ({ requests }) =>
  requests
    .filter(({ method, path }) => method !== "GET" && !path.endsWith("git-upload-pack"))
    .map(({ method, path }) => `${method} ${path}`);

/** A repository whose maintainer is on. Unless `start` is false it has had its first poll, so every issue is new. */
export async function createMaintained({ config = {}, start = true, remote = "github", env, ...options } = {}) {
  const world = await createWorkerWorld({
    remote,
    env: { T3X_MAINTAINER_ENABLED: "1", T3_RETRO: "false", ...env },
    ...options,
  });
  configure(world.repo, config);
  if (start) await world.json("maintainer tick");
  const tick = (flags = "", code = 0) => world.json(`maintainer tick ${flags}`, code);

  return {
    ...world,
    tick,
    configure: (changed) => configure(world.repo, changed),
    file: (title = "The sum is wrong", more) => world.hosted.createIssue({ title, body: "Please look.", ...more }),

    /** What a tick made of each issue that had no ticket, by number. */
    decisions: async (flags) => Object.fromEntries((await tick(flags)).seen.map((row) => [row.issue, row.decision])),

    messages: async (kind) =>
      (await world.rows("events")).filter((event) => event.kind === kind).map(({ message }) => message),
  };
}
