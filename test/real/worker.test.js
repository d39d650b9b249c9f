import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { processesMarked } from "../../src/adapters/process/identity.js";
import { startGitea } from "../support/gitea.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

const [ISSUES, KILLS] = [20, 10];
/** Each ticket makes at least this many moves, and the last kill leaves a few to come. */
const MOVES = ISSUES * 10;
/** `KILL_SEEDS=2,3,4` tries other moments. */
const seeds = (process.env.KILL_SEEDS ?? "1").split(",").map(Number);

/** It leaves a process behind, which shares its lock. So a second agent, or a survivor, in one worktree is noticed. */
const AGENT = `#!/bin/sh
name=\${PWD%/*}; name=\${name##*/}-\${PWD##*/}
exec 9>"$HOME/$name.lock"
flock -n 9 || echo "$name $T3_PHASE" >>"$HOME/doubled"
sleep 999 >/dev/null 2>&1 &
sleep 0.2
case $T3_PHASE in
  plan) echo '{"plan": "Add a file."}' ;;
  code) echo done >"$name.txt"; echo '{"summary": "Added a file."}' ;;
  review) echo '{"verdict": "approve", "findings": []}' ;;
  retro) echo '{"lessons": []}' ;;
esac >"$T3_RESULT"
`;

let server;
beforeAll(async () => void (server = await startGitea()));
afterAll(() => server?.stop());

async function setUp() {
  const world = await createWorld({ remote: server, overlay: false });
  const repos = [world.repo, await world.addRepo("api"), await world.addRepo("web")];
  await world.useOverlay({ name: "shop", repos: repos.map(({ config }) => ({ ...config, when: [config.name] })) });
  writeFiles(world.dir, { "agent.sh": AGENT });
  world.env.T3_AGENT = `command:${join(world.dir, "agent.sh")}`;
  await world.json("config set pick_up_assigned true --overlay shop");
  await world.json("wip full");
  for (let n = 0; n < ISSUES; n++) {
    const { hosted, config } = repos[n % 3];
    await hosted.createIssue({ title: `Add file ${n} to ${config.name}`, body: "Any will do.", assignees: ["owner"] });
  }
  return { world, repos };
}

/** Plays CI and the person who approves, until every ticket is delivered or one has stopped. */
async function oversee(world, repos) {
  const checked = new Set();
  for (; ; await sleep(300)) {
    for (const { hosted } of repos) {
      for (const { head } of (await hosted.pulls()).filter(({ head }) => !checked.has(head))) {
        await hosted.setCheck(head, "ci", "passed");
        checked.add(head);
      }
    }
    for (const { id } of await world.json("approvals list")) await world.run(`approvals approve ${id}`);
    expect(await world.json("tasks list --state failed")).toEqual([]);
    if ((await world.json("status")).counts.delivered === ISSUES) return;
  }
}

test.each(seeds)(
  "twenty issues merge once each, though the worker is killed ten times (seed %i)",
  async (seed) => {
    const { world, repos } = await setUp();
    const workers = [world.spawn("worker")];
    const log = () => workers.map(({ output }) => output.screen).join("");

    const movesIn = (text) => text.match(/Z T\d+ (?!The (process|\w+ step))/g)?.length ?? 0;

    // A moment is a count of moves and a delay after it, so that every kill falls in the midst of the work.
    const moment = fc.noBias(fc.tuple(fc.nat(MOVES), fc.nat(200)));
    const moments = fc.sample(moment, { seed, numRuns: KILLS }).sort(([a], [b]) => a - b);
    async function harass() {
      for (const [moves, delay] of moments) {
        const isDue = () => movesIn(workers.at(-1).output.screen) > 0 && movesIn(log()) > moves;
        await vi.waitUntil(isDue, { timeout: 600_000, interval: 5 });
        await sleep(delay);
        workers.at(-1).kill("SIGKILL");
        expect((await workers.at(-1).done).code).toBe("SIGKILL");
        workers.push(world.spawn("worker"));
      }
    }
    await Promise.all([harass(), oversee(world, repos)]).catch((cause) => {
      throw new Error(`${cause.message}\n${log()}`, { cause });
    });

    for (const [index, { hosted, path }] of repos.entries()) {
      const share = Math.ceil((ISSUES - index) / 3);
      // A kill can cut Gitea off after it has moved the base. That pull request closes with its branch, and the commits count.
      const states = (await hosted.pulls()).map(({ state }) => state);
      expect(states).toEqual(Array(share).fill(expect.stringMatching(/^(merged|closed)$/)));
      expect(await hosted.branches()).toEqual(["main"]);
      await world.gitAsync(path, "fetch", hosted.pushUrl, "main:refs/remotes/origin/main");
      expect(world.git(path, "rev-list", "--count", "--first-parent", "main..origin/main")).toBe(String(share));
      expect(world.git(path, "diff", "--name-only", "main", "origin/main").split("\n")).toHaveLength(share);
      expect(world.git(path, "branch", "--format=%(refname:short)")).toBe("main");
    }
    expect(log()).toContain("died");
    expect(readdirSync(join(world.home, "workspace/shop"))).toEqual([]);
    const doubled = join(world.home, "doubled");
    expect(existsSync(doubled) && readFileSync(doubled, "utf8")).toBe(false);
    const everyProcess = () => processesMarked(`HOME=${world.home}`);
    await expect.poll(everyProcess, { timeout: 30_000 }).toEqual([workers.at(-1).pid]);
    expect(await world.json("health")).toEqual({ health: "green", issues: [] });
  },
  900_000,
);

test("a pull request that awaits my review is pointed out, until I have reviewed it", async () => {
  const world = await createWorld({ remote: server });
  const { hosted, repo } = world;
  await world.gitAsync(repo.path, "push", "--quiet", hosted.pushUrl, "main:refs/heads/theirs");
  await repo.push("theirs", { "new.txt": "new\n" });
  const { number, url } = await vi.waitFor(() => hosted.createPull({ branch: "theirs" }), { timeout: 30_000 });
  const signals = async () => (await world.json("loops tick --loop review_requests")).loops[0].signals;
  expect(await signals()).toBe(0);
  await hosted.requestReview(number, ["owner"]);
  expect(await signals()).toBe(1);
  expect((await world.json("loop status")).statusline).toContain(`Review requested: ${url.slice(0, 30)}`);
  await hosted.review(number, { verdict: "approve", author: "owner" });
  expect(await signals()).toBe(0);
});
