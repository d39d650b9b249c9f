import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { GitWorktree, WorktreeStatus } from "../../core/ports/git.js";
import { type Call, type GitCaller, gitFailure, records } from "./exec.js";

/** How many fields come before the path in a `--porcelain=v2` line, by the line's first character. */
const fieldsBeforePath: Record<string, number> = { "1": 8, u: 10, "?": 1, "!": 1 };

export function openWorktree(path: string, gitDirectory: string, git: GitCaller): GitWorktree {
  const isMerging = () => existsSync(join(gitDirectory, "MERGE_HEAD"));
  const log = join(gitDirectory, "logs/HEAD");
  const readLog = () => (existsSync(log) ? readFileSync(log, "utf8") : "");
  const head = () => git.must(["rev-parse", "HEAD"]);

  async function stage(paths: readonly string[], call?: Call) {
    // Unlike `git add`, this takes names literally, and never runs git inside a nested repository.
    const input = paths.map((file) => `${file}\0`).join("");
    await git.must(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { ...call, input });
  }

  return {
    stage,

    async status() {
      // Spelled out in full, because the user's configuration can hide untracked files.
      const everything = ["--untracked-files=all", "--ignored=matching", "--ignore-submodules=none", "--no-renames"];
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

    async snapshot(paths, message, moreParents = []) {
      const env = { GIT_INDEX_FILE: join(gitDirectory, "t3-snapshot-index") };
      const commitIndex = async (call: Call, parents: readonly string[]) =>
        git.must(
          ["commit-tree", await git.must(["write-tree"], call), ...parents.flatMap((parent) => ["-p", parent])],
          { input: message },
        );
      // What is staged can differ from both the head and the files.
      const hasStaged = !isMerging() && (await git.ask(["diff", "--cached", "--quiet"])) === undefined;
      const staged = hasStaged ? [await commitIndex({}, ["HEAD"])] : [];
      await git.must(["read-tree", "HEAD"], { env });
      await stage(paths, { env });
      return commitIndex({ env }, ["HEAD", ...staged, ...moreParents]);
    },

    async restore(branch, sha, untracked) {
      await stage(untracked);
      await git.must(["checkout", "--quiet", "--force", "-B", branch, sha]);
    },

    isIgnored: async (file) => (await git.ask(["check-ignore", "--quiet", "--", file])) !== undefined,
    isTracked: async (file) => Boolean(await git.must(["ls-files", "--", `:(literal)${file}`])),

    wasCommittedHere: (sha) => new RegExp(`^\\w+ ${sha} .*\\tcommit`, "m").test(readLog()),

    async abandonedCommits() {
      const left = [...readLog().matchAll(/\tcheckout: moving from ([0-9a-f]{40,}) to /g)].map(([, sha = ""]) => sha);
      if (left.length === 0) return [];
      const unreachable = await git.must(["rev-list", "--ignore-missing", ...left, "--not", "--glob=refs/*"]);
      return [...new Set(left)].filter((sha) => unreachable.includes(sha));
    },

    async unpublishedSubmodules() {
      if (!existsSync(join(path, ".gitmodules"))) return [];
      const unique = "git status --porcelain --ignored -uall; git rev-list -1 --all --reflog --not --remotes --tags";
      const script = `if [ -n "$(${unique})" ]; then echo "$displaypath"; fi`;
      return records(await git.must(["submodule", "--quiet", "foreach", "--recursive", script]), "\n");
    },
  };
}
