// Each action leaves a text that exists nowhere else. Whatever cleanup then does, that text must still be somewhere.
import { spawnSync } from "node:child_process";
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { aMomentLater, createStackWorld, serverProject } from "./stack.js";

/** Each gets `{ git, write, commit, path }`, where `write` puts the action's own text in a file. */
const actions = {
  edit: ({ write }) => write("sum.txt"),
  untracked: ({ write }) => write("new folder/été.md"),
  ignored: ({ write }) => write("keys.local"),
  log: ({ write }) => write("notes.log"),
  copiedFile: ({ write }) => write(".env"),
  madeBySetup: ({ write }) => write("made.txt"),
  dependency: ({ write }) => write("node_modules/dep.js"),
  amongBuilds: ({ write }) => write("build/notes.md"),
  commit: ({ commit }) => commit("."),
  stagedOnly({ git, write, path, name }) {
    write(name);
    git("add", name);
    writeFiles(path, { [name]: "changed since\n" });
  },
  skipWorktree({ git, write }) {
    git("update-index", "--skip-worktree", "check.sh");
    write("check.sh");
  },
  assumeUnchanged({ git, write }) {
    git("update-index", "--assume-unchanged", "server.cjs");
    write("server.cjs");
  },
  stash({ git, write, name }) {
    write(name);
    git("stash", "--include-untracked", "--", name);
  },
  detachedCommit({ git, commit }) {
    git("switch", "--detach");
    commit(".");
  },
  abandonedCommit({ git, commit }) {
    git("switch", "--detach");
    commit(".");
    git("switch", "--detach", "HEAD~");
  },
  otherBranch({ git, commit, name }) {
    git("switch", "--create", name);
    commit(".");
  },
  nestedRepository({ git, commit, name }) {
    git("init", `${name}.local`);
    commit(`${name}.local`);
  },
  submoduleFile: ({ write }) => write("lib/notes.md"),
  submoduleStash({ git, write, name }) {
    write(`lib/${name}`);
    git("-C", "lib", "stash", "--include-untracked");
  },
  taggedSubmoduleCommit({ git, commit, name }) {
    commit("lib");
    git("-C", "lib", "tag", name);
    git("-C", "lib", "switch", "--detach", "HEAD~");
  },
};

const names = Object.keys(actions);

const scenario = fc.record({
  steps: fc.array(fc.constantFrom(...names), { minLength: 2, maxLength: 5 }),
  running: fc.boolean(),
  command: fc.constantFrom("clean", "salvage"),
});

async function createProject() {
  const service = { run: "mkdir -p build; echo built >build/out; touch up.log; exec sleep 600", port: false };
  const world = await createStackWorld({
    files: serverProject,
    env: { T3_IDLE_STOP_MINUTES: "0" },
    overlay: {
      copy: [".env"],
      env: { TICKET: "${ticket.name}" },
      setup: ["mkdir node_modules; echo dep >node_modules/dep.js; echo made >made.txt"],
      services: { watcher: { ...service, ready: { command: "test -e up.log" } } },
    },
  });
  const add = ["submodule", "add", world.createRepo("library"), "lib"];
  world.git(world.repo.path, "-c", "protocol.file.allow=always", ...add);
  world.commit(world.repo.path, {});
  writeFiles(world.repo.path, { ".env": "SHARED=1\n" });
  return world;
}

/** All that a person could get back: the worktree if it stayed, t3's shelf, and what the repository's refs reach. */
function survivors(world, path) {
  const history = (cwd) => world.git(cwd, "log", "--all", "--reflog", "--patch", "--diff-merges=first-parent");
  const folders = [path, join(world.t3Home, "salvage")].filter(existsSync);
  const files = folders.length > 0 ? spawnSync("grep", ["-rh", "unique", ...folders], { encoding: "utf8" }).stdout : "";
  const stayed = existsSync(path) ? [history(join(path, "lib")), world.git(path, "diff", "--cached")] : [];
  return [files, history(world.repo.path), ...stayed].join("\n");
}

let made = 0;

/** Gives whether the worktree was removed. */
async function expectNothingLost(world, { steps, running, command }) {
  const { ticket, path } = await world.open(`Case ${++made}`, ...(running ? [] : ["--no-start"]));
  const git = (...args) => world.git(path, ...args);
  const texts = steps.map((step, index) => {
    const name = `${step}-${made}-${index}`;
    const text = `unique ${name};`;
    function write(file) {
      if (!existsSync(join(path, file))) writeFiles(path, { [file]: "" });
      appendFileSync(join(path, file), `${text}\n`);
    }
    function commit(folder) {
      write(join(folder, name));
      git("-C", folder, "add", name);
      git("-C", folder, "commit", "--message", "Add a file", "--", name);
    }
    actions[step]({ git, write, commit, path, name });
    return text;
  });
  await aMomentLater();

  const { json } = await world.run(`workspace ${command} ${ticket} --json`);
  const [{ kept }] = json.worktrees;
  expect(existsSync(path), `kept: ${kept}`).toBe(kept !== null);
  const left = survivors(world, path);
  expect(texts.filter((text) => !left.includes(text))).toEqual([]);
  return kept === null;
}

test("each kind of work survives on its own, with nothing else to hold the worktree", async () => {
  const world = await createProject();
  expect(await expectNothingLost(world, { steps: [], running: true, command: "clean" })).toBe(true);
  for (const step of names) await expectNothingLost(world, { steps: [step], running: true, command: "clean" });
}, 120_000);

test("clean and salvage never remove content that exists nowhere else", async () => {
  const world = await createProject();
  const removed = [];
  const property = fc.asyncProperty(
    scenario,
    async (given) => void removed.push(await expectNothingLost(world, given)),
  );
  const everything = names.filter((name) => !/submodule/i.test(name));
  const examples = [[{ steps: everything, running: true, command: "salvage" }]];
  await fc.assert(property, { seed: 3, numRuns: 14, examples, endOnFailure: true });
  expect(removed[0]).toBe(true);
  expect(removed).toContain(false);
}, 120_000);
