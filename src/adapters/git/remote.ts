import { once } from "../../core/async.js";
import type { GitRepository } from "../../core/ports/git.js";
import { type GitCaller, gitFailure } from "./exec.js";

type RemoteOperations = Pick<GitRepository, "fetch" | "fetchCommits" | "push" | "rehearsePush">;

const quietFetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
const plainPush = ["push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no"];

export function remoteOperations(path: string, git: GitCaller): RemoteOperations {
  const hasLfs = once(() => git.ask(["config", "filter.lfs.clean"]));

  /** Whether the user has set up Git LFS, and this commit keeps files in it. */
  const usesLfs = async (commit: string) =>
    Boolean(
      (await hasLfs()) && (await git.ask(["grep", "-h", "-e", "filter=lfs", commit, "--", ":(glob)**/.gitattributes"])),
    );

  return {
    async fetch(remote, branch) {
      const tracking = `refs/remotes/${remote.name}/${branch}`;
      const args = [...quietFetch, remote.name, `+refs/heads/${branch}:${tracking}`];
      const [exit] = await Promise.all([git.attempt(args, { remote }), hasLfs()]);
      if (exit.stderr.includes("couldn't find remote ref")) return undefined;
      if (exit.code !== 0) throw gitFailure(args, path, exit, remote);
      // A checkout has no token, so the large files must be here before it.
      if (await usesLfs(tracking)) await git.must(["lfs", "fetch", remote.name, tracking], { remote });
      return git.must(["rev-parse", "--verify", tracking]);
    },

    async fetchCommits(remote, ref) {
      await git.must([...quietFetch, remote.name, ref], { remote });
    },

    async push(remote, branch, sha, lease) {
      if (await usesLfs(sha))
        await git.must(["lfs", "push", remote.name, sha], { remote, env: { GIT_LFS_SKIP_PUSH: undefined } });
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
  };
}
