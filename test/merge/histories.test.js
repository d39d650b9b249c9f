// Random histories of one ticket, through the product's own steps and store. Git, the forge, the checks and the agents
// are simulated, and what really happened there is the judge: nothing here trusts the product's records.
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { overlaySchema } from "../../src/core/overlay.js";
import { Failure } from "../../src/core/problems.js";
import { readSettings } from "../../src/runtime/settings.js";
import { decideApproval, listApprovals } from "../../src/store/approvals.js";
import { openSqlite } from "../../src/store/sqlite.js";
import { storeFile } from "../../src/store/store.js";
import { moveTicket, readTicket, updateTicket } from "../../src/store/tickets.js";
import { addWorktree, moveWorktree, updateWorktree } from "../../src/store/worktrees.js";
import { commitAdvance, nextStep, steps } from "../../src/workflows/deliver/steps.js";
import { openProject } from "../../src/workflows/projects/project.js";
import { createScratch, writeFiles } from "../support/scratch.js";
import { openTestStore } from "../support/store.js";
import { createSimulation } from "./simulation.js";

const HISTORIES = 2000;
const LONGEST_BEGINNING = 14;
const BRANCH = "t3/fix";
const hosted = { kind: "github", url: "https://forge.invalid", repo: "owner/app" };

/** Saves every row of the store and all of the truth, so that many histories can go on from one. */
function createSaver(home, truth) {
  const file = openSqlite(storeFile(home), 0);
  onTestFinished(() => file.close());
  file.exec("pragma synchronous = off; attach ':memory:' as saved");
  const tables = file
    .prepare("select name from pragma_table_list where type = 'table' and name not like 'sqlite%'")
    .all([]);
  const moves = tables.map(({ name }) => {
    const columns = file
      .prepare(`pragma table_info(${name})`)
      .all([])
      .map((column) => `"${column.name}"`);
    file.exec(`create table saved.${name} as select 0 as slot, * from main.${name} where 0`);
    file.exec(`create index saved.${name}_slot on ${name} (slot)`);
    return {
      save: file.prepare(`insert into saved.${name} select ?, * from main.${name}`),
      empty: file.prepare(`delete from main.${name}`),
      fill: file.prepare(`insert into main.${name} select ${columns.join()} from saved.${name} where slot = ?`),
    };
  });
  let slots = 0;
  return function save() {
    const [slot, known] = [++slots, structuredClone(truth)];
    for (const move of moves) move.save.run([slot]);
    return function restore() {
      file.exec("begin; pragma defer_foreign_keys = on");
      for (const { empty, fill } of moves) {
        empty.run([]);
        fill.run([slot]);
      }
      file.exec("commit");
      Object.assign(truth, structuredClone(known));
    };
  };
}

/** A ticket with its first commit, in a project whose every port leads to the simulation. */
async function createStage() {
  const scratch = createScratch();
  const { context: real, store, ticket, clock } = await openTestStore(scratch);
  const { truth, repository, worktree, forge, runCheck, runAgent, ...simulation } = createSimulation(BRANCH);
  const path = join(scratch.dir, "app");
  writeFiles(path, { ".git/HEAD": "" });
  const config = async () => ({ remotes: new Map([["origin", `${hosted.url}/${hosted.repo}`]]), defaultHooks: path });
  const adapters = {
    git: async () => ({ repository: () => ({ ...repository, config }), worktree: () => worktree }),
    hostedForge: async () => forge,
    processes: async () => ({ supervise: runCheck, self: () => "test", isAlive: () => true }),
    secretScanner: async () => async () => [],
    runner: async () => ({ probe: async () => ({ id: "none", lane: "metered", name: "nobody" }), run: runAgent }),
  };
  const context = {
    ...real,
    adapters,
    actor: "worker",
    env: { GH_TOKEN: "dummy-token", T3_AGENT: "command:agent", T3_SANDBOX: "off" },
  };
  const repos = [{ name: "app", path, forge: hosted, checks: ["check"] }];
  const project = await openProject(context, {
    ...overlaySchema.parse({ name: "shop", repos }),
    id: "shop",
    dir: path,
  });
  const usual = await readSettings(context, "shop");
  const { id } = ticket;
  await store.write(async (tx) => {
    await updateTicket(tx, id, { branch: BRANCH, dir: path });
    await addWorktree(tx, { ticket_id: id, repo: "app", machine: "", path, base: "main", base_sha: truth.start });
    await updateWorktree(tx, 1, { git_dir: join(path, ".git"), head: truth.local });
    await moveWorktree(tx, 1, "provision", "");
    await moveTicket(tx, id, "code_direct");
  });

  /** Runs the ticket's next step. False once it waits, is refused or has merged. */
  async function step() {
    clock.now += 1000;
    const settings = { ...usual, require_human_approval_to_merge: truth.needsApproval };
    const job = { context, project, settings, ticket: await readTicket(store, id) };
    try {
      const outcome = await steps[nextStep(job.ticket)](job);
      if ("waiting" in outcome) return false;
      await store.write((tx) => commitAdvance(tx, id, outcome));
      return !truth.merged;
    } catch (error) {
      if (error instanceof Failure && error.status === "refused") return false;
      throw error;
    }
  }

  async function deliver(most) {
    for (let taken = 0; taken < most && (await step()); taken++);
  }

  async function decide(state, among) {
    const [approval] = await listApprovals(store, id, among);
    if (!approval) return;
    await store.write((tx) => decideApproval(tx, approval.id, state));
    truth.decisions.push({ state, sha: approval.commits[0].sha });
  }

  const recheck = () =>
    store.write(async (tx) => (await readTicket(tx, id)).state === "in_review" && moveTicket(tx, id, "recheck"));

  return { ...simulation, truth, deliver, decide, recheck, save: createSaver(real.home, truth) };
}

/** What can happen between two of t3's steps, each with its weight. */
function eventsOn({ truth, commits, moveBranch, decide, recheck }) {
  const moveBase = (file) => (truth.tips.main = commits.edit(truth.tips.main, file));
  const setCi = (state) => truth.ci.set(truth.tips[BRANCH], state);
  const toggle = (key, one, other) => (truth.pull[key] = truth.pull[key] === one ? other : one);
  function putRight() {
    setCi("passed");
    truth.changesRequested = false;
    Object.assign(truth.pull, { state: "open", draft: false, base: "main" });
  }
  return {
    "the user has it checked again": [3, recheck],
    "the user approves": [14, () => decide("approved", ["pending"])],
    "the user denies": [4, () => decide("denied", ["pending", "approved"])],
    "the user turns approvals off": [4, () => (truth.needsApproval = false)],
    "the user commits in the worktree": [1, () => truth.merging || (truth.local = commits.edit(truth.local, "mine"))],
    "somebody pushes": [2, () => moveBranch(commits.edit(truth.tips[BRANCH], "theirs"))],
    "somebody rewrites the branch": [1, () => moveBranch(commits.edit(truth.start, "theirs"))],
    "somebody will push as t3 asks to merge": [1, () => (truth.next.race = true)],
    "the base moves": [4, () => moveBase("other")],
    "the base moves into a conflict": [1, () => moveBase("mine")],
    "the base moves, and merging it in will not be exact": [1, () => (truth.next.driver = moveBase("other"))],
    "the base is rewound": [1, () => (truth.tips.main = commits.get(truth.tips.main).parents[0] ?? truth.tips.main)],
    "CI passes": [1, () => setCi("passed")],
    "CI fails": [1, () => setCi("failed")],
    "CI runs again": [1, () => setCi("pending")],
    "CI loses its result": [1, () => setCi("none")],
    "CI will fail on the next push": [1, () => (truth.next.ci = "failed")],
    "the next review will reject": [1, () => (truth.next.rejection = true)],
    "a reviewer requests changes, or relents": [1, () => (truth.changesRequested = !truth.changesRequested)],
    "it becomes a draft, or stops being one": [1, () => toggle("draft", true, false)],
    "it is closed, or reopened": [1, () => toggle("state", "closed", "open")],
    "all is put right on the forge": [8, putRight],
    "it is pointed at another base, or back": [1, () => toggle("base", "release", "main")],
  };
}

/** Everything that was wrong with a merge at the moment that it happened. */
function faultsOf({ commits, truth: { merged, tested, reviewed, decisions, needsApproval } }) {
  /** A commit, and those that it came from by nothing but git's own merges of the base. */
  const lineage = (sha) => [sha, ...(commits.get(sha).isCatchUp ? lineage(commits.get(sha).parents[0]) : [])];
  const { head, baseTip } = merged;
  const lastWord = decisions.findLast(({ sha }) => lineage(sha).at(-1) === lineage(head).at(-1))?.state;
  const faults = {
    unreviewed: !lineage(head).some((sha) => reviewed.has(sha) && commits.contains(baseTip, reviewed.get(sha))),
    "untested on its base": !tested.has(head) || !commits.contains(head, baseTip),
    "not green": merged.ci !== "passed",
    unapproved: needsApproval && lastWord !== "approved",
    denied: lastWord === "denied",
    "not open, ready and aimed at main": merged.state !== "open" || merged.draft || merged.base !== "main",
    "changes requested": merged.changesRequested,
  };
  return Object.keys(faults).filter((fault) => faults[fault]);
}

test("nothing unreviewed, red or unapproved ever merges", { timeout: 300_000 }, async () => {
  const stage = await createStage();
  const { truth } = stage;
  const events = eventsOn(stage);
  const event = fc.constantFrom(...Object.entries(events).flatMap(([name, [weight]]) => Array(weight).fill(name)));
  const sequel = fc.record({
    earlier: fc.nat(),
    happenings: fc.array(event, { minLength: 1, maxLength: 3 }),
    most: fc.constantFrom(1, 2, 20),
  });

  await stage.deliver(20);
  expect(truth).toMatchObject({ pull: { state: "open" }, merged: undefined });
  // Each history is an earlier one with a sequel, so that their beginnings need not be played again.
  const unfinished = [{ story: [], restore: stage.save() }];
  const told = new Set();
  const seen = { merged: 0, carriedOver: 0, reviewedAgain: 0 };
  for (const { earlier, happenings, most } of fc.sample(sequel, {
    seed: 1,
    numRuns: HISTORIES * 1.1,
    unbiased: true,
  })) {
    const before = unfinished[earlier % unfinished.length];
    const story = [...before.story, ...happenings, `t3 takes up to ${most} steps`];
    if (told.size === HISTORIES || told.has(story.join())) continue;
    told.add(story.join());
    before.restore();
    for (const name of happenings) await events[name][1]();
    await stage.deliver(most);
    expect(truth.merged ? faultsOf(stage) : [], story.join("\n")).toEqual([]);
    if (truth.merged) {
      seen.merged++;
      if (!truth.reviewed.has(truth.merged.head)) seen.carriedOver++;
      if (truth.reviewed.size > 1) seen.reviewedAgain++;
    } else if (story.length < LONGEST_BEGINNING) unfinished.push({ story, restore: stage.save() });
  }

  // A gate that never opened, or histories that never reached it, would have no faults either.
  expect(told.size).toBe(HISTORIES);
  for (const [kind, times] of Object.entries(seen)) expect(times, kind).toBeGreaterThan(20);
});
