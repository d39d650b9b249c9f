import { existsSync } from "node:fs";
import { join } from "node:path";
import type { GitWorktree, WorktreeStatus } from "../../core/ports/git.js";
import { type GitCaller, gitFailure, records } from "./exec.js";

/** How many fields come before the path in a `--porcelain=v2` line, by the line's first character. */
const fieldsBeforePath: Record<string, number> = { "1": 8, u: 10, "?": 1, "!": 1 };

export function openWorktree(path: string, gitDirectory: string, git: GitCaller): GitWorktree {
  const isMerging = () => existsSync(join(gitDirectory, "MERGE_HEAD"));
  const head = () => git.must(["rev-parse", "HEAD"]);

  async function stage(paths: readonly string[]) {
    // Unlike `git add`, this takes names literally, and never runs git inside a nested repository.
    const input = paths.map((file) => `${file}\0`).join("");
    await git.must(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input });
  }

  return {
    stage,

    async status() {
      // Spelled out in full, because the user's configuration can hide untracked files.
      const everything = ["--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty", "--no-renames"];
      const lines = records(await git.must(["status", "--porcelain=v2", "--branch", "-z", ...everything]));
      const header = (name: string) => lines.find((line) => line.startsWith(`# branch.${name} `))?.split(" ")[2];
      const paths = (...kinds: string[]) =>
        lines
          .filter((line) => kinds.includes(line.charAt(0)))
          .map((line) => line.split(" ").slice(fieldsBeforePath[line.charAt(0)]).join(" "));
      return {
        head: header("oid") ?? "",
        branch: header("head") === "(detached)" ? undefined : header("head"),
        merging: isMerging(),
        changed: paths("1", "u"),
        untracked: paths("?"),
        ignored: paths("!"),
      } satisfies WorktreeStatus;
    },

    async conflictMarkers() {
      const { stdout } = await git.attempt(["diff", "--cached", "--check"]);
      return [...new Set([...stdout.matchAll(/^(.+):\d+: leftover conflict marker$/gm)].map(([, file = ""]) => file))];
    },

    async commit(message) {
      await git.must(["commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"], { input: message });
      return head();
    },

    async merge(sha, message) {
      const automatic = ["--ff", "--commit", "--no-squash", "--no-edit", "--no-autostash", "--no-overwrite-ignore"];
      const args = ["merge", "--quiet", ...automatic, "--message", message, sha];
      const exit = await git.attempt(args);
      if (exit.code !== 0 && !isMerging()) throw gitFailure(args, path, exit);
      return exit.code === 0;
    },

    async setAside(paths, ref, { branch, sha }) {
      await stage(paths);
      const saved = await git.must([
        "commit-tree",
        await git.must(["write-tree"]),
        "-p",
        "HEAD",
        "-m",
        "Set aside by t3",
      ]);
      await git.must(["update-ref", ref, saved]);
      await git.must(["checkout", "--quiet", "--force", "-B", branch, sha]);
    },
  };
}
