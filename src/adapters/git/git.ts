import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { Git } from "../../core/ports/git.js";
import type { Environment, Processes } from "../../core/ports/processes.js";
import { createCaller } from "./exec.js";
import { openRepository } from "./repository.js";
import { openWorktree } from "./worktree.js";

export function createGit(processes: Processes, env: Environment, signal: AbortSignal): Git {
  const at = (cwd: string, prefix?: string[]) => createCaller(processes, env, signal, cwd, prefix);
  return {
    version: async () => /[\d.]+\d/.exec(await at("/").must(["version"]))?.[0] ?? "",

    async findRoot(directory) {
      if (!existsSync(directory)) return undefined;
      const found = await at(directory).ask([
        "rev-parse",
        "--path-format=absolute",
        "--git-common-dir",
        "--show-toplevel",
      ]);
      const [common, top] = found?.split("\n") ?? [];
      return common && basename(common) === ".git" ? dirname(common) : top;
    },

    async create(directory, author) {
      const git = at(directory);
      await git.must(["init", "--quiet", "--initial-branch=main", "--template="]);
      const config = author ? { "user.name": author.name, "user.email": author.email, "commit.gpgSign": "false" } : {};
      for (const entry of Object.entries(config)) await git.must(["config", ...entry]);
      await git.must(["add", "--all"]);
      await git.must(["commit", "--quiet", "--message", "Start the project"]);
    },

    async describeCheckout(directory) {
      const found = await at(directory).ask(["rev-parse", "--show-toplevel", "--absolute-git-dir"]);
      const [top, gitDirectory] = found?.split("\n") ?? [];
      if (!top || !gitDirectory) return undefined;
      return { top, gitDirectory, branch: (await at(directory).ask(["branch", "--show-current"])) || undefined };
    },

    as: ({ name, email }) =>
      createGit(
        processes,
        {
          ...env,
          GIT_AUTHOR_NAME: name,
          GIT_AUTHOR_EMAIL: email,
          GIT_COMMITTER_NAME: name,
          GIT_COMMITTER_EMAIL: email,
        },
        signal,
      ),

    repository: (path) => openRepository(path, at, env),

    worktree: (path, gitDirectory) =>
      openWorktree(path, gitDirectory, at(path, [`--git-dir=${gitDirectory}`, `--work-tree=${path}`])),
  };
}
