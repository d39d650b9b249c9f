import { expect } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { createWorkerWorld } from "../worker/setup.js";

const finding = (message) => ({
  result: { verdict: "changes", findings: [{ path: "sum.txt", line: 1, message }] },
});

/** A world that merges unasked, with shorthands for whole deliveries and for what they leave behind. */
export async function createLearner({ env, ...options } = {}) {
  const world = await createWorkerWorld({ env: { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false", ...env }, ...options });
  let edits = 0;
  const edit = () => ({ files: { "sum.txt": `right ${++edits}\n` } });

  function write(text) {
    const name = `ticket-${++edits}.md`;
    writeFiles(world.dir, { [name]: `# ${text}\n` });
    return `../${name}`;
  }

  return {
    ...world,

    /** Delivers a ticket that each of `findings` sends back once, and whose retro gives `retro`. */
    async deliver(text, { findings = [], retro = { lessons: [] } } = {}) {
      const review = [...findings.map(finding), {}];
      world.agent.reply({ plan: {}, code: review.map(edit), review, retro: { result: retro } });
      expect(await world.json(["deliver", write(text)])).toMatchObject({ state: "delivered" });
    },

    /** What the planner of a new ticket is told. */
    async promptFor(text, options) {
      world.agent.reply({ plan: {} });
      await world.json(["deliver", write(text), "--until", "plan"], 0, options);
      return world.agent.calls("plan").at(-1).prompt;
    },

    memories: (options) => world.json("memory export", 0, options),
    approvals: () => world.json("approvals list"),
  };
}
