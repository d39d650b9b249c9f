import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { GitRepository } from "../../core/ports/git.js";
import { type GitCaller, gitFailure } from "./exec.js";

type RemoteOperations = Pick<GitRepository, "fetch" | "fetchCommits" | "push" | "rehearsePush" | "outgoingText">;

const quietFetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
const plainPush = ["push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no"];

const usesLfs = (attributes: string | undefined) => Boolean(attributes?.includes("filter=lfs"));

/** What one commit's patch adds, by file. */
function additions(patch: string): { path: string; text: string }[] {
  return patch.split(/^diff --git /m).flatMap((file) => {
    const [header = "", ...hunks] = file.split(/^@@.*\n/m);
    const path = /^\+\+\+ "?b\/(.*?)"?\t?$/m.exec(header)?.[1];
    const added = hunks.flatMap((hunk) => hunk.split("\n").filter((line) => line.startsWith("+")));
    return path ? { path, text: added.map((line) => line.slice(1)).join("\n") } : [];
  });
}

export function remoteOperations(path: string, git: GitCaller): RemoteOperations {
  return {
    async fetch(remote, branch) {
      const tracking = `refs/remotes/${remote.name}/${branch}`;
      const args = [...quietFetch, remote.name, `+refs/heads/${branch}:${tracking}`];
      const exit = await git.attempt(args, { remote });
      if (exit.stderr.includes("couldn't find remote ref")) return undefined;
      if (exit.code !== 0) throw gitFailure(args, path, exit, remote);
      // A checkout has no token, so the large files must be here before it.
      const attributes = join(path, ".gitattributes");
      if (existsSync(attributes) && usesLfs(readFileSync(attributes, "utf8")))
        await git.must(["lfs", "fetch", remote.name, tracking], { remote });
      return git.must(["rev-parse", "--verify", tracking]);
    },

    async fetchCommits(remote, ref) {
      await git.must([...quietFetch, remote.name, ref], { remote });
    },

    async push(remote, branch, sha, lease) {
      if (usesLfs(await git.ask(["grep", "-h", "-e", "filter=lfs", sha, "--", ":(glob)**/.gitattributes"]))) {
        await git.must(["lfs", "push", remote.name, sha], { remote, env: { GIT_LFS_SKIP_PUSH: undefined } });
      }
      const ref = `refs/heads/${branch}`;
      const args = [
        ...plainPush,
        ...(lease ? [`--force-with-lease=${ref}:${lease}`] : []),
        remote.name,
        `${sha}:${ref}`,
      ];
      const exit = await git.attempt(args, { remote });
      if (exit.code === 0 || /\[rejected\] \((fetch first|non-fast-forward|stale info)\)/.test(exit.stdout))
        return exit.code === 0;
      throw gitFailure(args, path, exit, remote);
    },

    async rehearsePush(remote, branch, sha) {
      await git.must([...plainPush, "--dry-run", remote.name, `${sha}:refs/heads/${branch}`], { remote });
    },

    async outgoingText(remote, sha, except) {
      // Of a merge, only what was not git's own doing. A file that calls itself binary is read all the same.
      const patches = [
        "--patch",
        "--unified=0",
        "--text",
        "--no-renames",
        "--diff-merges=remerge",
        "--root",
        "--full-history",
        "--sparse",
      ];
      const plain = ["--no-ext-diff", "--no-textconv", "--no-color", "--no-show-signature", "--dst-prefix=b/"];
      const divider = `t3-${Math.random()}`;
      const excluded = except.map((glob) => `:(exclude,glob)${glob}`);
      const range = [sha, "--not", `--remotes=${remote}`, "--", ...excluded];
      const log = await git.must(["log", ...patches, ...plain, `--format=${divider}%H%n%B${divider}`, ...range]);
      const parts = log.split(divider).slice(1);
      return parts.flatMap((part, index) => {
        const [commit = "", ...message] = index % 2 === 0 ? part.split("\n") : [];
        const files = commit ? [{ path: null, text: message.join("\n") }, ...additions(parts[index + 1] ?? "")] : [];
        return files.map((file) => ({ commit, ...file }));
      });
    },
  };
}
