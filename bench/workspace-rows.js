import { strictEqual } from "node:assert";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Registers an overlay of new repositories, each with this many files of a kilobyte, a hundred to a folder. */
function addRepos({ env, run, t3 }, names, files) {
  for (const name of names) {
    const repo = join(env.HOME, name);
    for (let file = 0; file < files; file++) {
      const folder = join(repo, `folder-${Math.floor(file / 100)}`);
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, `file-${file}.txt`), `${file}\n`.padEnd(1024, "Some source code.\n"));
    }
    const git = (...args) => run("git", ["-C", repo, "-c", "gc.auto=0", ...args]);
    git("init", "--quiet", "--initial-branch=main");
    git("add", "--all");
    git("commit", "--quiet", "--message", "Start the project");
    git("repack", "--quiet", "-ad");
  }
  const overlay = join(env.HOME, "overlay.jsonc");
  writeFileSync(overlay, JSON.stringify({ name: "bench", repos: names.map((name) => ({ name, path: name })) }));
  t3(["overlay", "add", overlay]);
}

let made = 0;

function makeWorkspace({ env, t3 }, repos) {
  const ticket = join(env.HOME, `task-${++made}.md`);
  writeFileSync(ticket, `# Task ${made}\n\nAny change will do.\n`);
  strictEqual(JSON.parse(t3(["bench", "workspace", "ticket", ticket, "--json"])).worktrees.length, repos);
}

export const workspaceRows = [
  {
    name: "workspace of 3 repositories, 200 files each",
    target: 7,
    pairs: 21,
    prepare: (stage) => addRepos(stage, ["api", "web", "docs"], 200),
    run: (stage) => makeWorkspace(stage, 3),
  },
  {
    name: "workspace of 20,000 files, against git worktree add",
    target: 1.2,
    pairs: 7,
    prepare: (stage) => addRepos(stage, ["large"], 20_000),
    baseline: ({ env, run }) => run("git", ["-C", join(env.HOME, "large"), "worktree", "add", `../plain-${++made}`]),
    run: (stage) => makeWorkspace(stage, 1),
  },
];
