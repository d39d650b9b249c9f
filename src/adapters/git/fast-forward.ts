import { rmSync } from "node:fs";
import { join } from "node:path";
import { type GitCaller, gitFailure, records } from "./exec.js";

const differences = async (git: GitCaller, args: string[], env = {}) =>
  records(await git.must(["diff", "--name-only", "--no-renames", "--ignore-submodules", "-z", ...args], { env }));

/** Those of the files that already read as the commit has them, with nothing else staged. */
async function alreadyWritten(git: GitCaller, commit: string, files: readonly string[]): Promise<string[]> {
  const env = { GIT_INDEX_FILE: await git.must(["rev-parse", "--path-format=absolute", "--git-path", "t3-index"]) };
  await git.must(["read-tree", commit], { env });
  const differing = await differences(git, [], env).finally(() => rmSync(env.GIT_INDEX_FILE));
  const others = new Set([...differing, ...(await differences(git, ["--cached"]))]);
  return files.filter((file) => !others.has(file));
}

/**
 * Moves a checkout of the user's forward, unless that would overwrite their work. Git writes the files before the
 * index, so a move that was cut short leaves its own files looking like edits. Staging the whole ones loses nothing.
 * A half-written one could not be told from an edit later, so it goes at once: git had just found no edit in it.
 */
export async function fastForward(git: GitCaller, checkout: string, commit: string): Promise<void> {
  const merge = ["merge", "--ff-only", "--no-squash", "--quiet", "--no-autostash", "--no-overwrite-ignore", commit];
  const first = await git.attempt(merge);
  if (first.code === 0) return;
  const incoming = await differences(git, ["--diff-filter=d", "HEAD", commit]);
  function removeHalfWritten(said: string) {
    const lines = new Set(said.split("\n"));
    for (const file of incoming)
      if (lines.has(`error: unable to write file ${file}`)) rmSync(join(checkout, file), { force: true });
  }
  removeHalfWritten(first.stderr);
  const input = (await alreadyWritten(git, commit, incoming)).map((file) => `${file}\0`).join("");
  if (input) await git.must(["update-index", "--add", "-z", "--stdin"], { input });
  const second = await git.attempt(merge);
  if (second.code === 0) return;
  removeHalfWritten(second.stderr);
  throw gitFailure(merge, checkout, second);
}
