import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { GitRepository } from "../../core/ports/git.js";
import type { Environment } from "../../core/ports/processes.js";
import { failed } from "../../core/problems.js";
import { type GitCaller, gitFailure, records } from "./exec.js";

const HEADS = "refs/heads/";
const plainDiff = ["--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/"];

export function openRepository(path: string, at: (cwd: string) => GitCaller, env: Environment): GitRepository {
  const git = at(path);
  const resolveRef = (ref: string) => git.ask(["rev-parse", "--verify", "--quiet", "--end-of-options", ref]);

  async function checkoutOf(branch: string) {
    const worktrees = records(await git.must(["worktree", "list", "--porcelain", "-z"]), "\0\0").map((entry) =>
      records(entry),
    );
    const directory = worktrees
      .find((lines) => lines.includes(`branch ${HEADS}${branch}`))?.[0]
      ?.slice("worktree ".length);
    return directory && existsSync(directory) ? directory : undefined;
  }

  return {
    resolve: resolveRef,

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
        hooksPath: values.get("core.hookspath"),
        hasIdentity: hasIdentity || (await git.ask(["var", "GIT_COMMITTER_IDENT"])) !== undefined,
      };
    },

    async branches(remote) {
      if (remote) {
        // The local `origin/HEAD` goes stale when the default branch is renamed, so ask the remote.
        const refs = await git.must(["ls-remote", "--symref", remote.name, "HEAD", `${HEADS}*`], { remote });
        const names = [...refs.matchAll(/^\w+\trefs\/heads\/(.+)$/gm)].map(([, name = ""]) => name);
        return { names, default: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(refs)?.[1] ?? usualDefault(names) };
      }
      const lines = records(await git.must(["for-each-ref", "--format=%(HEAD)%(refname:lstrip=2)", HEADS]), "\n");
      const names = lines.map((line) => line.slice(1));
      return { names, default: usualDefault(names) ?? lines.find((line) => line.startsWith("*"))?.slice(1) };
    },

    async fetch(remote, branch) {
      const tracking = `refs/remotes/${remote.name}/${branch}`;
      const quietly = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
      const args = ["fetch", ...quietly, remote.name, `+${HEADS}${branch}:${tracking}`];
      const exit = await git.attempt(args, { remote });
      if (exit.code === 0) return resolveRef(tracking);
      if (exit.stderr.includes("couldn't find remote ref")) return undefined;
      throw gitFailure(args, path, exit, remote);
    },

    async push(remote, branch, sha) {
      const args = ["push", "--porcelain", "--no-follow-tags", remote.name, `${sha}:${HEADS}${branch}`];
      const exit = await git.attempt(args, { remote });
      if (exit.code === 0 || /\[rejected\] \((fetch first|non-fast-forward)\)/.test(exit.stdout))
        return exit.code === 0;
      throw gitFailure(args, path, exit, remote);
    },

    async deleteBranch(branch, sha, remote) {
      const ref = HEADS + branch;
      if (!remote) {
        await git.must(["update-ref", "-d", ref, sha]);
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
      else await at(checkout).must(["merge", "--ff-only", "--quiet", "--no-autostash", "--no-overwrite-ignore", to]);
    },

    async addWorktree(directory, start, branch) {
      if (!existsSync(join(directory, ".git"))) {
        // A directory that was deleted by hand stays registered, and would block its branch.
        const isNew = !branch || !(await resolveRef(HEADS + branch));
        if (!isNew) await git.ask(["worktree", "remove", "--force", directory]);
        // Tracking would write to the shared config file, where parallel calls collide.
        const what = !branch ? ["--detach", start] : isNew ? ["--no-track", "-b", branch, start] : [branch];
        await git.must(["worktree", "add", "--quiet", directory, ...what]);
      }
      const pointer = /^gitdir: (.+)$/m.exec(readFileSync(join(directory, ".git"), "utf8"))?.[1];
      if (pointer) return resolve(directory, pointer);
      throw failed(
        "not_a_worktree",
        `${directory} is not a git worktree.`,
        "Move it away, then run the command again.",
      );
    },

    async removeWorktree(directory) {
      const args = ["worktree", "remove", "--force", directory];
      const exit = await git.attempt(args);
      if (exit.code !== 0 && existsSync(directory)) throw gitFailure(args, path, exit);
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

    commitTree: (tree, parents, message) =>
      git.must(["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])], { input: message }),

    changedFiles: async (from, to) => records(await git.must(["diff", "--name-only", "--no-renames", "-z", from, to])),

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

const usualDefault = (names: string[]) => ["main", "master", "trunk"].find((name) => names.includes(name));
