import { randomUUID } from "node:crypto";
import { once } from "../../core/async.js";
import type { GitRepository } from "../../core/ports/git.js";
import { type GitCaller, gitFailure } from "./exec.js";

type RemoteOperations = Pick<GitRepository, "fetch" | "fetchCommits" | "push" | "rehearsePush" | "outgoingText">;

const quietFetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
const plainPush = ["push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no"];

/** What one commit's patch adds, by file. Only a line feed ends a line of it. */
function additions(patch: string): { path: string; text: string }[] {
  return patch.split("\ndiff --git ").flatMap((file) => {
    const [header = "", ...hunks] = file.split("\n@@");
    const path = /^\+\+\+ "?b\/(.*?)"?\t?$/m.exec(header)?.[1];
    const added = hunks.flatMap((hunk) => hunk.split("\n").filter((line) => line.startsWith("+")));
    return added.length > 0 ? { path: path ?? "a file", text: added.map((line) => line.slice(1)).join("\n") } : [];
  });
}

// A file that calls itself binary is read all the same, and no setting changes what is shown.
const everyPatch = ["--patch", "--unified=0", "--text", "--no-renames", "--root", "--full-history", "--sparse"];
const plainLog = ["--no-ext-diff", "--no-textconv", "--no-color", "--no-show-signature", "--dst-prefix=b/"];

/** Of a merge, only what was not git's own doing. Git cannot tell that for one with more than two parents. */
const ordinaryCommits = ["--max-parents=2", "--diff-merges=remerge"];
const octopusMerges = ["--min-parents=3", "--diff-merges=first-parent"];

async function textOfCommits(git: GitCaller, selection: readonly string[]) {
  const divider = `t3-${randomUUID()}`;
  const log = await git.must(["log", ...everyPatch, ...plainLog, `--format=${divider}%H%n%B${divider}`, ...selection]);
  const parts = log.split(divider).slice(1);
  return parts.flatMap((part, index) => {
    const [commit = "", ...message] = index % 2 === 0 ? part.split("\n") : [];
    const files = commit ? [{ path: null, text: message.join("\n") }, ...additions(parts[index + 1] ?? "")] : [];
    return files.map((file) => ({ commit, ...file }));
  });
}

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

    async outgoingText(remote, sha, except) {
      const range = [sha, "--not", `--remotes=${remote}`, "--", ...except.map((glob) => `:(exclude,glob)${glob}`)];
      const found = [ordinaryCommits, octopusMerges].map((kind) => textOfCommits(git, [...kind, ...range]));
      return (await Promise.all(found)).flat();
    },
  };
}
