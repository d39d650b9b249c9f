import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startGitea } from "../support/gitea.js";
import { addMachine } from "../support/machines.js";
import { startPostgres } from "../support/postgres.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

/** `FLEET_TICKETS=12` is the smallest run in which everything still happens. */
const TICKETS = Number(process.env.FLEET_TICKETS ?? 100);
/** Tickets on one base merge one at a time, each after catching up with the last. */
const REPOS = Math.ceil(TICKETS / 10);
const patience = { timeout: 2_700_000, interval: 250 };

/** Where a file says so, one review waits, so that its machine is struck while it has a commit that is nowhere else. */
const AGENT = `#!/bin/sh
name=\${PWD%/*}; name=\${name##*/}
case $T3_PHASE in
  plan) echo '{"plan": "Add a file."}' ;;
  code) echo "$HOME" >"\${name%%-*}.txt"; echo '{"summary": "Added a file."}' ;;
  review)
    if [ -e "$HOME/wait" ] && mv "$HOME/wait" "$HOME/claimed" 2>/dev/null; then
      echo "$PWD" >"$HOME/claimed" && mv "$HOME/claimed" "$HOME/waiting"
      until [ -e "$HOME/go" ]; do sleep 0.2; done
    fi
    echo '{"verdict": "approve", "findings": []}' ;;
esac >"$T3_RESULT"
`;

let gitea, postgres;
beforeAll(async () => void ([gitea, postgres] = await Promise.all([startGitea(), startPostgres()])));
afterAll(() => Promise.all([gitea?.stop(), postgres?.stop()]));

async function setUp() {
  const T3_DATABASE_URL = await postgres.createDatabase();
  const files = { "README.md": "# Project\n" };
  const world = await createWorld({ remote: gitea, overlay: false, files, env: { T3_DATABASE_URL } });
  const repos = [world.repo];
  while (repos.length < REPOS) repos.push(await world.addRepo(`app${repos.length}`, files));
  const machines = [];
  for (const name of ["killed", "frozen", "steady"])
    machines.push(await addMachine(world, name, repos, { checks: ["true"], ci: false }));
  writeFiles(world.dir, { "agent.sh": AGENT });
  world.env.T3_AGENT = `command:${join(world.dir, "agent.sh")}`;

  await machines[0].register();
  const settings = { require_human_approval_to_merge: false, retro: false, machine_lost_seconds: 65 };
  for (const [key, value] of Object.entries(settings)) await machines[0].json(`config set ${key} ${value}`);
  for (let n = 0; n < TICKETS; n++)
    await repos[n % REPOS].hosted.createIssue({ title: `Add file ${n}`, body: "Any will do.", assignees: ["owner"] });
  const query = (sql) => postgres.query(new URL(T3_DATABASE_URL).pathname.slice(1), sql);
  return { world, repos, machines, query };
}

/** Waits until a review is waiting on the machine, and gives its ticket and its worktree. */
async function catchReview({ home }) {
  await expect.poll(() => existsSync(join(home, "waiting")), patience).toBe(true);
  const path = readFileSync(join(home, "waiting"), "utf8").trim();
  return { path, id: Number(/\/T(\d+)-[^/]*\/[^/]*$/.exec(path)[1]) };
}

test(`three machines merge ${TICKETS} tickets once each, though one is killed, one is frozen and Postgres crashes`, async () => {
  const { world, repos, machines, query } = await setUp();
  const [killed, frozen, steady] = machines;
  const workers = await Promise.all(machines.map((machine) => machine.startWorker()));
  const log = () => workers.map(({ output }, index) => `${machines[index].name}:\n${output.screen}`).join("\n");

  async function untilRows(sql, wanted) {
    async function look() {
      const failed = await query("select key, error from teatree.tasks where state = 'failed'");
      return failed.length > 0 ? { failed } : (await query(sql)).length >= wanted && { failed };
    }
    const found = await vi.waitUntil(look, { ...patience, interval: 1000 });
    expect(found.failed, log()).toEqual([]);
  }
  const untilDelivered = (total) => untilRows("select 1 from teatree.tickets where state = 'delivered'", total);
  const untilMoved = ({ id }) =>
    untilRows(`select 1 from teatree.worktrees where ticket_id = ${id} and machine = 'steady'`, 1);

  await steady.json("config set pick_up_assigned true");
  await steady.json("loop tick --loop assigned_issues");
  await untilDelivered(Math.floor(TICKETS / 20));
  for (const { home } of [killed, frozen]) writeFiles(home, { wait: "" });
  const [lost, stale] = await Promise.all([catchReview(killed), catchReview(frozen)]);
  workers[0].kill("SIGKILL");
  workers[1].kill("SIGSTOP");
  // The frozen machine's agent finishes, so its worker wakes up to a verdict that it is about to record.
  writeFiles(frozen.home, { go: "" });
  const [{ run }] = await query(`select max(id) as run from teatree.runs where ticket_id = ${stale.id}`);

  await postgres.crash();
  await postgres.start();
  await untilMoved(stale);
  await untilMoved(lost);
  const recordOfRun = () =>
    query(`select outcome, ended_at, (select count(*) from teatree.evidence where run_id = ${run}) as verdicts
      from teatree.runs where id = ${run}`);
  const beforeThaw = await recordOfRun();
  workers[1].kill("SIGCONT");
  await expect
    .poll(() => workers[1].output.screen, patience)
    .toMatch(new RegExp(`T${stale.id}'s review step was taken`));
  await untilDelivered(TICKETS);

  expect(beforeThaw).toMatchObject([{ outcome: "interrupted", verdicts: "0" }]);
  expect(await recordOfRun()).toEqual(beforeThaw);
  for (const [index, { hosted, path }] of repos.entries()) {
    const share = Math.ceil((TICKETS - index) / REPOS);
    const pulls = await hosted.pulls();
    // A kill can cut Gitea off after it has moved the base. That pull request closes with its branch, and the commits count.
    expect(pulls.map(({ state }) => state)).toEqual(Array(share).fill(expect.stringMatching(/^(merged|closed)$/)));
    expect(new Set(pulls.map(({ title }) => title)).size).toBe(share);
    await world.gitAsync(path, "fetch", hosted.pushUrl, "main:refs/remotes/origin/main");
    expect(world.git(path, "rev-list", "--count", "--first-parent", "main..origin/main")).toBe(String(share));
    expect(world.git(path, "diff", "--name-only", "main", "origin/main").split("\n")).toHaveLength(share);
  }

  const status = await steady.json("worker status");
  expect(status.machines.map(({ name, state }) => `${name} ${state}`)).toEqual([
    "steady running",
    "frozen running",
    "killed lost",
  ]);
  for (const [{ id, path }, { name, home }] of [
    [lost, killed],
    [stale, frozen],
  ]) {
    expect(world.git(path, "show", `HEAD:T${id}.txt`)).toBe(home);
    const { left_behind } = status.machines.find((machine) => machine.name === name);
    expect(left_behind.find(({ ticket }) => ticket === `T${id}`).holds).toContain("unpushed commit");
    expect(
      await query(`select 1 from teatree.runs where ticket_id = ${id} and phase = 'plan' and outcome = 'finished'`),
    ).toHaveLength(1);
  }
  await steady.json("store check");
  expect(log()).not.toContain("dummy");
}, 3_300_000);
