import { execFileSync } from "node:child_process";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { processes } from "../../src/adapters/process/processes.js";

export const projectRoot = fileURLToPath(new URL("../..", import.meta.url)).replace(/\/$/, "");

/** Writes `{ "relative/path": "content" }` under a directory. Content that starts with `#!` is made executable. */
export function writeFiles(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(directory, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
  }
}

const readFiles = (directory, folder) =>
  Object.fromEntries(
    readdirSync(join(directory, folder), { recursive: true })
      .map((name) => join(folder, name))
      .filter((name) => statSync(join(directory, name)).isFile())
      .map((name) => [name, readFileSync(join(directory, name))]),
  );

/** Most tests start from the same repository, and writing its files again is much quicker than running git. */
const madeBefore = new Map();

/**
 * A temporary folder with a home of its own and an environment built from nothing, removed when the test ends.
 * Its PATH holds Node, npm, git and the system's basic tools, and whatever a test puts in `bin`.
 */
export function createScratch({ cleanUp = onTestFinished } = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "t3-test-")));
  cleanUp(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  const [home, bin, tmp] = ["home", "bin", "tmp"].map((name) => join(dir, name));
  for (const path of [home, bin, tmp]) mkdirSync(path);
  symlinkSync(process.execPath, join(bin, "node"));
  for (const program of ["git", "npm"]) symlinkSync(processes.find(program, process.env), join(bin, program));
  writeFiles(home, {
    ".gitconfig": "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
    ".npmrc": "update-notifier=false\n",
  });
  const env = { PATH: `${bin}:/usr/bin:/bin`, HOME: home, TMPDIR: tmp, GIT_CONFIG_NOSYSTEM: "1" };

  const git = (cwd, ...args) => execFileSync("git", args, { cwd, env, encoding: "utf8", stdio: "pipe" }).trim();

  /** Commits the files and returns the new SHA. */
  function commit(cwd, files, message = "Change files") {
    writeFiles(cwd, files);
    git(cwd, "add", "--all");
    git(cwd, "commit", "--quiet", "--message", message);
    return git(cwd, "rev-parse", "HEAD");
  }

  /** A new repository with one commit on main. */
  function createRepo(name, files = { "README.md": "# Project\n" }) {
    const path = join(dir, name);
    const recipe = JSON.stringify([files, readFileSync(join(home, ".gitconfig"), "utf8")]);
    if (madeBefore.has(recipe)) writeFiles(path, madeBefore.get(recipe));
    else {
      git(dir, "init", "--quiet", "--template=", path);
      commit(path, files, "Start the project");
      madeBefore.set(recipe, { ...files, ...readFiles(path, ".git") });
    }
    for (const folder of ["hooks", "info"]) mkdirSync(join(path, ".git", folder), { recursive: true });
    return path;
  }

  return { dir, home, bin, env, git, commit, createRepo };
}
