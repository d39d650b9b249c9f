import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { GitRepository } from "../../core/ports/git.js";
import type { Environment } from "../../core/ports/processes.js";
import { failed } from "../../core/problems.js";
import { addWorktree, populate } from "./checkout.js";
import { readCommits } from "./contents.js";
import { type GitCaller, gitFailure, records } from "./exec.js";
import { fastForward } from "./fast-forward.js";
import { remoteOperations } from "./remote.js";

const HEADS = "refs/heads/";
const plainDiff = ["--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/"];

export function openRepository(path: string, at: (cwd: string) => GitCaller, env: Environment): GitRepository {
  const git = at(path);

  /** A rebase detaches the head but keeps its hold on the branch: aborting it undoes any move made meanwhile. */
  async function isRebasing(directory: string, branch: string) {
    const own = await at(directory).ask(["rev-parse", "--absolute-git-dir"]);
    const files = own ? ["rebase-merge", "rebase-apply"].map((folder) => join(own, folder, "head-name")) : [];
    return files.some((file) => existsSync(file) && readFileSync(file, "utf8").trim() === HEADS + branch);
  }

  async function checkoutOf(branch: string) {
    const worktrees = records(await git.must(["worktree", "list", "--porcelain", "-z"]), "\0\0").map((entry) =>
      records(entry),
    );
    for (const [first = "", ...lines] of worktrees) {
      const directory = first.slice("worktree ".length);
      if (!existsSync(directory)) continue;
      if (lines.includes(`branch ${HEADS}${branch}`)) return directory;
      if (lines.includes("detached") && (await isRebasing(directory, branch))) return directory;
    }
    return undefined;
  }

  return {
    resolve: (ref) => git.ask(["rev-parse", "--verify", "--quiet", "--end-of-options", ref]),

    async config() {
      const fields = (await git.must(["config", "--list", "--show-scope", "-z"])).split("\0");
      const values = new Map<string, string>();
      for (let index = 0; index + 1 < fields.length; index += 2) {
        const [key = "", value = ""] = fields[index + 1]?.split("\n") ?? [];
        // The command line's hooks path is t3's own way of turning hooks off.
        if (fields[index] !== "command" || value !== "/dev/null") values.set(key, value);
      }
      const remotes = [...values].flatMap(([key, url]) => {
        const name = /^remote\.(.+)\.url$/.exec(key)?.[1];
        return name ? [[name, url] as const] : [];
      });
      const hasIdentity = Boolean(values.get("user.email") ?? env.GIT_COMMITTER_EMAIL ?? env.EMAIL);
      return {
        remotes: new Map(remotes),
        defaultHooks: statSync(join(path, ".git")).isDirectory()
          ? join(path, ".git/hooks")
          : resolve(path, await git.must(["rev-parse", "--git-common-dir"]), "hooks"),
        hooksPath: values.get("core.hookspath"),
        hasIdentity: hasIdentity || (await git.ask(["var", "GIT_COMMITTER_IDENT"])) !== undefined,
      };
    },

    async branches(remote) {
      // The local `origin/HEAD` goes stale when the default branch is renamed, so ask the remote.
      const refs = await (remote
        ? git.must(["ls-remote", "--symref", remote.name, "HEAD", `${HEADS}*`], { remote })
        : git.must(["for-each-ref", "--format=%(objectname)%09%(refname)%09%(HEAD)", HEADS]));
      const tips = new Map(
        [...refs.matchAll(/^(\w+)\trefs\/heads\/([^\t\n]+)/gm)].map(([, sha = "", name = ""]) => [name, sha]),
      );
      const declared = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(refs)?.[1];
      const current = /\trefs\/heads\/(.+)\t\*$/m.exec(refs)?.[1];
      return { tips, default: declared ?? ["main", "master", "trunk"].find((name) => tips.has(name)) ?? current };
    },

    ...remoteOperations(path, git),
    checkoutOf,
    readCommits: (sha, known) => readCommits(git, sha, known),

    async trackedFiles() {
      const entries = records(await git.must(["ls-files", "--stage", "-z"])).filter(
        (entry) => !entry.startsWith("160000"),
      );
      return [...new Set(entries.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
    },

    async deleteBranch(branch, sha, remote) {
      const ref = HEADS + branch;
      if (!remote) {
        if (!(await checkoutOf(branch))) await git.must(["update-ref", "-d", ref, sha]);
        return;
      }
      const args = ["push", "--porcelain", `--force-with-lease=${ref}:${sha}`, remote.name, `:${ref}`];
      const exit = await git.attempt(args, { remote });
      // "Stale" means that the branch has gone already, or has gained commits and so must stay.
      if (exit.code !== 0 && !exit.stdout.includes("stale info")) throw gitFailure(args, path, exit, remote);
      await git.ask(["update-ref", "-d", `refs/remotes/${remote.name}/${branch}`, sha]);
    },

    async advanceBranch(branch, from, to) {
      const checkout = await checkoutOf(branch);
      if (!checkout) await git.must(["update-ref", "-m", "t3: merge", HEADS + branch, to, from]);
      else if (await isRebasing(checkout, branch))
        throw failed("git_failed", `${branch} is being rebased in ${checkout}.`, "Finish or abort the rebase first.");
      else await fastForward(at(checkout), checkout, to);
    },

    addWorktree: (directory, start, branch) => addWorktree(git, directory, start, branch),
    populate: (directory) => populate(at(directory), directory),

    async removeWorktree(directory) {
      const args = ["worktree", "remove", "--force", directory];
      const exit = await git.attempt(args);
      if (exit.code !== 0 && existsSync(directory)) throw gitFailure(args, path, exit);
    },

    async untrackedMatching(globs) {
      const list = async (...args: string[]) => records(await git.must(["ls-files", "--others", "-z", ...args]));
      const pathspecs = globs.flatMap((glob) => [`:(glob)${glob}`, `:(glob)${glob.replace(/\/$/, "")}/**`]);
      const included = ["--ignored", "--exclude-from=.worktreeinclude", "--", ":(exclude,glob)**/node_modules/**"];
      return [
        ...(globs.length > 0 ? await list("--", ...pathspecs) : []),
        ...(existsSync(join(path, ".worktreeinclude")) ? await list(...included) : []),
      ].filter((file) => !file.endsWith("/"));
    },

    refsUnder: async (prefix) => records(await git.must(["for-each-ref", "--format=%(refname)", prefix]), "\n"),

    stashesOn: async (branch) =>
      records(await git.must(["stash", "list", "--format=%gd %gs"]), "\n").filter((line) =>
        line.includes(`n ${branch}:`),
      ),

    async renameBranch(from, to) {
      await git.must(["branch", "--move", "--", from, to]);
    },

    async createRef(ref, sha) {
      await git.must(["update-ref", ref, sha, ""]);
    },

    async addReadingWorktree(directory, sha) {
      await git.must(["worktree", "add", "--quiet", "--detach", directory, sha], { env: { GIT_LFS_SKIP_SMUDGE: "1" } });
      return at(directory).must(["rev-parse", "--absolute-git-dir"]);
    },

    async branchOnceHad(branch, sha) {
      const tips = records(await git.must(["rev-list", "--walk-reflogs", "--max-count=1000", HEADS + branch]), "\n");
      return (await git.must(["rev-list", "--max-count=1", sha, "--not", HEADS + branch, ...tips])) === "";
    },

    isAncestor: async (ancestor, descendant) =>
      ancestor === descendant || (await git.ask(["merge-base", "--is-ancestor", ancestor, descendant])) !== undefined,

    mergeBase: (one, other) => git.ask(["merge-base", one, other]),

    async mergeTree(one, other) {
      const args = ["merge-tree", "--write-tree", "--no-messages", one, other];
      const exit = await git.attempt(args);
      if (exit.code > 1) throw gitFailure(args, path, exit);
      return exit.code === 0 ? exit.stdout.trim() : undefined;
    },

    async commitTree(tree, parents, message) {
      // Unlike `git commit`, this does not read the setting itself.
      const sign = (await git.ask(["config", "--type=bool", "commit.gpgSign"])) === "true" ? ["-S"] : [];
      return git.must(["commit-tree", ...sign, tree, ...parents.flatMap((parent) => ["-p", parent])], {
        input: message,
      });
    },

    changedFiles: async (from, to, globs = []) =>
      records(
        await git.must([
          "diff",
          "--name-only",
          "--no-renames",
          "-z",
          from,
          to,
          "--",
          ...globs.map((glob) => `:(glob)${glob}`),
        ]),
      ),

    diff(from, to, { without = [] } = {}) {
      const excluded = without.map((pattern) => `:(exclude,glob)${pattern}`);
      return git.must([
        "diff",
        ...plainDiff,
        "--ignore-submodules=none",
        "--patch-with-stat",
        from,
        to,
        "--",
        ...excluded,
      ]);
    },

    readFile: async (sha, file) => (await git.ask(["cat-file", "blob", `${sha}:${file}`])) ?? "",
  };
}
